"""Ragged arrays: rows of different lengths, held in two flat arrays.

A batch of sentences is such an array, with a row for each sentence and an item for each token.
Numba's kernels and Arrow's list columns both use this layout, so no Python object is made for a
token. The rows [7, 8], [] and [9] are `Ragged(values=[7, 8, 9], offsets=[0, 2, 2, 3])`.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Array = npt.NDArray[Any]

_CHUNK_ITEMS = 1 << 17  # keeps the temporary arrays of one chunk to a few megabytes


def offsets_of(lengths: npt.ArrayLike) -> Array:
    """The offsets of rows of these lengths: where each row starts, and then where the last ends.

    The lengths [2, 0, 1] give [0, 2, 2, 3].
    """
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def concat_ranges(starts: Array, lengths: Array) -> Array:
    """The ranges of integers with these starts and lengths, end to end in one array.

    The starts [10, 50] and the lengths [2, 3] give [10, 11, 50, 51, 52].
    """
    offsets = offsets_of(lengths)
    shifts = starts - offsets[:-1]  # from each range's place in the result to its values
    return np.repeat(shifts, lengths) + np.arange(offsets[-1])


def ranking_within_groups(groups: Array, scores: Array) -> Array:
    """The indices that sort items by their group, and within it by falling score. Ties keep order.

    Complex numbers sort by their real part first. For items that come group by group, that is
    several times as quick as `np.lexsort`.
    """
    return np.argsort(groups - 1j * scores, kind="stable")


def chunk_bounds(start: int, end: int, size: int = _CHUNK_ITEMS) -> list[tuple[int, int]]:
    """Cut a range into consecutive chunks of at most `size`, and give each one's start and end."""
    bounds = [*range(start, end, size), end]
    return list(pairwise(bounds))


class Ragged(NamedTuple):
    """Rows of different lengths. Row `r` holds the items `values[offsets[r]:offsets[r + 1]]`.

    An item is a number, or a vector of `width` numbers: a link, with its source and its target
    position, is an item of width 2. This is a tuple so that kernels can take it, so `len` does not
    count its rows; `row_count` does.
    """

    values: Array  # [items] or [items, width]
    offsets: Array  # int64 [rows + 1], from 0

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[Any]], width: int | None = None) -> Ragged:
        """A ragged array of int32 from a list for each row. Vector items need their `width`."""
        values = np.array(list(chain.from_iterable(rows)), np.int32)
        shape = (-1,) if width is None else (-1, width)
        lengths = [len(row) for row in rows]
        return cls(values.reshape(shape), offsets_of(lengths))

    @classmethod
    def empty(cls, rows: int, width: int | None = None) -> Ragged:
        """A ragged array of int32 with this many rows, none of which has an item."""
        shape = (0,) if width is None else (0, width)
        return cls(np.empty(shape, np.int32), np.zeros(rows + 1, np.int64))

    @classmethod
    def from_row_ids(cls, values: Array, row_ids: Array, rows: int) -> Ragged:
        """A ragged array of `rows` rows, from items that are already sorted by their row.

        `row_ids` names each item's row. It is only counted, so it may be in any order.
        """
        lengths = np.bincount(row_ids, minlength=rows)
        return cls(values, offsets_of(lengths))

    @classmethod
    def from_arrow(cls, column: pa.ListArray, width: int | None = None) -> Ragged:
        """A writable copy of an Arrow list column. With `width`, that many numbers make an item."""
        values = column.flatten().to_numpy(zero_copy_only=False, writable=True)
        offsets = column.offsets.to_numpy().astype(np.int64)
        offsets -= offsets[0]  # a slice of a column keeps the offsets that it had in the whole
        if width is None:
            return cls(values, offsets)
        return cls(values.reshape(-1, width), offsets // width)

    def to_arrow(self) -> pa.ListArray:
        """The rows as an Arrow list column, in which vector items lie end to end."""
        width = int(np.prod(self.values.shape[1:]))
        return pa.ListArray.from_arrays(self.offsets * width, self.values.reshape(-1))

    def to_lists(self) -> list[list[Any]]:
        """The rows as Python lists."""
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        """The number of items in each row, as a new array [rows]."""
        return np.diff(self.offsets)

    def row_ids(self) -> Array:
        """The row of each item [items]. Rows of lengths [2, 0, 1] give [0, 0, 2]."""
        return np.repeat(np.arange(self.row_count), self.lengths)

    def positions(self) -> Array:
        """The position of each item in its row [items]. Lengths [2, 0, 1] give [0, 1, 0]."""
        return concat_ranges(np.zeros(self.row_count, np.int64), self.lengths)

    def with_values(self, values: Array) -> Ragged:
        """Rows of the same lengths that hold other items."""
        return Ragged(values, self.offsets)

    def take(self, rows: Array) -> Ragged:
        """The rows with these indices, in this order. An index may repeat."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(self.values[concat_ranges(starts, lengths)], offsets_of(lengths))

    def filter(self, keep: Array) -> Ragged:
        """The same rows with only the items that the boolean mask `keep` [items] marks."""
        kept_before = offsets_of(keep)  # [items + 1]
        return Ragged(self.values[keep], kept_before[self.offsets])

    def sums(self) -> Array:
        """The sum of each row's numbers, as float64 [rows]."""
        return np.bincount(self.row_ids(), weights=self.values, minlength=self.row_count)
