"""A 64-bit hash of a string, by which stored tables look up their tokens and phrases."""

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array
from .kernels import kernel

# The parameters of 64-bit FNV-1a. Stored tables hold these hashes, so they cannot change.
_FNV_OFFSET_BASIS = 0xCBF29CE484222325
_FNV_PRIME = 0x100000001B3


def hash_strings(spellings: pa.Array) -> Array:
    """The FNV-1a hash of each string's UTF-8 bytes, as int64."""
    spellings = spellings.cast(pa.large_binary())
    _, offset_buffer, text_buffer = spellings.buffers()
    hashes = np.empty(len(spellings), np.uint64)
    if len(hashes):
        # The copies are writable: Numba would compile the kernel again for read-only arrays.
        offsets = np.frombuffer(offset_buffer, np.int64)[spellings.offset :].copy()
        text = np.frombuffer(text_buffer or b"", np.uint8).copy()
        _fnv1a(text, offsets, hashes)
    return hashes.view(np.int64)


@kernel
def _fnv1a(text: Array, offsets: Array, hashes: Array) -> None:
    """Set `hashes[i]` to the hash of the bytes `text[offsets[i]:offsets[i + 1]]`."""
    for index in range(len(hashes)):
        digest = np.uint64(_FNV_OFFSET_BASIS)
        for byte in text[offsets[index] : offsets[index + 1]]:
            digest = (digest ^ np.uint64(byte)) * np.uint64(_FNV_PRIME)
        hashes[index] = digest
