"""The shuffle buffer: some training pairs in memory, from which a network makes its examples."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ...etl.extraction.data_folder import ShardReader
from ...etl.extraction.units import Units, find_pair_units
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses
from .noise_source import NoiseSource
from .vocabularies import Vocabularies

_SEEDS = 2**32  # that fresh noise may start from


@dataclass(frozen=True)
class ShuffleBuffer:
    """Some thousands of training pairs in a random order, in the forms that networks read.

    Every pair has a link, so each of its target words is in exactly one DBiCS unit.
    """

    pairs: pa.RecordBatch  # the shards' columns and, for DBiCSNNLM, any stored columns of units
    reader: ShardReader
    rng: np.random.Generator  # for every random choice about these pairs, so that a run repeats
    noise_source: NoiseSource | None = None  # only DBiCSNNLM has one

    def has_column(self, name: str) -> bool:
        """Whether a column was read with the pairs. Those of the shards always are."""
        return name in self.pairs.schema.names

    def column(self, name: str) -> Ragged:
        """A column's integers, with a row for each pair. Words are the data folder's ids."""
        return Ragged.from_arrow(self.pairs[name])

    def ids_in(self, vocabularies: Vocabularies, column: str) -> Array:
        """A network's id for each of the data folder's ids in a column of words."""
        return vocabularies.ids_of(column, self.reader.vocabularies[column])

    @cached_property
    def hypotheses(self) -> Hypotheses:
        """The pairs in words, each as the one translation of its source."""
        return self.reader.decoded(self.pairs)

    @cached_property
    def unit_spans(self) -> Units:
        """The pairs' units: the stored ones if those were read, or else found from the links."""
        if not self.has_column("unit_source"):
            return find_pair_units(self.pairs)
        lengths = self.column("unit_length").values
        starts = offsets_of(lengths)[:-1]
        return Units(source=self.column("unit_source"), start=starts, length=lengths)

    @property
    def unit_counts(self) -> Array:
        """The number of units in each pair [pairs]. Every network's steps are sized by these."""
        return self.unit_spans.source.lengths

    def noise(self) -> Array:
        """Noise words [target tokens, draws]: drawn afresh, or picked from the stored pool."""
        assert self.noise_source, "only a stream with DBiCSNNLM's settings has noise"
        draws, table = self.noise_source
        target = self.column("target")
        if table is None:
            pool = self.pairs["noise"].flatten().to_numpy().reshape(len(target.values), -1)
            return pool[:, self.rng.permutation(pool.shape[1])[:draws]]
        source_words = self.unit_spans.source_word_of_each_target(self.column("source"))
        pair_ids = self.pairs["id"].to_numpy()
        seed = int(self.rng.integers(_SEEDS))
        return table.draw(target.with_values(source_words), pair_ids, seed, draws)
