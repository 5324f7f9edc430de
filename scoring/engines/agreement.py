"""Agreement with a set of translations, as a feature that the decoder's search can score.

An n-gram's posterior is the total probability of the translations that have it. A hypothesis's
agreement of one order is the sum of its n-grams' posteriors. That is the linear stand-in for BLEU
in minimum Bayes risk decoding (Tromble et al. 2008).
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...etl.formats.escapes import unescape
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays, SearchNgrams
from ...schemas.sentences import Hypotheses
from ...schemas.symbols import END, FIRST_WORD, START, UNKNOWN
from ...training.counted.trie import EMPTY_CONTEXT, ENTRY
from ...training.counted.walks import score_rows

ORDERS = (1, 2, 3, 4)

Ngram = tuple[int, ...]


class WeightedTranslation(NamedTuple):
    """A translation that hypotheses may agree with."""

    sentence: int  # in the batch
    words: Sequence[str]
    probability: float


class NgramAgreement:
    """The agreement of each order, for the sentences of one batch. It ignores case.

    Each sentence's words have ids of their own, so one trie for each order serves the whole batch.
    An entry's `log_p` is the posterior of its last words, and nothing is paid for backing off.
    """

    def __init__(self, translations: Sequence[WeightedTranslation]) -> None:
        self._ids: dict[tuple[int, str], int] = {}  # by sentence and word
        posteriors = defaultdict[Ngram, float](float)
        for sentence, words, probability in translations:
            ids = [self._add_word(sentence, word) for word in words]
            for ngram in _distinct_ngrams(ids):
                posteriors[ngram] += probability
        self._tries = _build_tries(posteriors, FIRST_WORD + len(self._ids))

    def score(self, hypotheses: Hypotheses) -> Array:
        """The agreement of whole translations: [hypotheses, len(ORDERS)]."""
        return self._sum_posteriors(self._encode(hypotheses), is_whole=True)

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The search's arrays. Only the orders above the first depend on an option's neighbours."""
        ids = self._encode(options)
        estimates = self._sum_posteriors(ids, is_whole=False)
        values = np.zeros_like(estimates)
        values[:, 0] = estimates[:, 0]
        estimates[:, 0] = 0
        parts = [SearchNgrams(column, trie, ids, True) for column, trie in enumerate(self._tries)]
        return SearchArrays(values, estimates, parts[1:])

    def _add_word(self, sentence: int, word: str) -> int:
        """The id of a word in a sentence, which is the next free one if it has none yet."""
        return self._ids.setdefault((sentence, word.lower()), FIRST_WORD + len(self._ids))

    def _encode(self, hypotheses: Hypotheses) -> Ragged:
        """The hypotheses' words as ids. One that no translation of its sentence has is unknown."""
        codes = hypotheses.target.codes
        spellings = [unescape(word).lower() for word in hypotheses.target.spellings]
        keys = hypotheses.sentence[codes.row_ids()].astype(np.int64) * len(spellings) + codes.values
        distinct_keys, key_of_token = np.unique(keys, return_inverse=True)
        ids = []
        for key in distinct_keys.tolist():
            sentence, code = divmod(key, len(spellings))
            ids.append(self._ids.get((sentence, spellings[code]), UNKNOWN))
        return codes.with_values(np.array(ids, np.int32)[key_of_token])

    def _sum_posteriors(self, ids: Ragged, is_whole: bool) -> Array:
        """Each row's agreement, with that of its two ends if it is a whole translation."""
        first_state = START if is_whole else EMPTY_CONTEXT
        totals = [score_rows(trie, ids, first_state, is_whole) for trie in self._tries]
        return np.column_stack(totals)


def _distinct_ngrams(ids: list[int]) -> set[Ngram]:
    """A translation's n-grams of every order. Its start and its end count in the longer ones."""
    padded = (START, *ids, END)
    ngrams: set[Ngram] = {(word,) for word in ids}
    for order in ORDERS[1:]:
        ngrams.update(padded[start : start + order] for start in range(len(padded) - order + 1))
    return ngrams


def _build_tries(posteriors: dict[Ngram, float], id_count: int) -> list[Array]:
    """A trie for each order. All have the same entries, with that order's posteriors."""
    longer = sorted(sorted(ngram for ngram in posteriors if len(ngram) > 1), key=len)
    ngrams: list[Ngram] = [(), *((word,) for word in range(1, id_count)), *longer]
    entry_of = {ngram: entry for entry, ngram in enumerate(ngrams)}
    parents = [entry_of[ngram[:-1]] for ngram in longer]

    trie = np.zeros(len(ngrams) + 1, ENTRY)  # with the sentinel
    trie["word"][1:-1] = [ngram[-1] for ngram in ngrams[1:]]
    trie["children"] = id_count + np.searchsorted(parents, np.arange(len(trie)))
    trie["suffix"][:-1] = [entry_of[ngram[1:]] for ngram in ngrams]
    own_posteriors = np.array([posteriors.get(ngram, 0.0) for ngram in ngrams])
    lengths = np.array([len(ngram) for ngram in ngrams])

    tries = []
    for order in ORDERS:
        last_words = np.arange(len(ngrams))  # the entry of each n-gram's last `order` words
        for _ in range(ORDERS[-1] - order):
            is_longer = lengths[last_words] > order
            last_words[is_longer] = trie["suffix"][last_words[is_longer]]
        order_trie = trie.copy()
        order_trie["log_p"][:-1] = own_posteriors[last_words] * (lengths >= order)
        tries.append(order_trie)
    return tries
