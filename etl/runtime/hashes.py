"""A 64-bit hash of a spelling, by which stored tables know their tokens and phrases."""

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array
from .kernels import kernel


def hashes_of(spellings: pa.Array) -> Array:
    """FNV-1a of each one's UTF-8, as int64."""
    spellings = spellings.cast(pa.large_binary())
    _, offsets, data = spellings.buffers()
    hashes = np.empty(len(spellings), np.uint64)
    if len(hashes):
        starts = np.frombuffer(offsets, np.int64)[spellings.offset :].copy()
        _hash(np.frombuffer(data or b"", np.uint8).copy(), starts, hashes)
    return hashes.view(np.int64)


@kernel
def _hash(data: Array, offsets: Array, hashes: Array) -> None:
    for item in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for byte in data[offsets[item] : offsets[item + 1]]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        hashes[item] = value
