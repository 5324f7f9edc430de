"""Word ids: the commonest word first, so that a smaller vocabulary is a prefix of a larger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.arrow import VOCABULARY, WORD_COUNTS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ...schemas.symbols import FIRST_WORD, UNKNOWN
from ..runtime.distinct import distinct_rows
from ..runtime.files.parquet import as_batch, read_batch, write_batch


@dataclass(frozen=True)
class Vocabulary:
    entries: pa.RecordBatch  # row r has the id FIRST_WORD + r

    @classmethod
    def from_counts(cls, counts: pa.Table) -> Vocabulary:
        """Ties break by the words' bytes."""
        ordered = counts.sort_by([("count", "descending"), ("word", "ascending")])
        return cls(as_batch(ordered.select(VOCABULARY.names).cast(VOCABULARY)))

    @classmethod
    def load(cls, folder: UPath, name: str) -> Vocabulary:
        return cls(read_batch(folder / f"{name}.vocabulary.parquet"))

    def save(self, folder: UPath, name: str) -> None:
        write_batch(folder / f"{name}.vocabulary.parquet", self.entries)

    @property
    def size(self) -> int:
        """The number of ids, the special ones included."""
        return FIRST_WORD + len(self.entries)

    def commonest(self, words: int, min_count: int = 1) -> Vocabulary:
        frequent = int((self.entries["count"].to_numpy() >= min_count).sum())
        return Vocabulary(self.entries.slice(0, min(words, frequent)))

    def ids(self, words: Sequence[str]) -> Array:
        return np.array([self._index.get(word, UNKNOWN) for word in words], np.int32)

    def encode(self, text: Text) -> Ragged:
        return text.map_tokens(self.ids(text.spellings))

    def decode(self, ids: Ragged) -> Text:
        codes, first = distinct_rows(ids.values)
        words = self.entries["word"].take(ids.values[first] - FIRST_WORD)
        return Text(ids.with_values(codes), words.to_pylist())

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: at for at, word in enumerate(self.entries["word"].to_pylist(), FIRST_WORD)}


def cap_ids(ids: Array, size: int) -> Array:
    """Ids of a vocabulary as those of its prefix of this size."""
    return np.where(ids < size, ids, np.int32(UNKNOWN))


def count_vocabularies(
    runner: Runner, shards: Sequence[UPath], columns: Sequence[str]
) -> dict[str, Vocabulary]:
    """A vocabulary for each of these columns of words."""
    counts = runner.sum_by_key(partial(_count_words, columns), shards, WORD_COUNTS)
    return {c: Vocabulary.from_counts(counts.filter(pc.field("column") == c)) for c in columns}


def _count_words(columns: Sequence[str], batch: pa.RecordBatch) -> pa.RecordBatch:
    parts = []
    for column in columns:
        words, counts = batch[column].flatten().value_counts().flatten()
        parts.append(pa.record_batch([pa.repeat(column, len(words)), words, counts], WORD_COUNTS))
    return pa.concat_batches(parts)
