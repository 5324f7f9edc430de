"""A model knows its tokens by a 64-bit hash of their spellings; ids follow the sorted hashes."""

import numpy as np
import pyarrow as pa

from ...etl.compiled import kernel
from ...schemas.ragged import Array
from ...schemas.symbols import FIRST_WORD, UNKNOWN


def hashes_of(spellings: pa.Array) -> Array:
    """FNV-1a of each one's UTF-8, as int64."""
    spellings = spellings.cast(pa.large_binary())
    _, offsets, data = spellings.buffers()
    hashes = np.empty(len(spellings), np.uint64)
    if len(hashes):
        starts = np.frombuffer(offsets, np.int64)[spellings.offset :].copy()
        _hash(np.frombuffer(data or b"", np.uint8).copy(), starts, hashes)
    return hashes.view(np.int64)


def look_up(known: Array, hashes: Array) -> Array:
    """Each hash's id, given the sorted hashes of a vocabulary."""
    order, ids = np.argsort(hashes), np.full(len(hashes), UNKNOWN, np.int32)
    if len(known):
        at = np.minimum(np.searchsorted(known, hashes[order]), len(known) - 1)
        ids[order] = np.where(known[at] == hashes[order], at + FIRST_WORD, UNKNOWN)
    return ids


def first_known(forms: list[Array]) -> tuple[Array, Array]:
    """Given each token's id in each form: the first that is known, and how many come before."""
    ids, passed = forms[0].copy(), np.zeros(len(forms[0]), np.int32)
    for form in forms[1:]:
        unknown = np.flatnonzero(ids == UNKNOWN)
        ids[unknown] = form[unknown]
        passed[unknown] += 1
    return ids, passed


@kernel
def _hash(data: Array, offsets: Array, hashes: Array) -> None:
    for item in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for byte in data[offsets[item] : offsets[item + 1]]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        hashes[item] = value
