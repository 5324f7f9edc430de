"""Cuts many sentences into batches that are small enough to decode at once."""

from itertools import pairwise

import numpy as np

from ...schemas.ragged import Array

BATCH_WORDS = 600  # a network's rows for the options of so many source words take about 50 MB


def batch_slices(sentence_lengths: Array, batch_words: int = BATCH_WORDS) -> list[slice]:
    """Consecutive runs of sentences that hold about `batch_words` words each, and none empty.

    A run passes that size by less than its first sentence. A sentence counts as one word more
    than it has, so that a run of empty ones is bounded too.
    """
    if len(sentence_lengths) == 0:
        return []
    batch_numbers = np.cumsum(sentence_lengths + 1) // batch_words  # [sentences]
    cuts = np.flatnonzero(np.diff(batch_numbers)) + 1
    bounds = [0, *cuts.tolist(), len(sentence_lengths)]
    return [slice(start, end) for start, end in pairwise(bounds)]
