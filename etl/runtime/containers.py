"""A queue, a ranking, a hash table and a memo, over arrays that are allocated once."""

from __future__ import annotations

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

RANKED_ITEM = np.dtype([("priority", np.float64), ("item", np.int64)], align=True)
HASH_SLOT = np.dtype([("key", np.int64), ("item", np.int64)], align=True)
_FREE = 0  # the key of a slot that holds nothing

# Odd multipliers whose products spread each bit over the higher ones.
_FIRST_MULTIPLIER = np.uint64(FIBONACCI_MULTIPLIER)
_SECOND_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_HALF_WIDTH = np.uint64(32)
_TOP_BIT = np.uint64(1 << 63)  # set in every hash, so that none is _FREE

# The bits of a positive float32 rise with it. Without the last 17, they rise by 64 as it doubles.
_IGNORED_COST_BITS = 17
_COST_OFFSET = np.float32(1 / 64)  # added to every cost, since 0 has no end of halvings above it
_FIRST_BUCKET_BITS = int(_COST_OFFSET.view(np.int32)) >> _IGNORED_COST_BITS
_BUCKETS = 1024  # the last holds every cost from about 1,000 up

_MEMO_ENTRY = np.dtype([("key", np.int64), ("value", np.float64), ("item", np.uint32)], align=True)
_MEMO_ENTRIES = 1 << 13  # so few that they stay in a core's own cache
_MEMO_SLOT_BITS = 15


class BucketQueue(NamedTuple):
    """A queue of integers that gives the cheapest first, but for differences of under 2%.

    It keeps a linked list for each narrow range of costs (Dial 1969), and so compares nothing.
    """

    firsts: Array  # int32 [buckets]: the item that each bucket gives next, or NONE
    links: Array  # int32 [items]: the item that follows each in its bucket, or NONE
    lowest: Array  # int64 [1]: no bucket under this holds anything

    @classmethod
    def allocate(cls, item_count: int) -> BucketQueue:
        """A queue for the integers under `item_count`. It must be cleared before it is used."""
        return cls(
            np.empty(_BUCKETS, np.int32), np.empty(item_count, np.int32), np.empty(1, np.int64)
        )


@inner_kernel
def clear_queue(queue: BucketQueue) -> None:
    """Drop every item of a queue."""
    for bucket in range(_BUCKETS):
        queue.firsts[bucket] = NONE
    queue.lowest[0] = _BUCKETS


@inner_kernel
def enqueue(queue: BucketQueue, cost: float, item: int) -> None:
    """Add an item that the queue does not hold. A cost under 0 counts as 0."""
    bits = as_int64(np.float32(cost + _COST_OFFSET).view(np.int32))
    bucket = max(0, min((bits >> _IGNORED_COST_BITS) - _FIRST_BUCKET_BITS, _BUCKETS - 1))
    queue.links[item] = queue.firsts[bucket]
    queue.firsts[bucket] = item
    queue.lowest[0] = min(queue.lowest[0], bucket)


@inner_kernel
def dequeue(queue: BucketQueue) -> int:
    """Remove and return an item of the cheapest bucket, or NONE if the queue is empty."""
    for bucket in range(max(queue.lowest[0], 0), _BUCKETS):
        item = as_int64(queue.firsts[bucket])
        if item != NONE:
            queue.firsts[bucket] = queue.links[item]
            queue.lowest[0] = bucket
            return item
    return NONE


@inner_kernel
def insert_ranked(ranking: Array, size: int, priority: float, item: int) -> None:
    """Add an item to the first `size` RANKED_ITEMs of an array, which fall in priority.

    This insertion sort is quick for items that come nearly in order.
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
        table[slot]["item"] = _FREE  # so that the compiler clears the table as one block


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


class Memo(NamedTuple):
    """Recent results by their keys. It may forget any, and forgets all when it is full.

    Entries lie in the order in which they were made, so the recent ones lie together. The first is
    never given out: it has the key 0, which no result may have, and unused slots name it.
    """

    entries: Array  # a `key`, and the `value` and `item` that the caller stores for it
    slots: Array  # uint16: the entry of the last key with each hash
    size: Array  # int64 [1]: the entries that are in use

    @classmethod
    def allocate(cls) -> Memo:
        """A memo that holds nothing."""
        slots = np.zeros(1 << _MEMO_SLOT_BITS, np.uint16)
        return cls(np.zeros(_MEMO_ENTRIES, _MEMO_ENTRY), slots, np.ones(1, np.int64))


@inner_kernel
def make_room(memo: Memo, count: int) -> int:
    """Make sure that a memo can take so many more keys. Returns the entry of the next new one."""
    if memo.size[0] + count > _MEMO_ENTRIES:
        for slot in range(len(memo.slots)):
            memo.slots[slot] = 0
        memo.size[0] = 1
    return memo.size[0]


@inner_kernel
def find_entry(memo: Memo, key: int) -> int:
    """The index of a key's entry. A key that the memo lacks gets the next new one."""
    slot = (np.uint64(key) * _FIRST_MULTIPLIER) >> np.uint64(64 - _MEMO_SLOT_BITS)
    entry = as_int64(memo.slots[slot])
    is_new = memo.entries[entry]["key"] != key
    # Writing in either case spares a branch that the processor could not predict.
    entry = as_int64(np.uint16(memo.size[0])) if is_new else entry
    memo.entries[entry]["key"] = key
    memo.slots[slot] = entry
    memo.size[0] += is_new
    return entry
