"""From tokens to their ids in an n-gram table.

A table knows a token by a 64-bit hash of its spelling. Its vocabulary is the sorted hashes, whose
ids count up from FIRST_WORD.
"""

import numpy as np

from ...schemas.ragged import Array
from ...schemas.symbols import FIRST_WORD, UNKNOWN


def look_up_ids(vocabulary_hashes: Array, hashes: Array) -> Array:
    """The id of each hash in a vocabulary of sorted hashes, or UNKNOWN."""
    ids = np.full(len(hashes), UNKNOWN, np.int32)
    if not len(vocabulary_hashes):
        return ids
    by_hash = np.argsort(hashes)  # sorted queries pass through the vocabulary in one sweep
    queries = hashes[by_hash]
    ranks = np.minimum(np.searchsorted(vocabulary_hashes, queries), len(vocabulary_hashes) - 1)
    ids[by_hash] = np.where(vocabulary_hashes[ranks] == queries, FIRST_WORD + ranks, UNKNOWN)
    return ids


def first_known_form(ids_by_form: list[Array]) -> tuple[Array, Array]:
    """The id of each token in the first of its forms that is known, and how often it backed off.

    There is an array of ids [tokens] for each form, the most detailed first. A token with no known
    form stays UNKNOWN.
    """
    ids = ids_by_form[0].copy()
    backoffs = np.zeros(len(ids), np.int32)
    for coarser_ids in ids_by_form[1:]:
        unknown_tokens = np.flatnonzero(ids == UNKNOWN)
        ids[unknown_tokens] = coarser_ids[unknown_tokens]
        backoffs[unknown_tokens] += 1
    return ids, backoffs
