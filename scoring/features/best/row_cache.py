"""Vectors that are computed when they are first needed, and kept for the steps that follow."""

from collections.abc import Callable

import numpy as np

from ....etl.runtime.aligned_arrays import aligned_empty
from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array

_CAPACITY = 4096  # rows; the 300-best lists of a group of sentences need about half as many


class RowCache:
    """A table of vectors by key. `compute` turns keys [keys, parts] into vectors [keys, width]."""

    def __init__(self, compute: Callable[[Array], Array], width: int) -> None:
        self.table = aligned_empty((_CAPACITY, width), np.float32)
        self._compute = compute
        self._row_by_key: dict[tuple[int, ...], int] = {}

    def rows(self, keys: Array) -> Array:
        """The row of `table` that has each key's vector. Both hold until the next call."""
        codes, first = distinct_rows(keys)
        distinct_keys = keys[first]
        if len(self._row_by_key) + len(distinct_keys) > len(self.table):
            self._start_afresh(len(distinct_keys))

        row_by_key = self._row_by_key
        known_count = len(row_by_key)
        key_tuples = zip(*distinct_keys.T.tolist(), strict=True)
        rows = np.array([row_by_key.setdefault(key, len(row_by_key)) for key in key_tuples], int)
        if len(row_by_key) > known_count:
            new_keys = distinct_keys[rows >= known_count]
            self.table[known_count : len(row_by_key)] = self._compute(new_keys)
        return rows[codes]

    def _start_afresh(self, row_count: int) -> None:
        """Forget every vector, and make room for at least so many."""
        self._row_by_key.clear()
        if row_count > len(self.table):
            self.table = aligned_empty((row_count, self.table.shape[1]), np.float32)
