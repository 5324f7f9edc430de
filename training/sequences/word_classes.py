"""Word classes by the exchange algorithm (Kneser and Ney 1993), in place of a tagger's tags.

Each word in turn moves to the class that most raises the log likelihood of a class bigram model,

    Σ f(N(c, d)) − 2 Σ f(N(c)),   where f(n) = n log n.

N(c, d) counts how often a word of class d follows one of class c, and N(c) the tokens of class c.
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
from .pair_keys import count_pairs, first_ids, second_ids

# Words beyond these limits move together, as the unknown word.
_MAX_WORDS = 100_000
_MIN_COUNT = 2

_MAX_ROUNDS = 12
_SETTLED_SHARE = 0.01  # a round that moves at most this share of the words is the last

_ADD = 1.0
_REMOVE = -1.0


class _WordBigrams(NamedTuple):
    """The corpus's bigrams, with a row for each word. An item is another word and a count."""

    following: Ragged  # [bigrams, 2]: the words that follow it
    preceding: Ragged  # [bigrams, 2]: the words that precede it


class _Clustering(NamedTuple):
    """An assignment of words to classes, with its counts.

    The last class holds the sentence boundary alone.
    """

    class_of_word: Array  # [ids]
    bigram_counts: Array  # [classes, classes]: N(c, d)
    token_counts: Array  # [classes]: N(c)


class _Neighbours(NamedTuple):
    """The counts of one word's bigrams, by the class of the other word."""

    following: Array  # [classes]
    preceding: Array  # [classes]
    repeats: float  # how often the word follows itself, which the arrays leave out


def induce_classes(dataset: DataFolder, class_count: int, runner: Runner) -> Array:
    """A class for each id of the commoner target words, the special ids included."""
    id_count = dataset.vocabulary("target").commonest(_MAX_WORDS, _MIN_COUNT).size
    sums = runner.sum_by_key(partial(_count_bigrams, id_count), dataset.files(SHARDS), KEYED_COUNTS)
    left_words = first_ids(sums["key"].to_numpy())
    right_words = second_ids(sums["key"].to_numpy())
    counts = sums["count"].to_numpy()

    following = np.column_stack([right_words, counts])  # the sums come sorted by the left word
    preceding = np.column_stack([left_words, counts])[np.argsort(right_words, kind="stable")]
    bigrams = _WordBigrams(
        following=Ragged.from_row_ids(following, left_words, id_count),
        preceding=Ragged.from_row_ids(preceding, right_words, id_count),
    )

    # At first the words are dealt out to the classes in turn, the commonest first.
    class_of_word = (np.arange(id_count) - FIRST_WORD) % class_count
    class_of_word[START] = class_count
    bigram_counts = np.zeros((class_count + 1, class_count + 1))
    np.add.at(bigram_counts, (class_of_word[left_words], class_of_word[right_words]), counts)
    clustering = _Clustering(class_of_word, bigram_counts, bigram_counts.sum(axis=1))

    movable_words = np.append(np.arange(FIRST_WORD, id_count), UNKNOWN)
    for _ in range(_MAX_ROUNDS):
        moved = _exchange_round(bigrams, clustering, movable_words)
        if moved <= _SETTLED_SHARE * len(movable_words):
            break
    return clustering.class_of_word


def _count_bigrams(id_count: int, shard: pa.RecordBatch) -> pa.RecordBatch:
    """The counts of a shard's target bigrams, with START as the boundary of every sentence.

    Words whose ids are `id_count` or more count as the unknown word.
    """
    words, offsets = Ragged.from_arrow(shard["target"])
    text = np.insert(cap_ids(words, id_count), offsets, START)
    return count_pairs(text[:-1], text[1:])


@kernel
def _n_log_n_growth(count: float, added: float) -> float:
    """f(count + added) − f(count), where f(n) = n log n and f(0) = 0."""
    grown = count + added
    return grown * np.log(max(grown, 1)) - count * np.log(max(count, 1))


@allocating_kernel
def _sum_by_class(bigrams: Ragged, word: int, clustering: _Clustering) -> tuple[Array, float]:
    """Sum a word's bigram counts by the class of its neighbour, in one half of `_WordBigrams`.

    Returns the sums [classes], and apart from them how often the word is its own neighbour.
    """
    counts = np.zeros(len(clustering.token_counts))
    repeats = 0.0
    for neighbour, count in bigrams.values[bigrams.offsets[word] : bigrams.offsets[word + 1]]:
        if neighbour == word:
            repeats = count
        else:
            counts[clustering.class_of_word[neighbour]] += count
    return counts, repeats


@kernel
def _update_counts(
    clustering: _Clustering, word_class: int, neighbours: _Neighbours, sign: float
) -> None:
    """Add a word's counts to a class, or take them out of it: `sign` is _ADD or _REMOVE."""
    following, preceding, repeats = neighbours
    for other_class in range(len(following)):
        clustering.bigram_counts[word_class, other_class] += sign * following[other_class]
        clustering.bigram_counts[other_class, word_class] += sign * preceding[other_class]
    clustering.bigram_counts[word_class, word_class] += sign * repeats
    clustering.token_counts[word_class] += sign * (following.sum() + repeats)


@kernel
def _best_class(clustering: _Clustering, neighbours: _Neighbours) -> int:
    """The class that gains the most log likelihood from a word whose counts are in no class."""
    following, preceding, repeats = neighbours
    bigram_counts = clustering.bigram_counts
    word_count = following.sum() + repeats
    best_class = 0
    best_gain = -np.inf
    for candidate in range(len(following) - 1):  # never the sentence boundary's class
        within_class = following[candidate] + preceding[candidate] + repeats
        gain = _n_log_n_growth(bigram_counts[candidate, candidate], within_class)
        gain -= 2 * _n_log_n_growth(clustering.token_counts[candidate], word_count)
        for other in range(len(following)):
            if following[other] and other != candidate:
                gain += _n_log_n_growth(bigram_counts[candidate, other], following[other])
            if preceding[other] and other != candidate:
                gain += _n_log_n_growth(bigram_counts[other, candidate], preceding[other])
        if gain > best_gain:
            best_class = candidate
            best_gain = gain
    return best_class


@allocating_kernel
def _exchange_round(bigrams: _WordBigrams, clustering: _Clustering, words: Array) -> int:
    """Move each of the words in turn to its best class. Returns how many changed their class."""
    moved = 0
    for word in words:
        following, repeats = _sum_by_class(bigrams.following, word, clustering)
        preceding, _ = _sum_by_class(bigrams.preceding, word, clustering)
        neighbours = _Neighbours(following, preceding, repeats)

        old_class = clustering.class_of_word[word]
        _update_counts(clustering, old_class, neighbours, _REMOVE)
        new_class = _best_class(clustering, neighbours)
        _update_counts(clustering, new_class, neighbours, _ADD)
        clustering.class_of_word[word] = new_class
        if new_class != old_class:
            moved += 1
    return moved
