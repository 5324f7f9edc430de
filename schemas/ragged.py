"""Rows of different lengths in two flat arrays: the form that kernels and Arrow share."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Array = npt.NDArray[Any]


def offsets_of(lengths: npt.ArrayLike) -> Array:
    """Where each of these lengths starts when they are laid end to end, and then the total."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def concat_ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def chunk_bounds(start: int, end: int, size: int = 1 << 17) -> list[tuple[int, int]]:
    """The bounds of consecutive pieces of a range, each small enough to work on at once."""
    return list(pairwise([*range(start, end, size), end]))


class Ragged(NamedTuple):
    """Row `r` is `values[offsets[r]:offsets[r + 1]]`. An item may itself be a vector."""

    values: Array  # [items] or [items, width]
    offsets: Array  # int64 [rows + 1], from 0

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[Any]], width: int | None = None) -> Ragged:
        values = np.array(list(chain.from_iterable(rows)), np.int32)
        shape = (-1,) if width is None else (-1, width)
        return cls(values.reshape(shape), offsets_of([len(row) for row in rows]))

    @classmethod
    def empty(cls, rows: int, width: int | None = None) -> Ragged:
        return cls(cls.from_lists([], width).values, np.zeros(rows + 1, np.int64))

    @classmethod
    def from_row_ids(cls, values: Array, owners: Array, rows: int) -> Ragged:
        """From items in row order, and the row of each."""
        return cls(values, offsets_of(np.bincount(owners, minlength=rows)))

    @classmethod
    def from_arrow(cls, column: pa.ListArray, width: int | None = None) -> Ragged:
        values = column.flatten().to_numpy(zero_copy_only=False, writable=True)
        offsets = column.offsets.to_numpy().astype(np.int64)
        offsets -= offsets[0]
        if width is None:
            return cls(values, offsets)
        return cls(values.reshape(-1, width), offsets // width)

    def to_arrow(self) -> pa.ListArray:
        """A list column in which vectors lie end to end."""
        width = int(np.prod(self.values.shape[1:]))
        return pa.ListArray.from_arrays(self.offsets * width, self.values.reshape(-1))

    def to_lists(self) -> list[list[Any]]:
        values, offsets = self.values.tolist(), self.offsets.tolist()
        return [values[offsets[row] : offsets[row + 1]] for row in range(self.row_count)]

    @property
    def row_count(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def row_ids(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(self.row_count), self.lengths)

    def positions(self) -> Array:
        """Each item's place in its row."""
        return concat_ranges(np.zeros(self.row_count, np.int64), self.lengths)

    def with_values(self, values: Array) -> Ragged:
        """The same rows with other items."""
        return Ragged(values, self.offsets)

    def take(self, rows: Array) -> Ragged:
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        return Ragged(self.values[concat_ranges(self.offsets[rows], lengths)], offsets_of(lengths))

    def filter(self, items: Array) -> Ragged:
        """The same rows without the items where the mask is false."""
        return Ragged(self.values[items], offsets_of(items)[self.offsets])

    def sums(self) -> Array:
        """Each row's total."""
        return np.bincount(self.row_ids(), self.values, self.row_count)
