"""Starting embeddings from word2vec, as the paper's model has them."""

from collections.abc import Iterator

import numpy as np

from ..etl.extraction.data_folder import SHARDS, DataFolder
from ..etl.runtime.files.parquet import open_parquet
from ..etl.text.vocabulary import cap_ids
from ..schemas.ragged import Array, Ragged


class _Sentences:
    """One side of the corpus, which gensim reads several times."""

    def __init__(self, dataset: DataFolder, side: str, ids: int) -> None:
        self._dataset, self._side, self._ids = dataset, side, ids

    def __iter__(self) -> Iterator[list[int]]:
        for shard in self._dataset.files(SHARDS):
            with open_parquet(shard) as file:
                for batch in file.iter_batches(columns=[self._side]):
                    text = Ragged.from_arrow(batch[self._side])
                    yield from text.with_values(cap_ids(text.values, self._ids)).to_lists()


def word_vectors(
    dataset: DataFolder, side: str, ids: int, width: int, seed: int
) -> tuple[Array, Array]:
    """The ids that occur on this side, and their vectors, scaled to a mean square of 0.01."""
    from gensim.models import Word2Vec

    # One worker, since more make the result depend on timing.
    trained = Word2Vec(
        _Sentences(dataset, side, ids), vector_size=width, min_count=1, workers=1, seed=seed
    )
    vectors = trained.wv.vectors
    return np.array(trained.wv.index_to_key), vectors * (0.1 / np.sqrt((vectors**2).mean()))
