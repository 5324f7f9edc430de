"""DBiCSNNLM's batches: its examples with all their noise, planned for the network to read."""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array, Ragged
from ....schemas.search import SENTENCE_START
from ....schemas.symbols import SLOTS
from ...data.shuffle_buffer import ShuffleBuffer
from ...data.vocabularies import Vocabularies
from .cues import CueLayout, EncodedTrees, SourceCues
from .examples import START_ROW, UnitExamples, UnitTable, repeats_of_gold
from .noise import Contenders, UnitNoise
from .plan import HistoryPlan, OutputPlan, plan_history, plan_outputs


class Batch(NamedTuple):
    """A batch of examples. Each has a hidden layer for each of its `Contenders`.

    Its candidates are those contenders, and then other target sides for the gold unit.
    """

    units: HistoryPlan
    history: Array  # [examples, HISTORY]: rows of `units`, oldest first
    cue_words: Array  # [source sides, slots]
    cue_labels: Array  # [source sides, facts]
    contenders: Array  # [examples, contenders]: each one's source side
    jumps: Array  # [examples * contenders, facts]: the labels of the jump to each
    outputs: OutputPlan
    candidates: Array  # [examples * candidates, 2]: each one's hidden layer, and its output
    is_left_out: Array  # [examples, candidates]: those that do not count towards Z


class BatchTable:
    """A shuffle buffer's units with their cues, from which the stream cuts batches."""

    def __init__(self, buffer: ShuffleBuffer, vocabularies: Vocabularies, layout: CueLayout):
        self._vocabularies = vocabularies
        self._units = UnitTable(buffer, vocabularies, layout.settings.context)
        self._noise = UnitNoise(buffer, layout.settings)
        trees = _encoded_trees(buffer, vocabularies)
        self._cues = SourceCues(trees, layout)
        self._tokens = buffer.unit_spans.source_tokens(trees.words)  # [units]
        self._words = trees.words.values[self._tokens]
        self._cue_words = self._cues.words()[self._tokens]
        self._cue_labels = self._cues.labels()[self._tokens]

    def examples(self, start: int, end: int, seed: int) -> Batch:
        """The batch that predicts the units from `start` to `end`."""
        examples = self._units.examples(start, end)
        contenders = self._noise.contenders(start, end)
        contender_count = contenders.units.shape[1]
        source_sides = slice(start, end + contender_count)

        sides = self._target_sides(examples, contenders)
        side_codes, first_sides = distinct_rows(sides.reshape(-1, SLOTS))
        is_left_out = repeats_of_gold(side_codes.reshape(sides.shape[:2]))
        is_left_out[:, :contender_count] = ~contenders.exists

        # A candidate that is no contender has the gold unit's hidden layer, its example's first.
        columns = np.arange(sides.shape[1])
        hidden_columns = np.where(columns < contender_count, columns, 0)
        hidden_rows = np.arange(end - start)[:, None] * contender_count + hidden_columns
        return Batch(
            units=self._plan_history(examples),
            history=examples.history,
            cue_words=self._cue_words[source_sides],
            cue_labels=self._cue_labels[source_sides],
            contenders=contenders.units - start,
            jumps=self._jumps(examples, contenders),
            outputs=plan_outputs(
                sides.reshape(-1, SLOTS)[first_sides], self._vocabularies.target.size
            ),
            candidates=np.column_stack([hidden_rows.ravel(), side_codes]),
            is_left_out=is_left_out,
        )

    def _target_sides(self, examples: UnitExamples, contenders: Contenders) -> Array:
        """The target sides [examples, candidates, SLOTS]: contenders', IBM-1's, and namesakes'."""
        namesakes = self._noise.namesakes[contenders.units[:, 0]]
        parts = [
            self._units.target_sides(contenders.units),
            examples.candidates[:, 1:],
            self._units.target_sides(namesakes),
        ]
        return np.concatenate(parts, axis=1)

    def _plan_history(self, examples: UnitExamples) -> HistoryPlan:
        """The plan for the units that the examples' histories name."""
        return plan_history(
            examples.source,
            examples.target,
            words=self._words[examples.units],
            labels=self._cue_labels[examples.units],
            source_ids=self._vocabularies.source.size,
        )

    def _jumps(self, examples: UnitExamples, contenders: Contenders) -> Array:
        """The labels of the jump from each example's last unit to each of its contenders."""
        opens_pair = examples.history[:, -1] == START_ROW
        previous_tokens = self._tokens[contenders.units[:, 0] - 1]
        starts = np.where(opens_pair, SENTENCE_START, previous_tokens)
        ends = self._tokens[contenders.units]
        return self._cues.jumps(np.repeat(starts, ends.shape[1]), ends.ravel())


def _encoded_trees(buffer: ShuffleBuffer, vocabularies: Vocabularies) -> EncodedTrees:
    """A buffer's source sentences in the model's ids."""

    def known_ids(name: str) -> Ragged:
        """A column in the ids of the model's vocabulary for it."""
        column = buffer.column(name)
        return column.with_values(buffer.ids_in(vocabularies, name)[column.values])

    return EncodedTrees(
        words=known_ids("source"),
        heads=buffer.column("heads"),
        tags=known_ids("tags"),
        relations=known_ids("relations"),
    )
