"""DBiCSNNLM's training examples: each is a unit, with its history and with noise set against it."""

from typing import NamedTuple

import numpy as np

from ....etl.extraction.units import unit_words, with_start_unit
from ....schemas.ragged import Array, Ragged
from ....schemas.symbols import HISTORY, SLOTS
from ...data.shuffle_buffer import ShuffleBuffer
from ...data.vocabularies import Vocabularies
from .contexts import context_ids

START_ROW = 0  # where `with_start_unit` puts the start unit


class UnitExamples(NamedTuple):
    """A batch of examples, each of which predicts one unit from the HISTORY units before it.

    Neighbouring examples share most of their units. So each unit is held once, as a row of `source`
    and `target`, and the examples name rows. Row 0 is the start unit.
    """

    source: Array  # [rows, SLOTS]: each unit's source side
    target: Array  # [rows, SLOTS]: each unit's target side
    history: Array  # [examples, HISTORY]: the rows of the units before, oldest first
    gold: Array  # [examples]: the row of the unit that is predicted
    candidates: Array  # [examples, 1 + noise, SLOTS]: its target side, and then its noise
    units: Array  # [rows - 1]: the index in the buffer of each unit after the start unit


class UnitTable:
    """The units of a buffer's pairs, end to end, in the ids of a model's vocabularies.

    `context` is the setting that says what a unit's source side holds, such as "tree".
    """

    def __init__(self, buffer: ShuffleBuffer, vocabularies: Vocabularies, context: str) -> None:
        self._units = buffer.unit_spans
        self._position_in_pair = self._units.source.positions()  # [units]
        # [target tokens, 1 + noise]: the gold word, and then its noise
        candidate_words = np.column_stack([buffer.column("target").values, buffer.noise()])
        self._candidate_words = buffer.ids_in(vocabularies, "target")[candidate_words]
        self._source_sides = buffer.ids_in(vocabularies, "source")[_source_sides(buffer, context)]

    def examples(self, start: int, end: int) -> UnitExamples:
        """The examples that predict the units from `start` to `end`."""
        first = max(0, start - HISTORY)  # the earliest unit that a history may hold
        starts = self._units.start[first:end]
        lengths = self._units.length[first:end]
        target_sides = unit_words(self._candidate_words, starts, lengths)  # [units, SLOTS, 1+noise]

        gold = np.arange(start, end) - first + 1  # the start unit takes a row before them
        distances = np.arange(HISTORY, 0, -1)  # from each unit of a history to the gold one
        is_in_same_pair = self._position_in_pair[start:end, None] >= distances
        history = np.where(is_in_same_pair, gold[:, None] - distances, START_ROW)
        candidates = target_sides[start - first :].transpose(0, 2, 1)
        return UnitExamples(
            source=with_start_unit(self._source_sides[first:end]),
            target=with_start_unit(target_sides[:, :, 0]),
            history=history,
            gold=gold,
            candidates=np.ascontiguousarray(candidates),
            units=np.arange(first, end),
        )

    def target_sides(self, units: Array) -> Array:
        """The target sides [..., SLOTS] of the units [...] with these indices."""
        starts = self._units.start[units.ravel()]
        lengths = self._units.length[units.ravel()]
        sides = unit_words(self._candidate_words[:, 0], starts, lengths)
        return sides.reshape(*units.shape, SLOTS)


def repeats_of_gold(candidates: Array) -> Array:
    """Which noise equals its gold, given codes [examples, 1 + noise] in which the gold is first."""
    is_repeat = candidates == candidates[:, :1]
    is_repeat[:, 0] = False
    return is_repeat


def _source_sides(buffer: ShuffleBuffer, context: str) -> Array:
    """The source side of each of a buffer's units [units, SLOTS], in the data folder's ids."""
    if context == "tree" and buffer.has_column("unit_context"):
        return Ragged.from_arrow(buffer.pairs["unit_context"], width=SLOTS).values
    source = buffer.column("source")
    token_contexts = context_ids(context, source, buffer.column("heads"))  # [source tokens, SLOTS]
    return token_contexts[buffer.unit_spans.source_tokens(source)]
