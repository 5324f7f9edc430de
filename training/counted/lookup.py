"""A model knows its tokens by a 64-bit hash of their spellings; ids follow the sorted hashes."""

import numpy as np

from ...schemas.ragged import Array
from ...schemas.symbols import FIRST_WORD, UNKNOWN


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
