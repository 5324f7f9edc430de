"""Phrase translation probabilities, with Good-Turing smoothing as in Moses (Foster et al. 2006)."""

import numpy as np
import pyarrow as pa

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array
from ..runtime.columns import as_matrix, as_vectors
from .columns import DIRECT_PHRASE, INVERSE_PHRASE, JOINT_COUNT, SOURCE_COUNT, TARGET_COUNT

_FIRST_UNDISCOUNTED = 9  # a count below this is discounted
_COUNT_OF_COUNTS_PRIOR = 0.1  # added to each, so that none is zero
_MIN_DISCOUNT = 0.01  # no count keeps a smaller share of itself


def counts_of_counts(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """How many of these PHRASE_PAIRS occur once, twice and so on, as KEYED_COUNTS from key 0.

    The last key stands for all the counts that are too high to affect a discount.
    """
    last_key = _FIRST_UNDISCOUNTED + 1
    joint_counts = as_matrix(pairs["counts"])[:, JOINT_COUNT].astype(int)
    pair_counts = np.bincount(np.minimum(joint_counts, last_key), minlength=last_key + 1)
    return pa.record_batch([np.arange(last_key + 1), pair_counts], KEYED_COUNTS)


def good_turing_discounts(pairs_by_count: Array) -> Array:
    """The factor that Good-Turing multiplies each count by, from 0 to _FIRST_UNDISCOUNTED.

    For a count c it is (c + 1) / c * n[c + 1] / n[c], where n[c] pairs occur c times. It is at most
    1, and never less than a lower count's.
    """
    counts = np.arange(1, _FIRST_UNDISCOUNTED)
    n = pairs_by_count + _COUNT_OF_COUNTS_PRIOR
    discounts = np.minimum((counts + 1) / counts * n[counts + 1] / n[counts], 1)
    return np.maximum.accumulate(np.concatenate([[_MIN_DISCOUNT], discounts, [1]]))


def score_pairs(discounts: Array, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """Fill in the source's count, p(f|e) and p(e|f), in all the PHRASE_PAIRS of some sources.

    `discounts` are those of `good_turing_discounts`.
    """
    counts = as_matrix(pairs["counts"]).copy()
    joint_counts = counts[:, JOINT_COUNT]
    _, source_of_pair = np.unique(pairs["key"].to_numpy(), return_inverse=True)
    counts[:, SOURCE_COUNT] = np.bincount(source_of_pair, joint_counts)[source_of_pair]

    capped_counts = np.minimum(joint_counts.astype(int), _FIRST_UNDISCOUNTED)
    discounted_counts = joint_counts * discounts[capped_counts]
    scores = as_matrix(pairs["scores"]).copy()
    scores[:, INVERSE_PHRASE] = discounted_counts / counts[:, TARGET_COUNT]
    scores[:, DIRECT_PHRASE] = discounted_counts / counts[:, SOURCE_COUNT]

    columns = {name: pairs[name] for name in pairs.schema.names}
    columns["scores"] = as_vectors(scores)
    columns["counts"] = as_vectors(counts)
    return pa.record_batch(columns, pairs.schema)
