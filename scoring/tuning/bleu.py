"""BLEU's statistics for many hypotheses at once, as sacrebleu counts them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU

from ...etl.text.spelling import retokenised, unescape
from ...etl.text.subwords import join_subwords
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text

ORDER = 4
STATISTICS = 2 + 2 * ORDER  # length, reference length, matches by order, n-grams by order


class _Level(NamedTuple):
    """The references' n-grams of one order."""

    keys: Array  # sorted: the index of the n-gram's prefix in the level before, and its last word
    most: Array  # the most times that one reference has it


class References:
    """A trie of n-grams, with a root for each sentence."""

    def __init__(self, sentences: Sequence[Sequence[str]], tokenize: str) -> None:
        tokenizer = BLEU(tokenize=tokenize).tokenizer
        self._split = lru_cache(None)(lambda word: tokenizer(unescape(word).lower()).split())
        text = self._tokenised(Text.from_lists([r.split() for row in sentences for r in row]))
        self._ids = {word: at for at, word in enumerate(text.spellings)}
        self._lengths = Ragged(text.codes.lengths, offsets_of([len(row) for row in sentences]))
        self._levels: list[_Level] = []
        reference = text.codes.row_ids()
        at, node = np.arange(len(reference)), self._lengths.row_ids()[reference]
        for order in range(ORDER):
            at, keys = self._extend(text.codes, reference, at, node, order)
            keys, node = np.unique(keys, return_inverse=True)
            pairs, counts = np.unique(reference[at] << 32 | node, return_counts=True)
            most = np.zeros(len(keys) + 1, np.int64)
            np.maximum.at(most, pairs & 0xFFFFFFFF, counts)
            self._levels.append(_Level(np.append(keys, np.iinfo(np.int64).max), most))

    def statistics(self, hypotheses: Text, sentences: Array) -> Array:
        """int32 [hypotheses, STATISTICS], given the sentence of each."""
        text = self._tokenised(hypotheses)
        ids = [self._ids.get(word, len(self._ids)) for word in text.spellings]
        words = text.map_tokens(np.array(ids, int))
        columns = [words.lengths, self._closest_lengths(words.lengths, sentences)]
        owners = words.row_ids()
        at, node = np.arange(len(owners)), sentences[owners].astype(np.int64)
        for order, level in enumerate(self._levels):
            at, keys = self._extend(words, owners, at, node, order)
            node = np.searchsorted(level.keys, keys)
            found = level.keys[node] == keys
            at, node = at[found], node[found]
            pairs, counts = np.unique(owners[at] << 32 | node, return_counts=True)
            clipped = np.minimum(counts, level.most[pairs & 0xFFFFFFFF])
            columns.append(np.bincount(pairs >> 32, clipped, words.row_count))
        columns += [np.maximum(words.lengths - order, 0) for order in range(ORDER)]
        return np.column_stack(columns).astype(np.int32)

    def _tokenised(self, text: Text) -> Text:
        return retokenised(join_subwords(text)[0], self._split)[0]

    def _extend(
        self, words: Ragged, owners: Array, at: Array, node: Array, order: int
    ) -> tuple[Array, Array]:
        """Of the n-grams that start at `at`, those that can grow by a word, and their keys."""
        fits = at + order < words.offsets[owners[at] + 1]
        return at[fits], node[fits] * (len(self._ids) + 1) + words.values[at[fits] + order]

    def _closest_lengths(self, lengths: Array, sentences: Array) -> Array:
        """The shorter on a tie."""
        options = self._lengths.take(sentences)
        distances = np.abs(options.values - lengths[options.row_ids()])
        closest = np.minimum.reduceat(distances << 32 | options.values, options.offsets[:-1])
        return closest & 0xFFFFFFFF


def bleu(statistics: Array) -> Array:
    """Corpus BLEU for each row of summed statistics, with sacrebleu's smoothing of zero matches."""
    length, wanted = statistics[..., 0], statistics[..., 1]
    matches, totals = statistics[..., 2 : 2 + ORDER], statistics[..., 2 + ORDER :]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = np.prod(smoothed / np.maximum(totals, 1), axis=-1) ** (1 / ORDER)
    brevity = np.exp(np.minimum(0, 1 - wanted / np.maximum(length, 1)))
    return 100 * precision * brevity * (matches[..., 0] > 0) * (totals[..., -1] > 0)
