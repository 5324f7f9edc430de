"""Arrays that start where a cache line does. A vector that lies across two loads half as fast."""

import math

import numpy as np

from ...schemas.ragged import Array

_CACHE_LINE_BYTES = 64


def aligned_empty(shape: tuple[int, ...], dtype: type) -> Array:
    """What `np.empty` gives, at the start of a cache line."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _CACHE_LINE_BYTES)


def aligned_zeros(size: int) -> Array:
    """A float32 vector of zeros, at the start of a cache line."""
    zeros = aligned_empty((size,), np.float32)
    zeros.fill(0)
    return zeros
