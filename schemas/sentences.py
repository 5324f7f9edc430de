"""Batches of sentences, trees and hypotheses in memory, with no Python object for each token."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .ragged import Array, Ragged


class Text(NamedTuple):
    """Sentences as codes into a list of spellings, which may repeat or go unused."""

    codes: Ragged  # int32
    spellings: list[str]

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[str]]) -> Text:
        return cls.from_arrow(pa.array(sentences, pa.list_(pa.string())))

    @classmethod
    def from_arrow(cls, column: pa.ListArray) -> Text:
        words = column.flatten().dictionary_encode()
        offsets = column.offsets.to_numpy().astype(np.int64)
        codes = Ragged(np.array(words.indices, np.int32), offsets - offsets[0])
        return cls(codes, words.dictionary.to_pylist())

    def to_arrow(self) -> pa.ListArray:
        words = pa.array(self.spellings, pa.string()).take(self.codes.values)
        return pa.ListArray.from_arrays(self.codes.offsets, words)

    def to_lists(self) -> list[list[str]]:
        return [[self.spellings[code] for code in row] for row in self.codes.to_lists()]

    def take(self, rows: Array) -> Text:
        return Text(self.codes.take(rows), self.spellings)

    def map_tokens(self, table: Array) -> Ragged:
        """The sentences with each token replaced by its spelling's entry in the table."""
        return self.codes.with_values(table[self.codes.values])


class Trees(NamedTuple):
    """Dependency trees. A head counts from 1, as in CoNLL-U, and 0 marks a root."""

    words: Text
    heads: Ragged
    tags: Text
    relations: Text

    @classmethod
    def from_words(cls, words: Text) -> Trees:
        """Sentences that were not parsed: each word is a root, whose tag and relation are `_`."""
        zeros = words.codes.with_values(np.zeros_like(words.codes.values))
        blanks = Text(zeros, ["_"])
        return cls(words, zeros, blanks, blanks)

    @classmethod
    def from_arrow(cls, batch: pa.RecordBatch) -> Trees:
        return cls(
            Text.from_arrow(batch["source"]),
            Ragged.from_arrow(batch["heads"]),
            Text.from_arrow(batch["tags"]),
            Text.from_arrow(batch["relations"]),
        )

    def to_arrow(self) -> pa.RecordBatch:
        columns = [part.to_arrow() for part in self]
        return pa.record_batch(columns, names=["source", "heads", "tags", "relations"])


class Hypotheses(NamedTuple):
    """Translations to score, with words spelt as a model's vocabulary spells them."""

    trees: Trees  # each source sentence once
    sentence: Array  # [hypotheses]: the row of `trees` that each translates
    target: Text
    links: Ragged  # [links, 2]: source position, target position
    phrases: Array  # [target tokens, 2]: the source start and end of each one's phrase
    tags: Text | None = None  # of the target words

    @staticmethod
    def unsegmented_phrases(source_lengths: Array, target: Ragged) -> Array:
        """The `phrases` of translations that have no segmentation."""
        phrases = np.zeros((len(target.values), 2), np.int32)
        phrases[:, 1] = np.repeat(source_lengths, target.lengths)
        return phrases

    def source_starts(self) -> Array:
        """For each hypothesis, where its sentence starts among the trees' tokens."""
        return self.trees.heads.offsets[self.sentence]


class TokenAnalysis(NamedTuple):
    """What a parser says of one token."""

    coarse_tag: str | None
    tag: str | None
    head: int  # as in `Trees`
    relation: str | None
