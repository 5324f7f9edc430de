"""Cuts spans of bytes at their blanks and numbers the distinct tokens, in one pass.

Its result is that of `ByteSpans.split` and then `distinct_slices`, which would read each byte three
times and store each token's bounds. The kernel indexes with `np.uint64`, which spares Numba's test
for a negative index.
"""

from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array, Ragged
from ...runtime.distinct import FIBONACCI_MULTIPLIER, runs_equal
from ...runtime.kernels import inner_kernel, kernel

TAB = ord("\t")
SPACE = ord(" ")

# A slot of the hash table: a distinct token, by its first occurrence. A free one has no length.
_SLOT = np.dtype(
    [("key", np.uint64), ("start", np.uint64), ("length", np.uint32), ("code", np.int32)]
)
_FIRST_TABLE_SIZE = 1 << 12  # a small table stays in the processor's cache
_TABLE_GROWTH = 8  # the pass starts again with a larger table, so that should be rare
_TABLE_IS_FULL = -1

# A token's key has its bytes for digits in this base, so two short tokens never share one.
_KEY_BASE = np.uint64(257)
_MOST_BYTES_IN_KEY = 7
_HALF_BITS = np.uint64(32)  # of a hash, whose upper half is the better mixed
_ONE = np.uint64(1)


class NumberedTokens(NamedTuple):
    """The tokens of some spans. Their codes count from 0, in order of first occurrence."""

    codes: Ragged  # int32, with a row for each span
    start: Array  # int64 [distinct tokens]: the bytes of each one's first occurrence
    end: Array


def number_tokens(data: Array, start: Array, end: Array) -> NumberedTokens:
    """Number the tokens of the spans `data[start[i]:end[i]]`."""
    most_tokens = ((end - start).sum() + len(start)) // 2  # a blank or a span's end follows each
    codes = Ragged(np.empty(most_tokens, np.int32), np.zeros(len(start) + 1, np.int64))
    table = np.zeros(_FIRST_TABLE_SIZE, _SLOT)
    while _assign_codes(data, start, end, table, codes) == _TABLE_IS_FULL:
        table = np.zeros(_TABLE_GROWTH * len(table), _SLOT)

    used_slots = table[table["length"] > 0]
    distinct = used_slots[np.argsort(used_slots["code"])]
    first_bytes = distinct["start"].astype(np.int64)
    codes = codes.with_values(codes.values[: codes.offsets[-1]].copy())
    return NumberedTokens(codes, first_bytes, first_bytes + distinct["length"])


@inner_kernel
def is_blank(byte: int) -> bool:
    """Whether a byte is a space or a tab, the two that separate tokens."""
    return (byte == SPACE) | (byte == TAB)


@inner_kernel
def _find_slot(
    data: Array, table: Array, key: np.uint64, start: np.uint64, length: np.uint64
) -> np.uint64:
    """The slot that holds a token, or else the free one where it belongs, by linear probing."""
    mask = np.uint64(len(table) - 1)
    index = ((key * np.uint64(FIBONACCI_MULTIPLIER)) >> _HALF_BITS) & mask
    while table[index]["length"]:
        slot = table[index]
        may_match = slot["key"] == key and slot["length"] == length
        is_short = length <= _MOST_BYTES_IN_KEY
        if may_match and (is_short or runs_equal(data, start, slot["start"], length)):
            break
        index = (index + _ONE) & mask
    return index


@kernel
def _assign_codes(data: Array, start: Array, end: Array, table: Array, codes: Ragged) -> int:
    """Fill `codes` and an empty `table`. Returns the count of distinct tokens or _TABLE_IS_FULL."""
    token_count = 0
    distinct_count = 0
    for span in range(len(start)):
        position = np.uint64(start[span])
        span_end = np.uint64(end[span])
        while position < span_end:
            token_start = position
            key = np.uint64(0)
            while position < span_end and not is_blank(data[position]):
                key = key * _KEY_BASE + np.uint64(data[position])
                position += _ONE
            length = position - token_start
            position += _ONE  # past the blank
            if not length:
                continue

            slot = table[_find_slot(data, table, key, token_start, length)]
            if not slot["length"]:
                if 2 * distinct_count >= len(table):
                    return _TABLE_IS_FULL
                slot["key"] = key
                slot["start"] = token_start
                slot["length"] = length
                slot["code"] = distinct_count
                distinct_count += 1
            codes.values[np.uint64(token_count)] = slot["code"]
            token_count += 1
        codes.offsets[span + 1] = token_count
    return distinct_count
