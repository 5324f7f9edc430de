"""Units as training examples: each with its history, its gold target and its noise."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..etl.extraction.noise import NoiseTable
from ..etl.extraction.units import unit_words, with_start_unit
from ..etl.text.vocabulary import capped
from ..schemas.ragged import Array, Ragged, offsets_of
from ..schemas.settings import TrainSettings
from ..schemas.symbols import FIRST_WORD, HISTORY, SLOTS, UNKNOWN

COLUMNS = ["id", "source", "target", "unit_source", "unit_length", "unit_context", "noise"]


class Examples(NamedTuple):
    source: Array  # [units, SLOTS]: the start unit, and then a stretch of consecutive units
    target: Array
    history: Array  # [examples, HISTORY]: rows of those, oldest first
    gold: Array  # [examples]: the row that is predicted
    candidates: Array  # [examples, 1 + noise, SLOTS]: its target side, and then the noise


class UnitTable:
    """The units of some pairs, end to end, in the ids of a model's vocabularies."""

    def __init__(
        self,
        pairs: pa.RecordBatch,
        ids: tuple[int, int],
        settings: TrainSettings,
        noise_table: NoiseTable | None,
        rng: np.random.Generator,
    ) -> None:
        lengths, target = (
            Ragged.from_arrow(pairs["unit_length"]),
            Ragged.from_arrow(pairs["target"]),
        )
        noise = _noise(pairs, lengths, settings.noise, noise_table, rng)
        self._choices = capped(np.column_stack([target.values, noise]), ids[1])
        self._start, self._length = offsets_of(lengths.values), lengths.values
        self._depth = lengths.positions()
        self._source = capped(Ragged.from_arrow(pairs["unit_context"], SLOTS).values, ids[0])
        hidden = rng.random(self._source.shape, np.float32) < settings.word_dropout
        self._source[hidden & (self._source >= FIRST_WORD)] = UNKNOWN

    def __len__(self) -> int:
        return len(self._length)

    def examples(self, start: int, end: int) -> Examples:
        rows = slice(max(0, start - HISTORY), end)
        choices = unit_words(self._choices, self._start[rows], self._length[rows])
        gold, back = np.arange(start, end) - rows.start + 1, np.arange(HISTORY, 0, -1)
        return Examples(
            with_start_unit(self._source[rows]),
            with_start_unit(choices[:, :, 0]),
            np.where(self._depth[start:end, None] >= back, gold[:, None] - back, 0),
            gold,
            np.ascontiguousarray(choices[gold - 1].transpose(0, 2, 1)),
        )


def _noise(
    pairs: pa.RecordBatch,
    lengths: Ragged,
    draws: int,
    table: NoiseTable | None,
    rng: np.random.Generator,
) -> Array:
    """[target words, draws]: drawn afresh if there is a table, or else part of the stored pool."""
    if table is None:
        pool = pairs["noise"].flatten().to_numpy().reshape(lengths.values.sum(), -1)
        return pool[:, rng.permutation(pool.shape[1])[:draws]]
    source, positions = Ragged.from_arrow(pairs["source"]), Ragged.from_arrow(pairs["unit_source"])
    words = source.values[source.offsets[positions.owners()] + positions.values]
    linked = Ragged(np.repeat(words, lengths.values), offsets_of(lengths.values)[lengths.offsets])
    return table.draw(linked, pairs["id"].to_numpy(), int(rng.integers(2**32)), draws)
