"""What the memory says of a proposed edit.

A pair whose source has the edit's source words is a witness, and its translation stands in for the
reference. It speaks for the edit by the n-grams that the edit gains, and against it by those that
the edit loses.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ....schemas.ragged import Array
from ...system.concordance import WORD, ClosePair, Concordance
from .proposals import Proposal, with_plain_marks

_MOST_WITNESSES = 30
_LONGEST_NGRAM = 4  # as in BLEU
_TOKEN = re.compile(rf"{WORD.pattern}|\S")
_DIGITS = re.compile(r"\d+")
_EDGE = "<>"  # the token at both ends of a text
_CACHED_TEXTS = 1 << 15


class Change(NamedTuple):
    """An edit in tokens, with the few that stand before it and after it."""

    before: list[str]
    old: list[str]
    new: list[str]
    after: list[str]

    @classmethod
    def of(cls, text: str, proposal: Proposal) -> "Change":
        """An edit to the engine's text."""
        before = [_EDGE, *_tokens(text[: proposal.start])][1 - _LONGEST_NGRAM :]
        after = [*_tokens(text[proposal.end :]), _EDGE][: _LONGEST_NGRAM - 1]
        old = _tokens(text[proposal.start : proposal.end])
        return cls(before, old, _tokens(proposal.new), after)

    @property
    def new_in_context(self) -> list[str]:
        """The new tokens, with one more on each side."""
        return [self.before[-1], *self.new, self.after[0]]


class Testimony:
    """What some pairs, from the closest, say of an edit. Each array has a row for each pair."""

    def __init__(self, pairs: Sequence[ClosePair], change: Change) -> None:
        self.pairs = pairs
        self.closeness = np.array([pair.closeness for pair in pairs])
        self._targets = [_spaced(pair.target) for pair in pairs]
        before, old, new, after = change
        old_ngrams = _ngrams([*before, *old, *after])
        new_ngrams = _ngrams([*before, *new, *after])
        gained_ngrams = list(new_ngrams - old_ngrams)
        self._is_trigram = np.array([len(each.split()) == 3 for each in gained_ngrams], bool)
        self.gained = self._occurrences(gained_ngrams)  # [pairs, n-grams that the edit gains]
        self.lost = self._occurrences(list(old_ngrams - new_ngrams))
        margins = self.gained.sum(axis=1) - self.lost.sum(axis=1)
        self.supports = (margins > 0) & self._has_words(set(new) - set(old))
        self.opposes = (margins < 0) & self._has_words(set(old) - set(new))

    @property
    def votes(self) -> Array:
        """Each pair's vote, from -1 for the engine's words to 1 for the edit's."""
        gained_shares = self.gained.sum(axis=1) / max(self.gained.shape[1], 1)
        lost_shares = self.lost.sum(axis=1) / max(self.lost.shape[1], 1)
        return gained_shares - lost_shares

    @property
    def attested_trigrams(self) -> float:
        """The share of the trigrams that the edit gains which some pair has."""
        trigrams = self.gained[:, self._is_trigram]
        return attested_share(trigrams) if trigrams.shape[1] else 1.0

    def supports_with(self, tokens: list[str]) -> Array:
        """Whether each pair supports the edit, and has these tokens in a row."""
        return self.supports & self._occurrences([f" {' '.join(tokens)} "])[:, 0]

    def _has_words(self, words: set[str]) -> Array:
        """Whether each pair has all these words."""
        return self._occurrences([f" {word} " for word in words]).sum(axis=1) == len(words)

    def _occurrences(self, ngrams: list[str]) -> Array:
        """Whether each pair has each n-gram: [pairs, n-grams]."""
        found = [ngram in target for target in self._targets for ngram in ngrams]
        return np.array(found, bool).reshape(len(self._targets), len(ngrams))


class Witnesses:
    """Finds the pairs that can speak of each edit of one sentence."""

    def __init__(self, concordance: Concordance, source: str) -> None:
        self.concordance = concordance
        self._closeness = concordance.closeness(source)
        self.neighbours = concordance.closest(self._closeness, _MOST_WITNESSES)
        self._by_words: dict[frozenset[str], list[ClosePair]] = {}

    def having(self, source_words: frozenset[str]) -> list[ClosePair]:
        """The closest pairs whose sources have some words."""
        if source_words not in self._by_words:
            rows = self.concordance.rows_with(source_words)
            pairs = self.concordance.closest(self._closeness, _MOST_WITNESSES, rows)
            self._by_words[source_words] = pairs
        return self._by_words[source_words]


def attested_share(occurrences: Array) -> float:
    """The share of the n-grams that some pair has, from occurrences [pairs, n-grams]."""
    return float(occurrences.any(axis=0).sum() / max(occurrences.shape[1], 1))


def has_phrase(source: str, words: Sequence[str]) -> bool:
    """Whether a source has some folded words in a row, whatever its numbers and its spacing."""
    return "".join(_tokens("".join(words))) in "".join(_tokens(source.lower()))


def _tokens(text: str) -> list[str]:
    """A text's words and marks, with all numbers alike."""
    return _TOKEN.findall(_DIGITS.sub("0", with_plain_marks(text)))


@lru_cache(_CACHED_TEXTS)
def _spaced(text: str) -> str:
    """A text's tokens, with a space on both sides of each."""
    return f" {' '.join([_EDGE, *_tokens(text), _EDGE])} "


def _ngrams(tokens: list[str]) -> set[str]:
    """The n-grams of some tokens, with a space on both sides of each token."""
    return {
        f" {' '.join(tokens[start : start + order])} "
        for order in range(1, _LONGEST_NGRAM + 1)
        for start in range(len(tokens) - order + 1)
    }
