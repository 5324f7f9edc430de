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
    is_long = words.lengths >= _MIN_WORDS
    if not is_long.any():
        return np.zeros(words.row_count, bool)
    counts = np.bincount(words.values)
    common = np.argsort(-counts, kind="stable")[:_COMMON_WORDS]
    own_uses = _uses_in_own_sentence(words, len(counts))

    # The cluster starts as the sentences with the fewest common words, and is then re-estimated.
    common_shares = _means(words, np.isin(words.values, common))
    in_cluster = is_long & (common_shares <= np.quantile(common_shares[is_long], _SEED_SHARE))
    for _ in range(_ROUNDS):
        log_odds = _log_odds_of_cluster(words, in_cluster, counts, own_uses)
        in_cluster = is_long & (_means(words, log_odds) > _MIN_LOG_ODDS)

    if not _lacks_common_words(words, in_cluster, counts, common):
        return np.zeros(words.row_count, bool)
    short_ones_like_it = ~is_long & (words.with_values(log_odds).sums() > _MIN_SHORT_LOG_ODDS)
    return in_cluster | short_ones_like_it


def _uses_in_own_sentence(words: Ragged, vocabulary_size: int) -> Array:
    """How often each token's word occurs in the token's sentence: [tokens]."""
    keys = words.row_ids() * vocabulary_size + words.values  # one for each sentence and word
    _, key_of_token, uses = np.unique(keys, return_inverse=True, return_counts=True)
    return uses[key_of_token]


def _log_odds_of_cluster(words: Ragged, in_cluster: Array, counts: Array, own_uses: Array) -> Array:
    """How much likelier each token's word is inside the cluster than outside it: [tokens].

    A token's own sentence is left out of the counts, so that no sentence vouches for itself.
    """
    is_inside = in_cluster[words.row_ids()]  # [tokens]
    inside = _frequencies(words.values, is_inside, own_uses)
    outside = _frequencies(words.values, ~is_inside, own_uses)
    floor = _SMOOTHING * (counts[words.values] - own_uses + 1) / len(words.values)
    return np.log((inside + floor) / (outside + floor))


def _lacks_common_words(words: Ragged, in_cluster: Array, counts: Array, common: Array) -> bool:
    """Whether most of the side's common words are far rarer in the cluster than in the whole."""
    is_inside = in_cluster[words.row_ids()]  # [tokens]
    found = np.bincount(words.values[is_inside], minlength=len(counts))[common]
    expected = is_inside.mean() * counts[common]
    is_absent = found < _ABSENT_RATIO * expected
    return bool(is_absent.mean() > _ABSENT_SHARE)


def _frequencies(ids: Array, is_counted: Array, own_uses: Array) -> Array:
    """The frequency of each token's word among the counted tokens of other sentences: [tokens]."""
    counts = np.bincount(ids, is_counted)
    return (counts[ids] - own_uses * is_counted) / max(is_counted.sum(), 1)


def _means(words: Ragged, values: Array) -> Array:
    """The mean of a value of each token over each sentence: [sentences]."""
    return words.with_values(values).sums() / np.maximum(words.lengths, 1)
