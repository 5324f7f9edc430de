"""Units as training examples: each with its history, its gold target and its noise."""

from typing import NamedTuple

import numpy as np

from ....etl.extraction.units import unit_words, with_start_unit
from ....etl.text.vocabulary import cap_ids
from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.symbols import HISTORY, SLOTS
from ...buffer import ShuffleBuffer
from ...vocabularies import Vocabularies
from .contexts import context_ids


class Examples(NamedTuple):
    source: Array  # [units, SLOTS]: the start unit, and then a stretch of consecutive units
    target: Array
    history: Array  # [examples, HISTORY]: rows of those, oldest first
    gold: Array  # [examples]: the row that is predicted
    candidates: Array  # [examples, 1 + noise, SLOTS]: its target side, and then the noise


class UnitTable:
    """The units of some pairs, end to end, in the ids of a model's vocabularies."""

    def __init__(self, buffer: ShuffleBuffer, words: Vocabularies, context: str) -> None:
        lengths, target = buffer.column("unit_length"), buffer.column("target")
        self._choices = cap_ids(np.column_stack([target.values, buffer.noise()]), words.target.size)
        self._start, self._length = offsets_of(lengths.values), lengths.values
        self._depth = lengths.positions()
        if context == "tree":
            source = Ragged.from_arrow(buffer.pairs["unit_context"], SLOTS).values
        else:
            source = context_ids(context, buffer.column("source"), buffer.column("heads"))
            source = source[buffer.unit_tokens()]
        self._source = cap_ids(source, words.source.size)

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
