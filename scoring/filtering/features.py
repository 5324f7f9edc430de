"""The numbers by which the classifier tells a good pair from each kind of bad one."""

import numpy as np

from ...schemas.ragged import Array, Ragged
from .evidence import CorpusCounts, TokenEvidence
from .tokens import (
    CAPITALISED,
    LETTERS,
    SHAPE,
    STOP,
    WORD,
    EncodedPairs,
    column,
    is_any_word,
    is_copied,
)

_MAX_EVIDENCE = 3.0  # of one token, so that one shared name cannot vouch for a whole sentence
_NEUTRAL_EVIDENCE = 0.5  # a stretch counts as untranslated if its tokens have less, on average
_MAX_LOG_ODDS = 5.0  # of one word for the other side's language
_COMMON_FREQUENCY = 0.003  # a commoner word is mostly a function word, which marks its language
_RARE_COUNT = 2  # a stem that is seen no more often may be a stray one from another language


def pair_features(counts: CorpusCounts, pairs: EncodedPairs) -> Array:
    """The features of each pair: [pairs, features]."""
    source_evidence, target_evidence = counts.evidence(pairs)
    features = _length_features(pairs, counts)
    for side, other, evidence in [
        (pairs.source, pairs.target, source_evidence),
        (pairs.target, pairs.source, target_evidence),
    ]:
        features += _translation_features(side.with_values(evidence.anywhere))
        features += _translation_features(side.with_values(evidence.linked))
        features += _language_features(side, is_copied(side, other), evidence)
    features += _shape_features(pairs)
    return np.column_stack(features)


def _length_features(pairs: EncodedPairs, counts: CorpusCounts) -> list[Array]:
    """How long the sides are, and how far the ratio of their lengths is from the usual one."""
    source_tokens, target_tokens = (side.lengths + 1 for side in pairs)
    source_letters, target_letters = (column(side, LETTERS).sums() + 1 for side in pairs)
    usual_source, usual_target = counts.stem_counts.sum(axis=1) + 1
    token_ratio = np.log(target_tokens / source_tokens * usual_source / usual_target)
    letter_ratio = np.log(target_letters / source_letters)
    size = np.log(source_tokens + target_tokens)
    return [
        size,
        1 / (source_tokens + target_tokens),
        token_ratio,
        np.abs(token_ratio),
        token_ratio * size,
        np.abs(token_ratio) * size,
        letter_ratio,
        letter_ratio * size,
    ]


def _translation_features(evidence: Ragged) -> list[Array]:
    """How well a side's tokens are translated: in all, and at its worst start and its worst end."""
    evidence = evidence.with_values(np.minimum(evidence.values, _MAX_EVIDENCE))
    lengths = np.maximum(evidence.lengths, 1)
    total = evidence.sums()
    against = evidence.with_values(np.minimum(evidence.values, 0)).sums()
    surplus = evidence.with_values(evidence.values - _NEUTRAL_EVIDENCE)
    worst_start, best_start = _running_sum_range(surplus)
    worst_end = surplus.sums() - best_start
    return [
        total / lengths,
        _compressed(total),
        against / lengths,
        worst_start / lengths,
        _compressed(worst_start),
        worst_end / lengths,
        _compressed(worst_end),
    ]


def _running_sum_range(rows: Ragged) -> tuple[Array, Array]:
    """The least and the greatest sum of each row's first items, with 0 for none: [rows] each."""
    running = np.concatenate([[0], np.cumsum(rows.values)])
    row_ids = rows.row_ids()
    sums = running[1:] - running[rows.offsets[row_ids]]
    lowest = np.zeros(rows.row_count)
    highest = np.zeros(rows.row_count)
    np.minimum.at(lowest, row_ids, sums)
    np.maximum.at(highest, row_ids, sums)
    return lowest, highest


def _language_features(side: Ragged, copied: Array, evidence: TokenEvidence) -> list[Array]:
    """How much a side's words look like its language, the other side's, or neither."""
    is_word = is_any_word(side)
    is_own = is_word & ~copied
    log_odds = np.log(evidence.other_frequency / evidence.own_frequency)
    log_odds = log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    word_count = side.with_values(is_word).sums()
    features = []
    for values in [
        is_word * np.maximum(log_odds, 0),
        is_word * np.minimum(log_odds, 0),
        is_word & copied,
        is_own,
        is_own & (evidence.own_count == 0),
        is_own & (evidence.own_count <= _RARE_COUNT),
        is_own & (evidence.own_frequency >= _COMMON_FREQUENCY),
        is_own * np.log1p(evidence.own_count),
    ]:
        total = side.with_values(values).sums()
        features += [total / np.maximum(word_count, 1), _compressed(total)]
    return features


def _shape_features(pairs: EncodedPairs) -> list[Array]:
    """Whether the sides start and end alike, and have as many sentences."""
    ends = []
    starts = []
    inner_stops = []
    for side in pairs:
        shapes = column(side, SHAPE)
        is_first = shapes.positions() == 0
        is_last = np.roll(is_first, -1)
        is_stop = shapes.values == STOP
        before_capital = np.roll(shapes.values, -1) == CAPITALISED
        ends.append(shapes.with_values(is_last & is_stop).sums())
        starts.append(shapes.with_values(is_first & (shapes.values == WORD)).sums())
        inner_stops.append(shapes.with_values(is_stop & ~is_last & before_capital).sums())
    features = []
    for source, target in (ends, starts, inner_stops):
        features += [source > target, source < target]
    return features


def _compressed(values: Array) -> Array:
    """Signed square roots, so that a long sentence's sums weigh little more than a short one's."""
    return np.sign(values) * np.sqrt(np.abs(values))
