"""Adds up keyed counts as they stream by, in memory that follows the keys and not the stream."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from ....schemas.arrow import KEYED_COUNTS
from ....schemas.ragged import Array
from ..hashes import hashes_of
from ..kernels import kernel


def key_hashes(table: pa.Table) -> Array:
    """Equal for rows with equal keys."""
    last = table[_key_names(table.schema)[-1]].combine_chunks()
    return last.to_numpy() if table.schema == KEYED_COUNTS else hashes_of(last)


def sum_batches(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """The sums, sorted by key. Only tables of like size are merged, so few rows move often."""
    add = _add_sorted if schema == KEYED_COUNTS else _add_any
    stack = [schema.empty_table()]
    for batch in batches:
        stack.append(pa.table(batch))
        while len(stack) > 1 and len(stack[-2]) <= 2 * len(stack[-1]):
            stack.append(add(stack.pop(), stack.pop()))
    while len(stack) > 1:
        stack.append(add(stack.pop(), stack.pop()))
    order = [(name, "ascending") for name in _key_names(schema)]
    return stack[0] if schema == KEYED_COUNTS else stack[0].sort_by(order)


def _key_names(schema: pa.Schema) -> list[str]:
    return [name for name in schema.names if name != "count"]


def _add_any(one: pa.Table, other: pa.Table) -> pa.Table:
    groups = pa.concat_tables([one, other]).group_by(_key_names(one.schema), use_threads=False)
    return groups.aggregate([("count", "sum")]).rename_columns(one.schema.names)


def _add_sorted(one: pa.Table, other: pa.Table) -> pa.Table:
    if not len(one) or not len(other):
        return one if len(one) else other
    keys, counts = (np.empty(len(one) + len(other), np.int64) for _ in range(2))
    left, right = ((table["key"].to_numpy(), table["count"].to_numpy()) for table in (one, other))
    size = _merge(left, right, keys, counts)
    return pa.table([keys[:size], counts[:size]], schema=KEYED_COUNTS)


@kernel
def _merge(
    left: tuple[Array, Array], right: tuple[Array, Array], keys: Array, counts: Array
) -> int:
    (left_keys, left_counts), (right_keys, right_counts) = left, right
    a = b = size = 0
    while a < len(left_keys) and b < len(right_keys):
        from_left, from_right = left_keys[a] <= right_keys[b], right_keys[b] <= left_keys[a]
        keys[size] = min(left_keys[a], right_keys[b])
        counts[size] = left_counts[a] * from_left + right_counts[b] * from_right
        a, b, size = a + from_left, b + from_right, size + 1
    for rest in range(a, len(left_keys)):
        keys[size], counts[size], size = left_keys[rest], left_counts[rest], size + 1
    for rest in range(b, len(right_keys)):
        keys[size], counts[size], size = right_keys[rest], right_counts[rest], size + 1
    return size
