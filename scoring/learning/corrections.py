"""Tells a correction of a word's translation, which must win, from a paraphrase, which must not.

Translators often render a word in an unusual way that suits one sentence alone. So a word's newest
translation counts as a correction only if there is a sign that it was meant to last.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.phrase_tables.columns import JOINT_COUNT
from ...etl.runtime.columns import as_matrix
from ...schemas.ragged import Array
from ..system.linking import MIN_CONTENT_BYTES
from .learnt_phrases import CountedPhrases

_MIN_STREAK = 2  # uses in a row
_RARE_SHARE = 0.05  # of a word's translations in the corpus
_STEM_LETTERS = 4  # words that start with so many in common are taken for forms of one word


def find_corrections(
    learnt: CountedPhrases, sources: pa.Array, built: pa.RecordBatch, built_sources: Array
) -> Array:
    """Whether each learnt pair is a correction, given the table's pairs of the same `sources`.

    It is if it was learnt as a pair by itself. It also is if the corpus seldom translates the word
    so, and the translation is either a word new to the system or was used several times in a row.
    """
    is_candidate = (learnt.source_lengths == 1) & (learnt.streaks > 0)
    is_candidate &= _is_content(sources)[learnt.sources] & _is_content(learnt.targets)
    is_candidate &= np.isin(learnt.sources, built_sources)  # a new word has nothing to overturn
    is_correction = is_candidate & learnt.is_whole

    is_insisted_on = learnt.has_unseen_word | (learnt.streaks >= _MIN_STREAK)
    joint_counts = as_matrix(built["counts"])[:, JOINT_COUNT]
    for pair in np.flatnonzero(is_candidate & is_insisted_on & ~is_correction):
        rows = np.flatnonzero(built_sources == learnt.sources[pair])
        stem = max(learnt.targets[pair].as_py().split(" "), key=len)[:_STEM_LETTERS]
        has_stem = np.array([stem in target for target in built["target"].take(rows).to_pylist()])
        share = np.average(has_stem, weights=np.maximum(joint_counts[rows], 1))
        is_correction[pair] = share < _RARE_SHARE
    return is_correction


def _is_content(phrases: pa.Array) -> Array:
    """Whether each phrase is too long to be an article or a particle."""
    return pc.binary_length(phrases).to_numpy() >= MIN_CONTENT_BYTES
