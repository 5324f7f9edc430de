"""Translation probabilities, with Good-Turing smoothing as Moses does it (Foster et al. 2006)."""

import numpy as np
import pyarrow as pa

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array
from ..text.columns import as_matrix, as_vectors

_SMOOTHED = 9  # a count below this is discounted


def counts_of_counts(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """KEYED_COUNTS: how many pairs occur once, twice, and so on. The last is for all the rest."""
    joint = np.minimum(as_matrix(pairs["counts"])[:, 2].astype(int), _SMOOTHED + 1)
    frequencies = np.bincount(joint, minlength=_SMOOTHED + 2)
    return pa.record_batch([np.arange(len(frequencies)), frequencies], KEYED_COUNTS)


def good_turing(frequencies: Array) -> Array:
    """The share of each count that is kept: at most 1, and never less than a lower count's."""
    counts, n = np.arange(1, _SMOOTHED), frequencies + 0.1
    shares = np.minimum((counts + 1) / counts * n[counts + 1] / n[counts], 1)
    return np.maximum.accumulate(np.r_[0.01, shares, 1])


def score_pairs(shares: Array, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """Complete all the pairs of some source phrases."""
    scores, counts = as_matrix(pairs["scores"]).copy(), as_matrix(pairs["counts"]).copy()
    _, sources = np.unique(pairs["key"].to_numpy(), return_inverse=True)
    joint = counts[:, 2]
    counts[:, 1] = np.bincount(sources, joint)[sources]
    smoothed = joint * shares[np.minimum(joint.astype(int), _SMOOTHED)]
    scores[:, 0::2] = smoothed[:, None] / counts[:, :2]
    columns = dict(zip(pairs.schema.names, pairs.columns, strict=True))
    changed = {"scores": as_vectors(scores), "counts": as_vectors(counts)}
    return pa.record_batch(columns | changed, pairs.schema)
