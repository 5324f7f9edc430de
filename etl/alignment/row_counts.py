"""The counts of one source word with every target word, while they are being summed.

They are a dense array, so adding to one needs no search. Two bitmaps mark the target words that
have a count, so listing those in order needs neither a sort nor a visit to all the others.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...schemas.ragged import Array
from ..runtime.kernels import inner_kernel
from .lexicon import SOURCE_SHIFT

_BLOCK_BITS = 64  # a bitmap is held in blocks of uint64


class RowCounts(NamedTuple):
    """One row of a table of word pairs' counts. It serves one source word after another."""

    counts: Array  # int64 [target ids]
    used_words: Array  # uint64: a bit for each target word that has a count
    used_blocks: Array  # uint64: a bit for each block of `used_words` that is not 0

    @classmethod
    def allocate(cls, target_ids: int) -> RowCounts:
        """An empty row for so many target ids."""
        blocks = target_ids // _BLOCK_BITS + 1
        return cls(
            counts=np.zeros(target_ids, np.int64),
            used_words=np.zeros(blocks, np.uint64),
            used_blocks=np.zeros(blocks // _BLOCK_BITS + 1, np.uint64),
        )


@inner_kernel
def add_count(row: RowCounts, target_word: int, count: np.int64) -> None:
    """Add to a target word's count."""
    row.counts[target_word] += count
    _set_bit(row.used_words, target_word)
    _set_bit(row.used_blocks, target_word // _BLOCK_BITS)


@inner_kernel
def flush_counts(row: RowCounts, source_word: int, keys: Array, counts: Array) -> int:
    """Empty the row into the start of `keys` and `counts`, in key order. Returns how many."""
    size = 0
    for group in range(len(row.used_blocks)):
        while row.used_blocks[group]:
            block = _pop_lowest_bit(row.used_blocks, group)
            while row.used_words[block]:
                target_word = _pop_lowest_bit(row.used_words, block)
                keys[size] = (source_word << SOURCE_SHIFT) | target_word
                counts[size] = row.counts[target_word]
                row.counts[target_word] = 0
                size += 1
    return size


@inner_kernel
def _set_bit(bitmap: Array, bit: int) -> None:
    """Set one bit of a bitmap."""
    bitmap[bit // _BLOCK_BITS] |= np.uint64(1) << np.uint64(bit % _BLOCK_BITS)


@inner_kernel
def _pop_lowest_bit(bitmap: Array, block: int) -> int:
    """Clear the lowest bit that is set in one block, and return its place in the whole bitmap."""
    lowest_bit: int = trailing_zeros(bitmap[block])  # type: ignore[call-arg]
    bitmap[block] &= bitmap[block] - np.uint64(1)
    return block * _BLOCK_BITS + int(np.int64(lowest_bit))
