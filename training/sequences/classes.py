"""Word classes by the exchange algorithm (Kneser and Ney 1993), in place of a tagger's tags.

Each word in turn moves to the class that most raises the likelihood of a class bigram model,

    Σ f(N(c, d)) − 2 Σ f(N(c)),   where f(n) = n log n.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.extraction.data_folder import SHARDS, DataFolder
from ...etl.runtime.kernels import allocating_kernel, kernel
from ...etl.text.vocabulary import cap_ids
from ...schemas.arrow import KEYED_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD, START, UNKNOWN

_WORDS, _MIN_COUNT = 100_000, 2  # the rest move together, as the unknown word
_ROUNDS, _SETTLED_SHARE = 12, 0.01


class _Bigrams(NamedTuple):
    following: Ragged  # for each word, rows of another word and the bigram's count
    preceding: Ragged


class _Classes(NamedTuple):
    of_word: Array
    bigrams: Array  # N(c, d); the last class holds the sentence boundary alone
    sizes: Array  # N(c)


def count_pairs(first: Array, second: Array) -> pa.RecordBatch:
    keys, counts = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    return pa.record_batch([keys, counts], KEYED_COUNTS)


def induce_classes(dataset: DataFolder, count: int, runner: Runner) -> Array:
    """A class for each of the commoner target ids."""
    ids = dataset.vocabulary("target").commonest(_WORDS, _MIN_COUNT).size
    sums = runner.sum_by_key(partial(_count_bigrams, ids), dataset.files(SHARDS), KEYED_COUNTS)
    (left, right), counts = np.divmod(sums["key"].to_numpy(), 1 << 32), sums["count"].to_numpy()
    order = np.argsort(right, kind="stable")
    bigrams = _Bigrams(
        Ragged.from_row_ids(np.column_stack([right, counts]), left, ids),
        Ragged.from_row_ids(np.column_stack([left, counts])[order], right, ids),
    )
    of_word = (np.arange(ids) - FIRST_WORD) % count
    of_word[START] = count
    pairs = np.zeros((count + 1, count + 1))
    np.add.at(pairs, (of_word[left], of_word[right]), counts)
    classes, words = _Classes(of_word, pairs, pairs.sum(1)), np.r_[FIRST_WORD:ids, UNKNOWN]
    for _ in range(_ROUNDS):
        if _exchange(bigrams, classes, words) <= _SETTLED_SHARE * len(words):
            break
    return of_word


def _count_bigrams(ids: int, pairs: pa.RecordBatch) -> pa.RecordBatch:
    words, offsets = Ragged.from_arrow(pairs["target"])
    text = np.insert(cap_ids(words, ids), offsets, START)
    return count_pairs(text[:-1], text[1:])


@kernel
def _growth(count: float, added: float) -> float:
    return (count + added) * np.log(max(count + added, 1)) - count * np.log(max(count, 1))


@allocating_kernel
def _neighbours(bigrams: Ragged, word: int, classes: _Classes) -> tuple[Array, float]:
    """The word's bigrams with other words, by their class, and those with itself."""
    counts, own = np.zeros(len(classes.sizes)), 0.0
    for other, count in bigrams.values[bigrams.offsets[word] : bigrams.offsets[word + 1]]:
        if other == word:
            own = count
        else:
            counts[classes.of_word[other]] += count
    return counts, own


@kernel
def _add(classes: _Classes, into: int, after: Array, before: Array, own: float) -> None:
    for other in range(len(after)):
        classes.bigrams[into, other] += after[other]
        classes.bigrams[other, into] += before[other]
    classes.bigrams[into, into] += own
    classes.sizes[into] += after.sum() + own


@allocating_kernel
def _exchange(bigrams: _Bigrams, classes: _Classes, words: Array) -> int:
    """One round. Returns how many words moved."""
    moved = 0
    for word in words:
        after, own = _neighbours(bigrams.following, word, classes)
        before, _ = _neighbours(bigrams.preceding, word, classes)
        _add(classes, classes.of_word[word], -after, -before, -own)
        best, most, size = 0, -np.inf, after.sum() + own
        for c in range(len(after) - 1):
            gain = _growth(classes.bigrams[c, c], after[c] + before[c] + own)
            gain -= 2 * _growth(classes.sizes[c], size)
            for d in range(len(after)):
                if after[d] and d != c:
                    gain += _growth(classes.bigrams[c, d], after[d])
                if before[d] and d != c:
                    gain += _growth(classes.bigrams[d, c], before[d])
            if gain > most:
                best, most = c, gain
        _add(classes, best, after, before, own)
        moved += best != classes.of_word[word]
        classes.of_word[word] = best
    return moved
