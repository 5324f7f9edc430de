"""Finds the sentences of a corpus's side that are in other languages, by clustering their words.

They must be kept out of the counts. A few hundred German targets would otherwise teach the model
German, and then look like good translations.
"""

import numpy as np

from ...schemas.ragged import Array, Ragged

_MIN_WORDS = 5  # a shorter sentence may rightly lack every common word
_COMMON_WORDS = 30  # so many of the commonest words mark the side's own language
_SEED_SHARE = 0.1  # of the sentences, those with the fewest common words start the cluster
_ROUNDS = 8
_SMOOTHING = 0.1  # the weight, in the cluster's model, of the words of the whole side
_MIN_LOG_ODDS = 0.3  # for each word of a sentence, on average. Another subject mostly gives less.
_MIN_SHORT_LOG_ODDS = 2.0  # for all the words of a short sentence, which joins the cluster last
_ABSENT_RATIO = 0.2  # a common word that is this much rarer in the cluster is absent from it
_ABSENT_SHARE = 0.5  # of the common words: another language lacks more


def in_other_languages(words: Ragged) -> Array:
    """Whether each sentence of word ids is in another language than most are: bool [sentences].

    The cluster counts only if it lacks most of the common words, which one subject never does.
    """
    nothing = np.zeros(words.row_count, bool)
    is_long = words.lengths >= _MIN_WORDS
    if not is_long.any():
        return nothing
    counts = np.bincount(words.values)
    common = np.argsort(-counts, kind="stable")[:_COMMON_WORDS]
    common_shares = _means(words, np.isin(words.values, common))
    in_cluster = is_long & (common_shares <= np.quantile(common_shares[is_long], _SEED_SHARE))
    rows = words.row_ids()
    _, sentence_words, uses = np.unique(
        rows * len(counts) + words.values, return_inverse=True, return_counts=True
    )
    own_uses = uses[sentence_words]  # [tokens]: of each token's word in its sentence

    for _ in range(_ROUNDS):
        is_inside = in_cluster[rows]
        inside = _frequencies(words.values, is_inside, own_uses)
        outside = _frequencies(words.values, ~is_inside, own_uses)
        floor = _SMOOTHING * (counts[words.values] - own_uses + 1) / len(rows)
        log_odds = np.log((inside + floor) / (outside + floor))
        in_cluster = is_long & (_means(words, log_odds) > _MIN_LOG_ODDS)

    is_inside = in_cluster[rows]
    inside_counts = np.bincount(words.values[is_inside], minlength=len(counts))
    is_absent = inside_counts[common] < _ABSENT_RATIO * is_inside.mean() * counts[common]
    if is_absent.mean() <= _ABSENT_SHARE:
        return nothing
    return in_cluster | (~is_long & (words.with_values(log_odds).sums() > _MIN_SHORT_LOG_ODDS))


def _frequencies(ids: Array, is_counted: Array, own_uses: Array) -> Array:
    """The frequency of each token's word among the counted tokens of other sentences: [tokens]."""
    counts = np.bincount(ids, is_counted)
    return (counts[ids] - own_uses * is_counted) / max(is_counted.sum(), 1)


def _means(words: Ragged, values: Array) -> Array:
    """The mean of a value of each token over each sentence: [sentences]."""
    return words.with_values(values).sums() / np.maximum(words.lengths, 1)
