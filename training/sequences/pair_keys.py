"""Pairs of non-negative 32-bit ids packed into int64 keys, which NumPy can sort and search.

Keys sort as their pairs do: by the first id, and then by the second.
"""

import numpy as np
import pyarrow as pa

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array

_ID_BITS = 32
_ID_MASK = (1 << _ID_BITS) - 1


def pack_pairs(first: Array, second: Array) -> Array:
    """The key of each pair `(first[i], second[i])`."""
    return (first.astype(np.int64, copy=False) << _ID_BITS) | second


def first_ids(keys: Array) -> Array:
    """The first id of each packed pair."""
    return keys >> _ID_BITS


def second_ids(keys: Array) -> Array:
    """The second id of each packed pair."""
    return keys & _ID_MASK


def count_pairs(first: Array, second: Array) -> pa.RecordBatch:
    """How often each pair `(first[i], second[i])` occurs, as KEYED_COUNTS sorted by key."""
    keys, counts = np.unique(pack_pairs(first, second), return_counts=True)
    return pa.record_batch([keys, counts], KEYED_COUNTS)
