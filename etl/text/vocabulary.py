"""Word ids: the commonest word first, so that a smaller vocabulary is a prefix of a larger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import VOCABULARY
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ...schemas.symbols import FIRST_WORD, UNKNOWN
from ..runtime.distinct import distinct_rows
from ..runtime.files.parquet import as_batch, read_batch, write_batch


@dataclass(frozen=True)
class Vocabulary:
    """The words of a corpus with their counts, numbered from the commonest.

    The ids below `FIRST_WORD` are those of special symbols, such as `UNKNOWN`.
    """

    entries: pa.RecordBatch  # a word and its count in each row; row r has the id FIRST_WORD + r

    @classmethod
    def from_counts(cls, counts: pa.Table) -> Vocabulary:
        """The vocabulary of a table of `word` and `count`. Ties break by the words' bytes."""
        ordered = counts.sort_by([("count", "descending"), ("word", "ascending")])
        entries = ordered.select(VOCABULARY.names).cast(VOCABULARY)
        return cls(as_batch(entries))

    @classmethod
    def load(cls, folder: UPath, name: str) -> Vocabulary:
        """Read the vocabulary that was saved in a folder under a name, such as `target`."""
        return cls(read_batch(_vocabulary_path(folder, name)))

    def save(self, folder: UPath, name: str) -> None:
        """Write the vocabulary to a folder under a name, such as `target`."""
        write_batch(_vocabulary_path(folder, name), self.entries)

    @property
    def size(self) -> int:
        """The number of ids, the special ones included."""
        return FIRST_WORD + len(self.entries)

    def commonest(self, max_words: int, min_count: int = 1) -> Vocabulary:
        """The vocabulary cut to its commonest words that occur at least `min_count` times.

        The words that remain keep their ids.
        """
        frequent_words = int((self.entries["count"].to_numpy() >= min_count).sum())
        return Vocabulary(self.entries.slice(0, min(max_words, frequent_words)))

    def ids(self, words: Sequence[str]) -> Array:
        """The id of each word, or `UNKNOWN` for one that the vocabulary lacks."""
        return np.array([self._id_by_word.get(word, UNKNOWN) for word in words], np.int32)

    def counts(self, words: Sequence[str]) -> Array:
        """How often the corpus has each of some words, which must all be in the vocabulary."""
        counts: Array = self.entries["count"].to_numpy()[self.ids(words) - FIRST_WORD]
        return counts

    def encode(self, text: Text) -> Ragged:
        """A row of word ids for each sentence of a text."""
        return text.map_tokens(self.ids(text.spellings))

    def decode(self, ids: Ragged) -> Text:
        """The text that rows of word ids stand for. No id may be a special symbol's."""
        codes, first_occurrences = distinct_rows(ids.values)
        entry_rows = ids.values[first_occurrences] - FIRST_WORD
        spellings = self.entries["word"].take(entry_rows).to_pylist()
        return Text(ids.with_values(codes), spellings)

    @cached_property
    def _id_by_word(self) -> dict[str, int]:
        """Each word's id, in a dictionary that is built at the first look-up."""
        words = self.entries["word"].to_pylist()
        return {word: word_id for word_id, word in enumerate(words, start=FIRST_WORD)}


def cap_ids(ids: Array, size: int) -> Array:
    """Word ids as a vocabulary cut to `size` ids has them: the rarer words become `UNKNOWN`."""
    return np.where(ids < size, ids, np.int32(UNKNOWN))


def _vocabulary_path(folder: UPath, name: str) -> UPath:
    """The file in which a folder keeps the vocabulary of this name."""
    return folder / f"{name}.vocabulary.parquet"
