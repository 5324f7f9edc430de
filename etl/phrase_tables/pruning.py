"""Drops the phrase pairs that a translation can best do without.

Nine pairs in ten occur once. The search can put a long one together from shorter ones, and one
that only adds unlinked words to another pair is mostly an accident of its sentence. Scores are
those of the whole table.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.ragged import Array
from ..formats.annotations.pharaoh import parse_pharaoh
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import as_matrix
from .columns import JOINT_COUNT
from .table import sort_pairs

_MOST_TRANSLATIONS = 50  # of one source phrase
# A pair that occurs once stays if it translates one word, or is within these limits.
_LONGEST_RARE_SOURCE = 3
_LOOSE_TARGET_WORDS = 1  # unlinked ones at its two ends; its source may have none


def pruned(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The PHRASE_PAIRS to keep of all the scored pairs of some source phrases, sorted."""
    links, _ = parse_pharaoh(ByteSpans.from_arrow(pairs["links"]))
    first_linked = np.minimum.reduceat(links.values, links.offsets[:-1])  # [pairs, 2 sides]
    last_linked = np.maximum.reduceat(links.values, links.offsets[:-1])
    lengths = np.column_stack([_word_counts(pairs["source"]), _word_counts(pairs["target"])])
    loose_source, loose_target = (lengths - (last_linked - first_linked + 1)).T

    source_lengths = lengths[:, 0]
    is_tight = (loose_source == 0) & (loose_target <= _LOOSE_TARGET_WORDS)
    keep = as_matrix(pairs["counts"])[:, JOINT_COUNT] > 1
    keep |= source_lengths == 1
    keep |= is_tight & (source_lengths <= _LONGEST_RARE_SOURCE)
    kept = sort_pairs(pairs.filter(keep))

    keys = kept["key"].to_numpy()
    ranks = np.arange(len(keys)) - np.searchsorted(keys, keys)
    return kept.filter(ranks < _MOST_TRANSLATIONS)


def _word_counts(phrases: pa.Array) -> Array:
    """The number of words in each phrase."""
    return pc.count_substring(phrases, " ").to_numpy() + 1
