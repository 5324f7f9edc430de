"""Whole sentences as a network's batches: choosing them, and padding them to one length."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from torch import Tensor

from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from ..buffer import ShuffleBuffer
from .indexing import indices_for, rows_of

_MOST_CELLS = 1 << 23
_LEAST_WIDTH = 256  # a short source still costs each target word a hidden vector


class SentenceTable:
    """Whole pairs, sorted by length so that a batch needs little padding."""

    def __init__(self, buffer: ShuffleBuffer, take: Callable[[Array], Any]) -> None:
        lengths = np.maximum(buffer.column("source").lengths, buffer.column("target").lengths)
        self._order, self._take = np.argsort(lengths, kind="stable"), take
        self._ends = np.cumsum(buffer.units[self._order])

    def examples(self, start: int, end: int) -> Any:
        """The pairs whose last unit is among these or, if there is none, the next pair."""
        first, last = np.searchsorted(self._ends, [start, end], "right")
        first = min(first, len(self._ends) - 1)
        return self._take(np.sort(self._order[first : max(last, first + 1)]))


def sentence_groups(hypotheses: Hypotheses) -> Iterator[Array]:
    """Rows of one sentence at a time, with a bound on their target words times source words."""
    widths = np.maximum(hypotheses.trees.heads.lengths + 1, _LEAST_WIDTH)
    order = np.argsort(hypotheses.sentence, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(hypotheses.sentence[order])) + 1):
        width = widths[hypotheses.sentence[rows]]
        cells = np.cumsum((hypotheses.target.codes.lengths[rows] + 1) * width)
        yield from np.split(rows, np.flatnonzero(np.diff(cells // _MOST_CELLS)) + 1)


def reversal(rows: Ragged) -> Array:
    """The order of items that reverses each row."""
    return rows.offsets[rows.row_ids() + 1] - 1 - rows.positions()


def padded(items: Tensor, rows: Ragged) -> Tensor:
    """[rows, longest, width], with zeros on the right."""
    cells = items.new_zeros(rows.row_count * rows.lengths.max(), items.shape[1])
    cells = cells.index_copy(0, indices_for(items, _cells(rows)), items)
    return cells.unflatten(0, (rows.row_count, -1))


def unpadded(table: Tensor, rows: Ragged) -> Tensor:
    return rows_of(table.flatten(0, 1), _cells(rows))


def _cells(rows: Ragged) -> Array:
    return rows.row_ids() * rows.lengths.max() + rows.positions()
