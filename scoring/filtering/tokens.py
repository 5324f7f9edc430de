"""Pairs as the scorer sees them: for each token its stem, its length and its shape.

One pattern cuts the text. That is many times quicker than the segmenter, and no word has to be
joined again.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from icu4py.breakers import WordBreaker

from ...etl.alignment.stems import encode_stems
from ...etl.text.languages import is_unspaced, primary_language
from ...etl.text.vocabulary import Vocabulary
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text

# The columns of an encoded token.
STEM = 0
LETTERS = 1
SHAPE = 2

# A token's shapes.
WORD = 0  # in small letters, or in a script without capitals
CAPITALISED = 1
SYMBOL = 2  # a number or an identifier, which is the same in any language
STOP = 3  # a mark that ends a sentence
MARK = 4  # any other punctuation

# A run of ASCII letters ends where a script without spaces starts.
_TOKEN = r"[\p{Han}\p{Hiragana}]|[\w&&[^\p{Han}\p{Hiragana}]]+|\S"
_STOPS = frozenset(".!?:…։؟۔।॥።。！？：")
_IDENTIFIER = re.compile(r"[\d_]|[a-z][A-Z]")
_ACCENT = re.compile("[\u0300-\u036f]")
_STEM_LETTERS = 5  # as the aligner's. Related languages then share many stems, too.
_CACHED_WORDS = 1 << 18
# A token's key is its pair, its stem and its length, from the high bits to the low.
_STEM_BITS = 32
_LENGTH_BITS = 8


class EncodedPairs(NamedTuple):
    """Both sides of some pairs, each with a row of [tokens, columns] for a pair."""

    source: Ragged
    target: Ragged

    def take(self, rows: Array) -> EncodedPairs:
        """The pairs with these indices."""
        return EncodedPairs(self.source.take(rows), self.target.take(rows))


def cut_text(texts: Sequence[str], language: str) -> Text:
    """Texts as tokens. Each Chinese character is one, and ICU finds the words of Thai."""
    import polars as pl

    if is_unspaced(language):
        texts = [" ".join(WordBreaker(text, primary_language(language))) for text in texts]
    tokens = pl.Series(texts, dtype=pl.String).str.extract_all(_TOKEN)
    return Text.from_arrow(tokens.to_arrow().cast(pa.list_(pa.string())))


def count_stems(source: Text, target: Text) -> Vocabulary:
    """The vocabulary of both sides' stems."""
    stems = _stemmed(source).spellings + _stemmed(target).spellings
    counts = np.concatenate([np.bincount(side.codes.values) for side in (source, target)])
    table = pa.table({"word": stems, "count": counts})
    sums = table.group_by("word").aggregate([("count", "sum")])
    return Vocabulary.from_counts(sums.rename_columns(["word", "count"]))


def encode_pairs(stems: Vocabulary, source: Text, target: Text) -> EncodedPairs:
    """Pairs as numbers. Each stem that the vocabulary lacks gets an id past its end."""
    source_ids, target_ids = encode_stems(stems, 0, _stemmed(source), _stemmed(target))
    return EncodedPairs(_encode_side(source, source_ids), _encode_side(target, target_ids))


def column(tokens: Ragged, index: int) -> Ragged:
    """One column of some encoded sentences, such as their stems."""
    return tokens.with_values(np.ascontiguousarray(tokens.values[:, index]))


def is_any_word(side: Ragged) -> Array:
    """Whether each token of a side is a word, with a capital or without: [tokens]."""
    shapes = side.values[:, SHAPE]
    return (shapes == WORD) | (shapes == CAPITALISED)


def is_own_word(side: Ragged, other: Ragged) -> Array:
    """Whether each token of a side is a word that the other side lacks: [tokens]."""
    return is_any_word(side) & ~is_copied(side, other)


def is_copied(side: Ragged, other: Ragged) -> Array:
    """Whether each token of a side is on the other side too, by stem and length: [tokens]."""
    keys = _token_keys(side)
    other_keys = np.append(np.sort(_token_keys(other)), np.iinfo(np.int64).max)
    return other_keys[np.searchsorted(other_keys, keys)] == keys  # `np.isin` is ten times slower


def _token_keys(side: Ragged) -> Array:
    """A number for each token that tells its pair, its stem and the last byte of its length."""
    stems = side.values[:, STEM].astype(np.int64)
    lengths = side.values[:, LETTERS] % (1 << _LENGTH_BITS)
    return (side.row_ids() << (_STEM_BITS + _LENGTH_BITS)) | (stems << _LENGTH_BITS) | lengths


def _encode_side(text: Text, stem_ids: Ragged) -> Ragged:
    """One side's tokens, given their stems' ids."""
    letters = text.map_tokens(np.array(list(map(len, text.spellings)), np.int32))
    shapes = text.map_tokens(np.array(list(map(_shape, text.spellings)), np.int32))
    return stem_ids.with_values(np.column_stack([stem_ids.values, letters.values, shapes.values]))


def _stemmed(text: Text) -> Text:
    """A text with each token's stem in its place."""
    return Text(text.codes, list(map(_stem, text.spellings)))


@lru_cache(_CACHED_WORDS)
def _stem(token: str) -> str:
    """A word's first letters, small and without accents. A symbol stays whole."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", token))
    plain = unicodedata.normalize("NFC", plain).lower()
    return plain if _shape(token) == SYMBOL else plain[:_STEM_LETTERS]


@lru_cache(_CACHED_WORDS)
def _shape(token: str) -> int:
    """A token's shape, such as WORD."""
    if _IDENTIFIER.search(token):
        return SYMBOL
    if token[0].isalpha():
        return CAPITALISED if token[0].isupper() else WORD
    return STOP if token in _STOPS else MARK
