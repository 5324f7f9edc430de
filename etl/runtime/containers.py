"""A heap, a ranking and a hash table over arrays that the search allocates once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...schemas.ragged import Array
from .distinct import FIBONACCI_MULTIPLIER
from .kernels import inner_kernel

Record = Any  # one row of a structured array; writing to it changes the array
NONE = -1  # in place of an index, where there is no such item

# Numba compiles a kernel again for each width of integer, so arguments are widened first.
as_int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]

HEAP_ENTRY = np.dtype([("priority", np.float64), ("item", np.int64)], align=True)
HASH_SLOT = np.dtype([("key", np.int64), ("item", np.int32), ("value", np.float32)], align=True)
_FREE = 0  # the key of a slot that holds nothing

# Odd multipliers whose products spread each bit over the higher ones.
_FIRST_MULTIPLIER = np.uint64(FIBONACCI_MULTIPLIER)
_SECOND_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_HALF_WIDTH = np.uint64(32)
_TOP_BIT = np.uint64(1 << 63)  # set in every hash, so that none is _FREE


class Heap(NamedTuple):
    """A binary heap of integers, which gives the one of highest priority first."""

    entries: Array  # HEAP_ENTRY [capacity]
    size: Array  # int64 [1]: an array, so that kernels can change it


@inner_kernel
def heap_push(heap: Heap, priority: float, item: int) -> None:
    """Add an item to a heap that has room for it."""
    entries = heap.entries
    hole = heap.size[0]
    while hole:
        parent = (hole - 1) >> 1
        if not entries[parent]["priority"] < priority:
            break
        entries[hole] = entries[parent]
        hole = parent
    entries[hole]["priority"] = priority
    entries[hole]["item"] = item
    heap.size[0] += 1


@inner_kernel
def heap_pop(heap: Heap) -> int:
    """Remove and return the item of highest priority. The heap must not be empty."""
    heap.size[0] -= 1
    entries = heap.entries
    last = heap.size[0]
    best_item = entries[0]["item"]
    hole = 0
    while 2 * hole + 1 < last:
        child = 2 * hole + 1
        # Adding the comparison picks the better child without a branch to mispredict.
        child += entries[child + 1]["priority"] > entries[child]["priority"]
        if entries[child]["priority"] <= entries[last]["priority"]:
            break
        entries[hole] = entries[child]
        hole = child
    entries[hole] = entries[last]
    return best_item


@inner_kernel
def insert_ranked(ranking: Array, size: int, priority: float, item: int) -> None:
    """Add an item to the first `size` HEAP_ENTRYs of an array, which fall in priority.

    This insertion sort is quicker than a heap for items that come nearly in order.
    """
    hole = np.uint64(size)
    while hole and ranking[hole - np.uint64(1)]["priority"] < priority:
        ranking[hole] = ranking[hole - np.uint64(1)]
        hole -= np.uint64(1)
    ranking[hole]["priority"] = priority
    ranking[hole]["item"] = item


@inner_kernel
def hash_combine(seed: int, value: int) -> int:
    """The 64-bit hash of a value together with the hash so far. It is always negative.

    The search takes things with equal hashes to be equal.
    """
    mixed = np.uint64(seed + value + 1) * _FIRST_MULTIPLIER
    mixed = (mixed ^ (mixed >> _HALF_WIDTH)) * _SECOND_MULTIPLIER
    return as_int64((mixed ^ (mixed >> _HALF_WIDTH)) | _TOP_BIT)


@inner_kernel
def pack_pair(high: int, low: int) -> int:
    """Two non-negative 32-bit integers as one of 64 bits, so that one hash step takes both."""
    return (high << 32) | low


@inner_kernel
def clear_table(table: Array) -> None:
    """Free every slot of a hash table."""
    for slot in range(len(table)):
        table[slot]["key"] = _FREE


@inner_kernel
def exchange(table: Array, key: int, item: int) -> int:
    """Store an item under a key of a hash table, and return the key's last item, or NONE.

    The table is probed linearly. Its size must be a power of 2, and it must have a free slot.
    """
    mask = len(table) - 1
    slot = key & mask
    while table[slot]["key"] != _FREE and table[slot]["key"] != key:
        slot = (slot + 1) & mask
    last_item = NONE if table[slot]["key"] == _FREE else table[slot]["item"]
    table[slot]["key"] = key
    table[slot]["item"] = item
    return last_item
