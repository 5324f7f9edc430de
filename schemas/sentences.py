"""Batches of sentences, trees and hypotheses in memory, with no Python object for each token.

A token's position counts from 0 within its sentence. A token's index counts from 0 through the
whole batch, as the items of a `Ragged` do.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .ragged import Array, Ragged


class Text(NamedTuple):
    """A batch of tokenised sentences, in which each token is a code: an index into `spellings`.

    Work on words, such as folding their case, is then done once for each spelling. Codes mean
    nothing outside their batch, unlike a vocabulary's ids. A spelling may repeat or go unused.
    """

    codes: Ragged  # int32, with a row for each sentence
    spellings: list[str]

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[str]]) -> Text:
        """A text from a list of tokens for each sentence."""
        return cls.from_arrow(pa.array(sentences, pa.list_(pa.string())))

    @classmethod
    def from_arrow(cls, column: pa.ListArray) -> Text:
        """A text from an Arrow column that has a list of strings for each sentence."""
        tokens = column.flatten().dictionary_encode()
        offsets = column.offsets.to_numpy().astype(np.int64)
        offsets -= offsets[0]  # a slice of a column keeps the offsets that it had in the whole
        codes = Ragged(np.array(tokens.indices, np.int32), offsets)
        return cls(codes, tokens.dictionary.to_pylist())

    def to_arrow(self) -> pa.ListArray:
        """The text as an Arrow column that has a list of strings for each sentence."""
        tokens = pa.array(self.spellings, pa.string()).take(self.codes.values)
        return pa.ListArray.from_arrays(self.codes.offsets, tokens)

    def to_lists(self) -> list[list[str]]:
        """The text as a list of tokens for each sentence."""
        sentences = []
        for codes in self.codes.to_lists():
            sentences.append([self.spellings[code] for code in codes])
        return sentences

    def take(self, rows: Array) -> Text:
        """The sentences with these indices, in this order. An index may repeat."""
        return Text(self.codes.take(rows), self.spellings)

    def map_tokens(self, table: Array) -> Ragged:
        """The sentences with each token replaced by its spelling's entry in `table` [spellings]."""
        return self.codes.with_values(table[self.codes.values])


class Trees(NamedTuple):
    """A batch of dependency trees. Each field has a row for a sentence and an item for a word."""

    words: Text
    heads: Ragged  # int32: the position of each word's head from 1, as in CoNLL-U; 0 for a root
    tags: Text  # parts of speech
    relations: Text  # of each word to its head

    @classmethod
    def from_words(cls, words: Text) -> Trees:
        """Flat trees for unparsed sentences: each word is a root, with `_` as tag and relation."""
        zeros = words.codes.with_values(np.zeros_like(words.codes.values))
        blanks = Text(codes=zeros, spellings=["_"])
        return cls(words=words, heads=zeros, tags=blanks, relations=blanks)

    @classmethod
    def from_arrow(cls, batch: pa.RecordBatch) -> Trees:
        """The trees in a batch that has the columns which `to_arrow` writes."""
        return cls(
            words=Text.from_arrow(batch["source"]),
            heads=Ragged.from_arrow(batch["heads"]),
            tags=Text.from_arrow(batch["tags"]),
            relations=Text.from_arrow(batch["relations"]),
        )

    def to_arrow(self) -> pa.RecordBatch:
        """The trees as a batch with a row for each sentence, and the source columns of a shard."""
        columns = {
            "source": self.words.to_arrow(),
            "heads": self.heads.to_arrow(),
            "tags": self.tags.to_arrow(),
            "relations": self.relations.to_arrow(),
        }
        return pa.record_batch(columns)


class Hypotheses(NamedTuple):
    """A batch of translations with their sources and word links: what every model reads.

    They may be an n-best list's lines, a decoder's translation options, or a corpus's pairs, each
    of which is the only translation of its source. Words are spelt as a vocabulary spells them.
    """

    trees: Trees  # each source sentence once
    sentence: Array  # [hypotheses]: the row of `trees` that each one translates
    target: Text  # a row for each hypothesis
    links: Ragged  # a row for each hypothesis, of items (source position, target position)
    phrases: Array  # [target tokens, 2]: the source start and end of each token's phrase
    tags: Text | None = None  # of the target words

    @staticmethod
    def unsegmented_phrases(source_lengths: Array, target: Ragged) -> Array:
        """The `phrases` of translations without a segmentation: one phrase spans each source.

        `source_lengths` has an entry for each row of `target`.
        """
        phrases = np.zeros((len(target.values), 2), np.int32)
        phrases[:, 1] = np.repeat(source_lengths, target.lengths)
        return phrases

    def source_starts(self) -> Array:
        """For each hypothesis, the index of its first source token among all the trees' tokens."""
        return self.trees.heads.offsets[self.sentence]


class TokenAnalysis(NamedTuple):
    """A parser's analysis of one token. What the parser does not give is None."""

    coarse_tag: str | None  # the universal part of speech
    tag: str | None  # the language's own part of speech
    head: int  # its head's position from 1, or 0 for a root
    relation: str | None
