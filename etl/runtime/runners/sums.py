"""Adds up counts by key as they stream by, in memory that grows with the keys and not the stream.

A table of counts has a `count` column, and its other columns are the key. One with the schema
`KEYED_COUNTS`, whose key is one integer, must hold each key once and be sorted.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ....schemas.arrow import KEYED_COUNTS
from ....schemas.ragged import Array
from ..hashes import hash_strings
from ..kernels import kernel

# A table is merged into one at most this many times its size, so each row moves only a
# logarithmic number of times.
_MERGE_RATIO = 2


def key_hashes(table: pa.Table) -> Array:
    """An int64 for each row of a table of counts, which is equal for rows with equal keys."""
    last_key_column = table[_key_names(table.schema)[-1]].combine_chunks()
    if table.schema == KEYED_COUNTS:
        return last_key_column.to_numpy()
    return hash_strings(last_key_column)


def sum_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """The total count of each key over all the batches, sorted by key."""
    add_tables = _add_sorted_tables if schema == KEYED_COUNTS else _add_unsorted_tables
    stack = [schema.empty_table()]  # partial sums, the largest first
    for batch in batches:
        stack.append(pa.table(batch))
        while len(stack) > 1 and len(stack[-2]) <= _MERGE_RATIO * len(stack[-1]):
            stack.append(add_tables(stack.pop(), stack.pop()))
    while len(stack) > 1:
        stack.append(add_tables(stack.pop(), stack.pop()))
    (sums,) = stack
    if schema == KEYED_COUNTS:
        return sums
    return sums.sort_by([(name, "ascending") for name in _key_names(schema)])


def _key_names(schema: pa.Schema) -> list[str]:
    """The names of the columns that make up the key of a table of counts."""
    return [name for name in schema.names if name != "count"]


def _add_unsorted_tables(left: pa.Table, right: pa.Table) -> pa.Table:
    """The sum of two tables of counts with any key, in no particular order."""
    groups = pa.concat_tables([left, right]).group_by(_key_names(left.schema), use_threads=False)
    return groups.aggregate([("count", "sum")]).rename_columns(left.schema.names)


def _add_sorted_tables(left: pa.Table, right: pa.Table) -> pa.Table:
    """The sum of two sorted `KEYED_COUNTS` tables, itself sorted."""
    if not len(left):
        return right
    if not len(right):
        return left
    keys = np.empty(len(left) + len(right), np.int64)
    counts = np.empty_like(keys)
    size = _merge_counts(
        left["key"].to_numpy(),
        left["count"].to_numpy(),
        right["key"].to_numpy(),
        right["count"].to_numpy(),
        keys,
        counts,
    )
    return pa.table([keys[:size], counts[:size]], schema=KEYED_COUNTS)


@kernel
def _merge_counts(
    left_keys: Array,
    left_counts: Array,
    right_keys: Array,
    right_counts: Array,
    keys: Array,
    counts: Array,
) -> int:
    """Merge two sorted lists into `keys` and `counts`, and return the merged list's length.

    A key that is in both lists gets the sum of its counts.
    """
    left = right = size = 0
    while left < len(left_keys) and right < len(right_keys):
        # Which side is next cannot be predicted, so arithmetic on 0 and 1 replaces the branches.
        take_left = left_keys[left] <= right_keys[right]
        take_right = right_keys[right] <= left_keys[left]
        keys[size] = min(left_keys[left], right_keys[right])
        counts[size] = left_counts[left] * take_left + right_counts[right] * take_right
        left += take_left
        right += take_right
        size += 1
    for row in range(left, len(left_keys)):
        keys[size] = left_keys[row]
        counts[size] = left_counts[row]
        size += 1
    for row in range(right, len(right_keys)):
        keys[size] = right_keys[row]
        counts[size] = right_counts[row]
        size += 1
    return size
