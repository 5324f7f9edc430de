"""A concordance of the memory: the pairs whose sources have some words, the closest first.

A text's terms are its words and its pairs of neighbouring words. Two texts are as close as the
cosine of their terms, where each term weighs its inverse document frequency.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.text.languages import UNSPACED_LETTERS
from ...schemas.ragged import Array

# In a script without spaces, each character counts as a word.
WORD = re.compile(rf"[{UNSPACED_LETTERS}]|[^\W{UNSPACED_LETTERS}]+")
_DIGITS = re.compile(r"\d+")
_DECIMALS = 6  # of a closeness, so that the order of a sum breaks no tie
_SAMPLE_PAIRS = 60  # from which a word's usage is counted
_LEAST_SHARE = 0.2  # of those pairs, that have a companion
_LEAST_USES = 3
_LEAST_LIFT = 3  # over its share of all pairs
_COMMON_PAIRS = 2000  # from which that share is counted
_COMMON_SHARE = 0.1  # of all pairs, that have a common target word


class ClosePair(NamedTuple):
    """A pair of the memory, and how close its source is to some sentence, from 0 to 1."""

    source: str
    target: str
    closeness: float


class Usage(NamedTuple):
    """How many pairs have some word in their sources, and what their translations have."""

    pairs: int
    shares: dict[str, float]  # of a sample of those pairs, that have each target word


class Concordance:
    """An inverted index of the memory's sources. Several threads may share one."""

    def __init__(self, sources: pa.Array, targets: pa.Array) -> None:
        self.sources = sources
        self.targets = targets
        hashes = [_hashes(_terms(source)) for source in sources.to_pylist()]
        rows = np.repeat(np.arange(len(hashes), dtype=np.int32), [len(each) for each in hashes])
        all_hashes = np.concatenate([_hashes([]), *hashes])
        order = np.argsort(all_hashes, kind="stable")
        self._hashes, counts = np.unique(all_hashes, return_counts=True)
        self._rows = rows[order]  # of each term in turn, rising
        self._offsets = np.append(0, np.cumsum(counts))
        squares = np.repeat(self._weight(counts) ** 2, counts)
        self._norms = np.sqrt(np.bincount(self._rows, squares, len(sources))).clip(min=1e-9)
        self.target_shares = _word_shares(targets[:_COMMON_PAIRS])
        self.common_targets = {
            word: share for word, share in self.target_shares.items() if share >= _COMMON_SHARE
        }
        self._usages: dict[str, Usage] = {}
        self._companions: dict[str, frozenset[str]] = {}

    def closeness(self, sentence: str) -> Array:
        """How close each source is to a sentence: [pairs]."""
        products = np.zeros(len(self.sources))
        own_square = 1e-9
        for rows in self._postings(_terms(sentence)):
            square = self._weight(len(rows)) ** 2
            products[rows] += square
            own_square += square
        return (products / self._norms / np.sqrt(own_square)).round(_DECIMALS)

    def rows_with(self, words: Iterable[str]) -> Array | None:
        """The rows whose sources have all these words, or None if there are only marks."""
        postings = self._postings([term for word in words for term in _terms(word)])
        if not postings:
            return None
        rows, *others = sorted(postings, key=len)
        for other in others:
            places = np.searchsorted(other, rows).clip(max=len(other) - 1)
            rows = rows[other[places] == rows]
        return rows

    def closest(self, closeness: Array, count: int, rows: Array | None = None) -> list[ClosePair]:
        """Up to so many pairs, of these rows or of all, from the closest."""
        if rows is None:
            rows = np.flatnonzero(closeness)
        if len(rows) > count:
            least = np.partition(closeness[rows], -count)[-count]
            rows = rows[closeness[rows] >= least]
        best = rows[np.argsort(-closeness[rows], kind="stable")[:count]]
        sides = [side.take(best).to_pylist() for side in (self.sources, self.targets)]
        return list(map(ClosePair, *sides, closeness[best].tolist()))

    def usage(self, word: str) -> Usage:
        """The target words that come with a source word."""
        if word not in self._usages:
            rows = self.rows_with([word])
            if rows is None:
                return Usage(0, {})
            sample = self.targets.take(rows[:_SAMPLE_PAIRS])
            self._usages[word] = Usage(len(rows), _word_shares(sample))
        return self._usages[word]

    def companions(self, word: str) -> frozenset[str]:
        """The target words that often come with a source word, and far more often than without."""
        if word not in self._companions:
            pairs, shares = self.usage(word)
            least = max(_LEAST_SHARE, _LEAST_USES / max(pairs, 1))
            self._companions[word] = frozenset(
                other
                for other, share in shares.items()
                if share >= max(least, _LEAST_LIFT * self.target_shares.get(other, 0))
            )
        return self._companions[word]

    def _postings(self, terms: list[str]) -> list[Array]:
        """The rows that have each term."""
        hashes = _hashes(terms)
        starts = self._offsets[np.searchsorted(self._hashes, hashes, "left")]
        ends = self._offsets[np.searchsorted(self._hashes, hashes, "right")]
        return [self._rows[start:end] for start, end in zip(starts, ends, strict=True)]

    def _weight(self, count: Array | int) -> Array:
        """The inverse document frequency of a term that so many sources have."""
        return np.log((len(self.sources) + 2) / (np.asarray(count) + 1))


def words_of(text: str) -> list[str]:
    """A text's words as the index has them: in lower case, and with all numbers alike."""
    return WORD.findall(_DIGITS.sub("0", text.lower()))


def _terms(text: str) -> list[str]:
    """A text's distinct terms."""
    words = words_of(text)
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def _word_shares(texts: pa.Array) -> dict[str, float]:
    """The share of some texts that has each word."""
    counts = Counter(word for text in texts.to_pylist() for word in set(words_of(text)))
    return {word: count / len(texts) for word, count in counts.items()}


def _hashes(terms: list[str]) -> Array:
    """The terms as numbers, which hold within one process."""
    return np.fromiter(map(hash, terms), np.int64, len(terms))
