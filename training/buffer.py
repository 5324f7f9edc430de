"""Some shuffled training pairs, in the forms that the models make their examples from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..etl.extraction.data_folder import ShardReader
from ..etl.extraction.noise import NoiseTable
from ..schemas.ragged import Array, Ragged
from ..schemas.sentences import Hypotheses


@dataclass(frozen=True)
class ShuffleBuffer:
    pairs: pa.RecordBatch  # rows of the shards
    reader: ShardReader
    draws: int
    noise_table: NoiseTable | None
    rng: np.random.Generator

    def column(self, name: str) -> Ragged:
        return Ragged.from_arrow(self.pairs[name])

    @cached_property
    def hypotheses(self) -> Hypotheses:
        return self.reader.decoded(self.pairs)

    @property
    def units(self) -> Array:
        """Each pair's number of them."""
        return self.column("unit_length").lengths

    def unit_tokens(self) -> Array:
        """Each unit's source token, counted over all the pairs."""
        positions = self.column("unit_source")
        return self.column("source").offsets[positions.row_ids()] + positions.values

    def noise(self) -> Array:
        """[target words, draws]: drawn afresh if there is a table, or else from the stored pool."""
        target = self.column("target")
        if self.noise_table is None:
            pool = self.pairs["noise"].flatten().to_numpy().reshape(len(target.values), -1)
            return pool[:, self.rng.permutation(pool.shape[1])[: self.draws]]
        words = self.column("source").values[self.unit_tokens()]
        linked = target.with_values(np.repeat(words, self.column("unit_length").values))
        ids, seed = self.pairs["id"].to_numpy(), int(self.rng.integers(2**32))
        return self.noise_table.draw(linked, ids, seed, self.draws)
