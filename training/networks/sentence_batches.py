"""Batches of whole sentences, for the networks that read a translation from start to end."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...schemas.ragged import Array
from ...schemas.sentences import Hypotheses
from ..data.shuffle_buffer import ShuffleBuffer

# Scoring holds a row of values for each target word. These bound the values held at once.
_MAX_GROUP_CELLS = 1 << 23
_MIN_CELLS_PER_WORD = 256  # a short source still costs each target word a hidden vector


class SentenceTable:
    """A buffer's pairs as training examples, sorted by length so that batches need little padding.

    `build_batch` turns some of the buffer's rows and a seed into what the network's `losses` takes.
    """

    def __init__(self, buffer: ShuffleBuffer, build_batch: Callable[[Array, int], Any]) -> None:
        lengths = np.maximum(buffer.column("source").lengths, buffer.column("target").lengths)
        self._rows_by_length = np.argsort(lengths, kind="stable")
        self._unit_ends = np.cumsum(buffer.unit_counts[self._rows_by_length])
        self._build_batch = build_batch

    def examples(self, start: int, end: int, seed: int) -> Any:
        """The batch of pairs whose last unit is in this range of the buffer's units.

        If no pair ends there it is the next pair, so that a batch is never empty.
        """
        first, last = np.searchsorted(self._unit_ends, [start, end], "right")
        first = min(first, len(self._unit_ends) - 1)
        last = max(last, first + 1)
        return self._build_batch(np.sort(self._rows_by_length[first:last]), seed)


def sentence_groups(hypotheses: Hypotheses) -> Iterator[Array]:
    """The hypotheses' indices, in groups that each translate one source sentence.

    A sentence gets several groups if its target words times its source words are too many to
    score at once.
    """
    cells_per_word = np.maximum(hypotheses.trees.heads.lengths + 1, _MIN_CELLS_PER_WORD)
    target_lengths = hypotheses.target.codes.lengths + 1  # with the end of the sentence
    by_sentence = np.argsort(hypotheses.sentence, kind="stable")
    for rows in _split_at_changes(by_sentence, hypotheses.sentence[by_sentence]):
        cells = np.cumsum(target_lengths[rows] * cells_per_word[hypotheses.sentence[rows]])
        yield from _split_at_changes(rows, cells // _MAX_GROUP_CELLS)


def _split_at_changes(values: Array, keys: Array) -> list[Array]:
    """The values in runs of consecutive ones with equal keys."""
    return np.split(values, np.flatnonzero(np.diff(keys)) + 1)
