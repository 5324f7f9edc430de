"""Numbers the distinct items among many, so that work is done once for each."""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from .kernels import inner_kernel, kernel

# 2^64 over the golden ratio. Multiplying by it spreads neighbouring values over the high bits.
FIBONACCI_MULTIPLIER = 0x9E3779B97F4A7C15
_HALF_BITS = 32  # of a 64-bit hash, whose upper half is the better mixed


class Distinct(NamedTuple):
    """A numbering of items, in which equal items share a code."""

    codes: Array  # int32 [items]: codes count from 0, in order of first occurrence
    first: Array  # int64 [distinct items]: the first item that has each code


def distinct_slices(data: Array, start: Array, end: Array) -> Distinct:
    """Number the slices `data[start[i]:end[i]]` by their contents."""
    item_count = len(start)
    codes = np.empty(item_count, np.int32)
    first = np.empty(item_count, np.int64)
    table_size = 2 << item_count.bit_length()  # a power of two, never more than half full
    table = np.zeros(table_size, np.int32)
    distinct_count = _assign_codes(data, start, end, table, codes, first)
    return Distinct(codes, first[:distinct_count])


def distinct_rows(rows: Array) -> Distinct:
    """Number the rows of an integer array by their contents, which are compared as int32."""
    width = int(np.prod(rows.shape[1:]))
    values = np.ascontiguousarray(rows, np.int32).reshape(-1)
    start = np.arange(len(rows)) * width
    return distinct_slices(values, start, start + width)


@inner_kernel
def _home_slot(data: Array, start: int, end: int, table_size: int) -> np.int64:
    """The slot of a hash table at which the search for `data[start:end]` begins."""
    begin = np.uint64(start)  # an unsigned index spares Numba's test for a negative one
    length = np.uint64(end - start)
    digest = length
    for offset in range(length):
        digest = (digest + np.uint64(data[begin + offset])) * np.uint64(FIBONACCI_MULTIPLIER)
    upper_half = digest >> np.uint64(_HALF_BITS)
    return np.int64((upper_half * np.uint64(table_size)) >> np.uint64(_HALF_BITS))


@inner_kernel
def runs_equal(data: Array, start: np.uint64, other_start: np.uint64, length: np.uint64) -> bool:
    """Whether the data has the same run of values at two places."""
    offset = np.uint64(0)
    while offset < length and data[start + offset] == data[other_start + offset]:
        offset += np.uint64(1)
    return bool(offset == length)


@inner_kernel
def _slices_equal(data: Array, start: Array, end: Array, item: int, other_item: int) -> bool:
    """Whether two of the slices `data[start[i]:end[i]]` hold the same values."""
    length = np.uint64(end[item] - start[item])
    if length != np.uint64(end[other_item] - start[other_item]):
        return False
    return runs_equal(data, np.uint64(start[item]), np.uint64(start[other_item]), length)


@kernel
def _assign_codes(
    data: Array, start: Array, end: Array, table: Array, codes: Array, first: Array
) -> int:
    """Fill a `Distinct`'s `codes` and `first` for the slices, and return how many are distinct.

    `table` is an empty hash table with linear probing. A slot holds a code plus 1, or 0 if free.
    """
    distinct_count = 0
    for item in range(len(start)):
        slot = _home_slot(data, start[item], end[item], len(table))
        while table[slot] and not _slices_equal(data, start, end, item, first[table[slot] - 1]):
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            first[distinct_count] = item
            distinct_count += 1
            table[slot] = distinct_count
        codes[item] = table[slot] - 1
    return distinct_count
