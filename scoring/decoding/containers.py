"""A heap and a hash table over arrays that the search allocates once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array

Record = Any  # one row of a structured array
# Numba compiles a kernel again for each width of integer, so arguments are widened first.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]

QUEUED = np.dtype([("priority", np.float64), ("item", np.int64)], align=True)
# A slot whose key is 0 is free.
SLOT = np.dtype([("key", np.int64), ("item", np.int32), ("value", np.float32)], align=True)


class Heap(NamedTuple):
    """The highest priority comes first."""

    entries: Array  # QUEUED
    size: Array  # [1]


@inner_kernel
def push(heap: Heap, priority: float, item: int) -> None:
    entries, at = heap.entries, heap.size[0]
    while at and entries[(at - 1) >> 1]["priority"] < priority:
        entries[at] = entries[(at - 1) >> 1]
        at = (at - 1) >> 1
    entries[at]["priority"], entries[at]["item"] = priority, item
    heap.size[0] += 1


@inner_kernel
def pop(heap: Heap) -> int:
    heap.size[0] -= 1
    entries, last, at = heap.entries, heap.size[0], 0
    item = entries[0]["item"]
    while 2 * at + 1 < last:
        child = 2 * at + 1
        child += entries[child + 1]["priority"] > entries[child]["priority"]
        if entries[child]["priority"] <= entries[last]["priority"]:
            break
        entries[at] = entries[child]
        at = child
    entries[at] = entries[last]
    return item


@inner_kernel
def mix(key: int, value: int) -> int:
    """A hash of the values so far, which is never 0. The search takes equal hashes as equal."""
    mixed = np.uint64(key + value + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return wide(mixed ^ mixed >> np.uint64(32) | np.uint64(1 << 63))


@inner_kernel
def clear(slots: Array) -> None:
    for at in range(len(slots)):
        slots[at]["key"] = 0


@inner_kernel
def replace(slots: Array, key: int, item: int) -> int:
    """Store the item under the key, and give the one it had, or -1. The size is a power of 2."""
    at = key & (len(slots) - 1)
    while slots[at]["key"] and slots[at]["key"] != key:
        at = (at + 1) & (len(slots) - 1)
    earlier = slots[at]["item"] if slots[at]["key"] else -1
    slots[at]["key"], slots[at]["item"] = key, item
    return earlier
