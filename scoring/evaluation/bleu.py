"""BLEU's statistics for many hypotheses at once, as sacrebleu counts them without case."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...etl.formats.escapes import unescape
from ...etl.text.spelling import retokenised
from ...etl.text.subwords import compounds_as_bpe, join_subwords
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ...schemas.settings import TOKENIZER_OF_TOKENS
from .references import warn_of_blank_references
from .tokenisers import LINE_TOKENISERS, build_bleu, choose_tokeniser

ORDER = 4

# The columns of a hypothesis's statistics. Their sums over a corpus give its BLEU.
LENGTH = 0
REFERENCE_LENGTH = 1
UNIGRAM_MATCHES = 2
MATCHES = slice(UNIGRAM_MATCHES, UNIGRAM_MATCHES + ORDER)  # clipped, for each order
NGRAMS = slice(UNIGRAM_MATCHES + ORDER, UNIGRAM_MATCHES + 2 * ORDER)  # for each order

# Two numbers share an int64, so that NumPy can sort, count and minimise pairs of them.
_LOW_BITS = 32
_LOW_MASK = (1 << _LOW_BITS) - 1


class _ReferenceNgrams(NamedTuple):
    """The references' n-grams of one order. A last entry that matches nothing ends each array."""

    keys: Array  # sorted; each joins the n-gram's prefix, in the level before, and its last word
    max_counts: Array  # the most times that any one reference of its sentence has the n-gram


