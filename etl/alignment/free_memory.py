"""Gives the memory that allocators keep for reuse back to the system, between steps of training."""

import pyarrow as pa


def release_free_memory() -> None:
    """Release what Arrow's pool and C's allocator, which NumPy uses, hold unused.

    Neither can use what the other keeps, so each step's peak would add to those before it.
    """
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()
