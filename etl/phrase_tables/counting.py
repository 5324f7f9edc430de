"""Counts the occurrences of phrase pairs, to give a row for each distinct pair."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array
from ...schemas.symbols import ORIENTATIONS
from ..formats.annotations.pharaoh import format_pharaoh
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import as_matrix, as_vectors
from ..runtime.distinct import Distinct, distinct_rows, distinct_slices
from ..runtime.hashes import hash_strings
from .columns import (
    COUNTS_WIDTH,
    DIRECT_LEXICAL,
    INVERSE_LEXICAL,
    JOINT_COUNT,
    NEIGHBOURS,
    REORDERING_WIDTH,
    SCORES_WIDTH,
    TARGET_COUNT,
)
from .phrase_spans import unpack_link_masks

_ORIENTATION_PRIOR = 0.5  # added to each orientation's count, so that none is impossible
_WORD_MASKS = 1 << MAX_PHRASE_WORDS  # one target word's links are MAX_PHRASE_WORDS bits of a mask


def count_pairs(occurrences: pa.RecordBatch, target_counts: Array | None = None) -> pa.RecordBatch:
    """The distinct pairs, as PHRASE_PAIRS, among all the PHRASE_OCCURRENCES of those pairs.

    A pair takes its commonest links, with their lexical weights, and its commonest tags. The
    source's count and the two phrase translation probabilities are left at zero. `target_counts`
    has the count of each occurrence's target, if the targets have other occurrences too.
    """
    source_keys = hash_strings(occurrences["source"])
    targets = distinct_slices(*ByteSpans.from_arrow(occurrences["target"]))
    pairs = _distinct_combinations(targets.codes, source_keys)
    pair_count = len(pairs.first)

    # For each pair, the occurrence that gives it its links, and the one that gives it its tags.
    link_masks = occurrences["links"].to_numpy()
    representatives = _commonest_variants(pairs, _moses_link_ranks(link_masks))
    tag_representatives = representatives
    if pc.any(pc.not_equal(occurrences["tags"], "")).as_py():
        tag_representatives = _commonest_variants(pairs, hash_strings(occurrences["tags"]))

    inverse_lexical, direct_lexical = as_matrix(occurrences["lexical"])[representatives].T
    scores = np.zeros((pair_count, SCORES_WIDTH), np.float32)
    scores[:, INVERSE_LEXICAL] = inverse_lexical
    scores[:, DIRECT_LEXICAL] = direct_lexical

    if target_counts is None:
        target_counts = np.bincount(targets.codes)[targets.codes]
    counts = np.zeros((pair_count, COUNTS_WIDTH), np.float32)
    counts[:, JOINT_COUNT] = np.bincount(pairs.codes)
    # A rounded count must not make a probability exceed 1.
    counts[:, TARGET_COUNT] = np.maximum(target_counts[representatives], counts[:, JOINT_COUNT])

    orientations = as_matrix(occurrences["orientations"])
    reordering = reordering_probabilities(pairs.codes, orientations, counts[:, JOINT_COUNT])

    columns = {
        "key": source_keys[representatives],
        "source": occurrences["source"].take(representatives),
        "target": occurrences["target"].take(representatives),
        "tags": occurrences["tags"].take(tag_representatives),
        "links": format_link_masks(link_masks[representatives]),
        "scores": as_vectors(scores),
        "reordering": as_vectors(reordering),
        "counts": as_vectors(counts),
    }
    return pa.record_batch(columns, PHRASE_PAIRS)


def reordering_probabilities(pair_codes: Array, orientations: Array, joint_counts: Array) -> Array:
    """The smoothed P(orientation | pair) towards both neighbours: [pairs, REORDERING_WIDTH].

    `pair_codes` is the pair of each occurrence, and `orientations` is [occurrences, NEIGHBOURS].
    `joint_counts` is how often each pair occurs.
    """
    bins = (NEIGHBOURS * pair_codes[:, None] + np.arange(NEIGHBOURS)) * ORIENTATIONS
    bins += orientations
    counts = np.bincount(bins.reshape(-1), minlength=REORDERING_WIDTH * len(joint_counts))
    probabilities = counts.astype(np.float32).reshape(-1, REORDERING_WIDTH) + _ORIENTATION_PRIOR
    probabilities /= joint_counts[:, None] + ORIENTATIONS * _ORIENTATION_PRIOR
    return probabilities


def _distinct_combinations(codes: Array, values: Array) -> Distinct:
    """Number the distinct combinations of an int32 code and an int64 value."""
    value_halves = values.view(np.int32).reshape(-1, 2)  # `distinct_rows` compares int32
    return distinct_rows(np.column_stack([value_halves, codes]))


def _commonest_variants(pairs: Distinct, variants: Array) -> Array:
    """For each pair, the index of an occurrence of its commonest variant; the greatest on a tie.

    `pairs` numbers the occurrences by their pair, and `variants` is an int64 for each occurrence.
    """
    representatives = pairs.first.copy()

    # Most pairs have one variant, so only the occurrences of the others are counted.
    differs_from_first = variants != variants[pairs.first][pairs.codes]
    disputed = np.flatnonzero(np.bincount(pairs.codes, differs_from_first)[pairs.codes])
    combinations = _distinct_combinations(pairs.codes[disputed], variants[disputed])
    candidates = disputed[combinations.first]  # one occurrence of each variant of each such pair
    frequencies = np.bincount(combinations.codes)

    # Sorted by pair, then by frequency, then by variant, each pair's last candidate wins.
    ranking = np.lexsort((variants[candidates], frequencies, pairs.codes[candidates]))
    candidates = candidates[ranking]
    is_last_of_pair = np.diff(pairs.codes[candidates], append=-1) != 0
    winners = candidates[is_last_of_pair]
    representatives[pairs.codes[winners]] = winners
    return representatives


def _moses_link_ranks(link_masks: Array) -> Array:
    """A number for each link mask, which orders the masks as Moses does to break a tie.

    Moses compares links target word by target word, and a word's by their sorted source positions.
    """
    rank_of_word_mask = _word_mask_ranks()
    ranks = np.zeros_like(link_masks)
    for target_word in range(MAX_PHRASE_WORDS):
        word_masks = (link_masks >> (MAX_PHRASE_WORDS * target_word)) & (_WORD_MASKS - 1)
        ranks = (ranks << MAX_PHRASE_WORDS) | rank_of_word_mask[word_masks]
    return ranks


@cache
def _word_mask_ranks() -> Array:
    """The rank of all that one target word's links can be, by their sorted source positions."""
    link_lists = unpack_link_masks(np.arange(_WORD_MASKS)).to_lists()
    return np.argsort(sorted(range(_WORD_MASKS), key=lambda mask: link_lists[mask]))


def format_link_masks(link_masks: Array) -> pa.Array:
    """Each link mask as a string of Pharaoh links. Few are distinct, and each is formatted once."""
    distinct_masks, mask_codes = np.unique(link_masks, return_inverse=True)
    return format_pharaoh(unpack_link_masks(distinct_masks)).take(mask_codes)