class References:
    """The references of a corpus, as a trie of n-grams that has a root for each sentence.

    `sentences` holds the references of each sentence. `tokenize` names sacrebleu's tokeniser, or
    is `auto`.
    """

    def __init__(self, sentences: Sequence[Sequence[str]], tokenize: str) -> None:
        texts = [reference for references in sentences for reference in references]
        tokenize = choose_tokeniser(tokenize, [texts], for_tokens=TOKENIZER_OF_TOKENS)
        self._tokenizer = build_bleu(tokenize).tokenizer
        self._tokenises_lines = tokenize in LINE_TOKENISERS
        self._split_cached = cache(self._split)
        text = self._tokenised(Text.from_lists([reference.split() for reference in texts]))
        self._word_ids = {word: word_id for word_id, word in enumerate(text.spellings)}
        reference_counts = [len(references) for references in sentences]
        self._lengths = Ragged(text.codes.lengths, offsets_of(reference_counts))
        self._levels = self._build_trie(text.codes)

    def __len__(self) -> int:
        """The number of sentences."""
        return self._lengths.row_count

    def fit(self, sentence_count: int) -> bool:
        """Whether they are those of so many sentences, bar last blank lines. Logs other blanks."""
        is_blank = self._lengths.sums() == 0  # [sentences]
        if len(self) < sentence_count or not is_blank[sentence_count:].all():
            return False
        warn_of_blank_references(np.flatnonzero(is_blank[:sentence_count]).tolist())
        return True

    def statistics(self, hypotheses: Text, sentences: Array, subwords: str | None = None) -> Array:
        """The statistics of hypotheses, given the sentence of each: int32 [hypotheses, 10].

        `subwords` is the scheme of the list that they are from, if they are from one.
        """
        text = self._tokenised(hypotheses, subwords)
        unseen_id = len(self._word_ids)
        word_ids = [self._word_ids.get(word, unseen_id) for word in text.spellings]
        words = text.map_tokens(np.array(word_ids, int))
        columns = [words.lengths, self._closest_lengths(words.lengths, sentences)]
        columns += self._clipped_matches(words, sentences)
        columns += [np.maximum(words.lengths - shorter, 0) for shorter in range(ORDER)]
        return np.column_stack(columns).astype(np.int32)

    def _split(self, text: str) -> list[str]:
        """The lower-cased tokens that BLEU counts for a word or a line."""
        return self._tokenizer(unescape(text).lower()).split()

    def _tokenised(self, text: Text, subwords: str | None = None) -> Text:
        """The text in the tokens that BLEU counts, once any subwords are joined."""
        words, _ = join_subwords(compounds_as_bpe(text), subwords)
        if self._tokenises_lines:
            return Text.from_lists([self._split(" ".join(line)) for line in words.to_lists()])
        tokens, _ = retokenised(words, self._split_cached)
        return tokens

    def _build_trie(self, references: Ragged) -> list[_ReferenceNgrams]:
        """The trie's level for each order, from the word ids of all the references."""
        word_references = references.row_ids()  # [words]
        starts = np.arange(len(word_references))
        nodes = self._lengths.row_ids()[word_references]  # the roots are the sentences
        levels = []
        for length in range(ORDER):
            starts, keys = self._grow_ngrams(references, word_references, starts, nodes, length)
            keys, nodes = np.unique(keys, return_inverse=True)
            _, counted_nodes, counts = _count_pairs(word_references[starts], nodes)
            max_counts = np.zeros(len(keys) + 1, np.int64)
            np.maximum.at(max_counts, counted_nodes, counts)
            levels.append(_ReferenceNgrams(np.append(keys, np.iinfo(np.int64).max), max_counts))
        return levels

    def _clipped_matches(self, hypotheses: Ragged, sentences: Array) -> list[Array]:
        """For each order, how many n-grams of each hypothesis its sentence's references have.

        An n-gram counts no more often than one reference has it.
        """
        word_hypotheses = hypotheses.row_ids()  # [words]
        starts = np.arange(len(word_hypotheses))
        nodes = sentences[word_hypotheses].astype(np.int64)
        matches = []
        for length, level in enumerate(self._levels):
            starts, keys = self._grow_ngrams(hypotheses, word_hypotheses, starts, nodes, length)
            nodes = np.searchsorted(level.keys, keys)
            in_references = level.keys[nodes] == keys
            starts = starts[in_references]
            nodes = nodes[in_references]
            counted_hypotheses, counted_nodes, counts = _count_pairs(word_hypotheses[starts], nodes)
            clipped = np.minimum(counts, level.max_counts[counted_nodes])
            matches.append(np.bincount(counted_hypotheses, clipped, hypotheses.row_count))
        return matches

    def _grow_ngrams(
        self, lines: Ragged, word_lines: Array, starts: Array, nodes: Array, length: int
    ) -> tuple[Array, Array]:
        """Add the next word to n-grams of `length` words, given their starts and their trie nodes.

        `word_lines` is the line of each word. Returns the starts of the n-grams whose line has a
        next word, and their keys in the trie's next level.
        """
        can_grow = starts + length < lines.offsets[word_lines[starts] + 1]
        starts = starts[can_grow]
        id_count = len(self._word_ids) + 1  # with the id of unseen words
        return starts, nodes[can_grow] * id_count + lines.values[starts + length]

    def _closest_lengths(self, lengths: Array, sentences: Array) -> Array:
        """The reference length nearest to each hypothesis's length; the shorter on a tie."""
        reference_lengths = self._lengths.take(sentences)
        distances = np.abs(reference_lengths.values - lengths[reference_lengths.row_ids()])
        ranks = (distances << _LOW_BITS) | reference_lengths.values
        return np.minimum.reduceat(ranks, reference_lengths.offsets[:-1]) & _LOW_MASK


def _count_pairs(lines: Array, nodes: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of a line and a trie node, as two arrays, and how often each occurs."""
    pairs, counts = np.unique((lines << _LOW_BITS) | nodes, return_counts=True)
    return pairs >> _LOW_BITS, pairs & _LOW_MASK, counts


def bleu(statistics: Array) -> Array:
    """Corpus BLEU, from 0 to 100, for each row of summed statistics.

    As in sacrebleu, the k-th order that has no match counts 1 / 2^k of one.
    """
    matches = statistics[..., MATCHES]
    ngrams = statistics[..., NGRAMS]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    precision = np.prod(smoothed / np.maximum(ngrams, 1), axis=-1) ** (1 / ORDER)
    length_ratio = statistics[..., REFERENCE_LENGTH] / np.maximum(statistics[..., LENGTH], 1)
    brevity_penalty = np.exp(np.minimum(0, 1 - length_ratio))
    is_defined = (matches[..., 0] > 0) & (ngrams[..., -1] > 0)
    return np.where(is_defined, 100 * precision * brevity_penalty, 0.0)
