"""Starting embeddings from word2vec, as DBiCSNNLM has them in Chen et al. 2017."""

import logging
from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import torch

from ...etl.extraction.data_folder import SHARDS, DataFolder
from ...etl.runtime.files.parquet import open_parquet
from ...etl.text.vocabulary import cap_ids
from ...schemas.errors import DbicsError
from ...schemas.ragged import Ragged

log = logging.getLogger(__name__)

_ROOT_MEAN_SQUARE = 0.1  # of the vectors' values, whose scale would otherwise vary with the corpus


class _CorpusSide:
    """One side of a corpus as lists of word ids, which gensim can read several times over."""

    def __init__(self, dataset: DataFolder, side: str, id_count: int) -> None:
        self._dataset = dataset
        self._side = side
        self._id_count = id_count

    def __iter__(self) -> Iterator[list[int]]:
        """Yield each sentence, in which a word beyond the first `id_count` ids is unknown."""
        for shard in self._dataset.files(SHARDS):
            with open_parquet(shard) as file:
                for batch in file.iter_batches(columns=[self._side]):
                    sentences = Ragged.from_arrow(batch[self._side])
                    known_ids = cap_ids(sentences.values, self._id_count)
                    yield from sentences.with_values(known_ids).to_lists()


@torch.no_grad()
def start_from_word2vec(rows: torch.Tensor, dataset: DataFolder, side: str, seed: int) -> None:
    """Train word2vec on the "source" or "target" side, and write its vectors into that side's rows.

    The row of a word that does not occur there stays as it is.
    """
    if not find_spec("gensim"):
        raise DbicsError("gensim is not installed: add dbics's `word2vec` extra, or --no-word2vec")
    from gensim.models import Word2Vec

    id_count, width = rows.shape
    log.info("word2vec: %s words, %d wide", side, width)
    sentences = _CorpusSide(dataset, side, id_count)
    # One worker, since more make the result depend on timing.
    trained = Word2Vec(sentences, vector_size=width, min_count=1, workers=1, seed=seed).wv
    scale = _ROOT_MEAN_SQUARE / np.sqrt((trained.vectors**2).mean())
    rows[trained.index_to_key] = torch.from_numpy(trained.vectors * scale)
