"""Adds up counts by key as they stream by, in memory that grows with the keys and not the stream.

A table of counts has a `count` column, and its other columns are the key. One with the schema
`KEYED_COUNTS`, whose key is one integer, must hold each key once and be sorted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pyarrow as pa

from ....schemas.arrow import KEYED_COUNTS
from ....schemas.ragged import Array
from ..hashes import hash_strings
from ..kernels import kernel

# A table is merged into one at most this many times its size, so each row moves only a
# logarithmic number of times.
_MERGE_RATIO = 4

Sums = TypeVar("Sums", pa.Table, "_SortedSums")


def key_hashes(table: pa.Table) -> Array:
    """An int64 for each row of a table of counts, which is equal for rows with equal keys."""
    last_key_column = table[_key_names(table.schema)[-1]].combine_chunks()
    if table.schema == KEYED_COUNTS:
        return last_key_column.to_numpy()
    return hash_strings(last_key_column)


def stored_counts(counts: pa.RecordBatch) -> pa.RecordBatch:
    """The stage for shards that hold counts already, which a runner only has to add up."""
    return counts


def sum_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """The total count of each key over all the batches, sorted by key."""
    if schema == KEYED_COUNTS:
        nothing = _SortedSums(pa.RecordBatch.from_pylist([], schema))
        return _add_all(nothing, map(_SortedSums, batches), _SortedSums.add).to_arrow()
    sums = _add_all(schema.empty_table(), map(pa.table, batches), _add_unsorted_tables)
    return sums.sort_by([(name, "ascending") for name in _key_names(schema)])


def _add_all(nothing: Sums, terms: Iterable[Sums], add: Callable[[Sums, Sums], Sums]) -> Sums:
    """The sum of some tables of counts. `add` may reuse its first argument for its result."""
    stack = [nothing]  # partial sums, the largest first
    for term in terms:
        stack.append(term)
        del term  # or it would outlive its merging
        while len(stack) > 1 and len(stack[-2]) <= _MERGE_RATIO * len(stack[-1]):
            stack[-2:] = [add(*stack[-2:])]
    while len(stack) > 1:
        stack[-2:] = [add(*stack[-2:])]
    return stack[0]


def _key_names(schema: pa.Schema) -> list[str]:
    """The names of the columns that make up the key of a table of counts."""
    return [name for name in schema.names if name != "count"]


def _add_unsorted_tables(left: pa.Table, right: pa.Table) -> pa.Table:
    """The sum of two tables of counts with any key, in no particular order."""
    groups = pa.concat_tables([left, right]).group_by(_key_names(left.schema), use_threads=False)
    return groups.aggregate([("count", "sum")]).rename_columns(left.schema.names)


class _SortedSums:
    """Sorted `KEYED_COUNTS` in arrays that grow in place, so that the sums are never held twice."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        self._keys = np.array(batch["key"])
        self._counts = np.array(batch["count"])

    def __len__(self) -> int:
        """The number of keys."""
        return len(self._keys)

    def add(self, other: _SortedSums) -> _SortedSums:
        """Add other sums to these, and return these."""
        own_size = len(self)
        self._resize(own_size + len(other))
        size = _merge_counts(self._keys, self._counts, own_size, other._keys, other._counts)
        self._resize(size)
        return self

    def to_arrow(self) -> pa.Table:
        """The sums as a table that shares their arrays. Nothing may be added afterwards."""
        return pa.table([self._keys, self._counts], schema=KEYED_COUNTS)

    def _resize(self, size: int) -> None:
        """Lengthen or shorten the arrays, of which there are no views."""
        self._keys.resize(size, refcheck=False)
        self._counts.resize(size, refcheck=False)


@kernel
def _merge_counts(
    keys: Array, counts: Array, own_size: int, other_keys: Array, other_counts: Array
) -> int:
    """Merge a sorted list into the one that starts `keys` and `counts`. Returns the new length.

    A key that is in both lists gets the sum of its counts. The arrays have room for both lists.
    """
    # The arrays' own list first moves to their end, where the merged one cannot overtake it.
    shift = len(other_keys)
    for row in range(own_size - 1, -1, -1):
        keys[row + shift] = keys[row]
        counts[row + shift] = counts[row]

    # Unsigned indices spare each step the check for a negative one, which the next would wait for.
    own = np.uint64(shift)
    other = np.uint64(0)
    size = 0
    while own < np.uint64(len(keys)) and other < np.uint64(len(other_keys)):
        # Which side is next cannot be predicted, so arithmetic on 0 and 1 replaces the branches.
        take_own = keys[own] <= other_keys[other]
        take_other = other_keys[other] <= keys[own]
        keys[size] = min(keys[own], other_keys[other])
        counts[size] = counts[own] * take_own + other_counts[other] * take_other
        own += np.uint64(take_own)
        other += np.uint64(take_other)
        size += 1
    for row in range(np.int64(own), len(keys)):
        keys[size] = keys[row]
        counts[size] = counts[row]
        size += 1
    for row in range(np.int64(other), len(other_keys)):
        keys[size] = other_keys[row]
        counts[size] = other_counts[row]
        size += 1
    return size
