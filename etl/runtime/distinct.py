"""Finds the distinct items among many, so that work is done once for each."""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from .kernels import kernel


class Distinct(NamedTuple):
    codes: Array  # int32 [items]: numbered in order of first occurrence
    first: Array  # [distinct items]: where each occurs first


def distinct_slices(data: Array, start: Array, end: Array) -> Distinct:
    """Compares the slices `data[start[i]:end[i]]`."""
    codes, first = np.empty(len(start), np.int32), np.empty(len(start), np.int64)
    table = np.zeros(2 << len(start).bit_length(), np.int32)
    return Distinct(codes, first[: _number(data, start, end, table, codes, first)])


def distinct_rows(rows: Array) -> Distinct:
    """Compares the rows of an integer array."""
    width = int(np.prod(rows.shape[1:]))
    start = np.arange(len(rows)) * width
    return distinct_slices(np.ascontiguousarray(rows, np.int32).reshape(-1), start, start + width)


@kernel
def _number(data: Array, start: Array, end: Array, table: Array, codes: Array, first: Array) -> int:
    """Open addressing in a table of code + 1, at most half full."""
    found = 0
    for item in range(len(start)):
        at, length = np.uint64(start[item]), np.uint64(end[item] - start[item])
        digest = length
        for k in range(length):
            digest = (digest + np.uint64(data[at + k])) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64((digest >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))
        while table[slot]:
            other = first[table[slot] - 1]
            other_at = np.uint64(start[other])
            same = end[other] - start[other] == end[item] - start[item]
            done = np.uint64(0)
            while same and done < length:
                same = data[at + done] == data[other_at + done]
                done += np.uint64(1)
            if same:
                break
            slot = (slot + 1) & (len(table) - 1)
        if not table[slot]:
            first[found] = item
            found += 1
            table[slot] = found
        codes[item] = table[slot] - 1
    return found
