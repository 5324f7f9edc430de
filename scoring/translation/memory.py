"""The translation memory: the sentences of a corpus, each with its translation there."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.parquet import as_batch, read_batch, write_batch
from ...etl.runtime.hashes import hash_strings
from ...etl.segmentation.layout import split_layout
from ...etl.segmentation.sentences import split_pair
from ...schemas.arrow import MEMORY_ENTRIES
from ...schemas.manifest import GIVEN, Preprocessing
from ...schemas.protocols import Runner


class TranslationMemory:
    """Looks up whole texts, paragraphs and sentences. Several threads may share one.

    A text is known by the 64-bit hash of its composed form, without the white space around it.
    """

    def __init__(self, entries: pa.RecordBatch, learnt: dict[str, str] | None = None) -> None:
        self._entries = entries
        self._keys = entries["key"].to_numpy()  # sorted
        self._learnt = learnt or {}

    @classmethod
    def load(cls, path: UPath | None) -> "TranslationMemory":
        """The memory that `write_memory` stored, or an empty one."""
        return cls(read_batch(path) if path else as_batch(MEMORY_ENTRIES.empty_table()))

    def with_learnt(self, pairs: Sequence[Any]) -> "TranslationMemory":
        """The memory with these pairs too, of which the last wins."""
        learnt = {normalised_source(pair.source): pair.target for pair in pairs}
        return TranslationMemory(self._entries, learnt)

    def look_up(self, sources: Sequence[str]) -> list[str | None]:
        """The translation of each text, or None if the memory lacks it."""
        keys = memory_keys(sources)
        firsts = np.searchsorted(self._keys, keys, "left")
        ends = np.searchsorted(self._keys, keys, "right")
        rows = pa.array(firsts, mask=firsts == ends)
        built = self._entries["target"].take(rows).to_pylist()
        return list(map(self._learnt.get, map(normalised_source, sources), built))


def normalised_source(text: str) -> str:
    """A text as the memory compares it: composed, and without the white space around it."""
    return unicodedata.normalize("NFC", text.strip())


def memory_keys(sources: Sequence[str]) -> np.ndarray:
    """The key of each text: int64 [texts]."""
    normalised = [normalised_source(source) for source in sources]
    return hash_strings(pa.array(normalised, pa.large_string()))


def write_memory(
    batches: Iterable[pa.RecordBatch],
    preprocessing: Preprocessing,
    out: UPath,
    spool: UPath,
    runner: Runner,
) -> None:
    """Store batches of TEXT_PAIRS as a memory.

    Of a source's translations it keeps the commonest, and of those the latest. One that was given
    for the source itself beats one that was cut out of a longer text.
    """
    import polars as pl

    entries = runner.stream(partial(_memory_entries, preprocessing), batches, spool)
    table = pl.DataFrame(pa.Table.from_batches(entries, MEMORY_ENTRIES)).with_row_index("place")
    ranks = {"whole": pl.col("whole").any(), "uses": pl.len(), "latest": pl.col("place").max()}
    translations = table.group_by("key", "target").agg(**ranks)
    best = translations.sort("key", *ranks).unique("key", keep="last", maintain_order=True)
    write_batch(out, as_batch(best.select("key", "target").to_arrow()))


def _memory_entries(preprocessing: Preprocessing, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from TEXT_PAIRS to MEMORY_ENTRIES, for the pairs and for their parts."""
    sources = pairs["source"].to_pylist()
    targets = pairs["target"].to_pylist()
    if preprocessing.source_segmenter != GIVEN:
        for row in range(len(pairs)):
            for source, target in _parts(sources[row], targets[row], preprocessing):
                sources.append(source)
                targets.append(target)
    is_whole = np.arange(len(sources)) < len(pairs)
    return pa.record_batch([memory_keys(sources), targets, is_whole], MEMORY_ENTRIES)


def _parts(source: str, target: str, preprocessing: Preprocessing) -> Iterator[tuple[str, str]]:
    """The sentences of a pair that has several, where those of the two sides match up."""
    languages = preprocessing.source_language, preprocessing.target_language
    sentences = split_pair(source, target, *languages)
    if len(sentences) > 1:
        for source_sentence, target_sentence in sentences:
            if len(split_layout(source_sentence)) == 1:
                yield source_sentence, " ".join(split_layout(target_sentence)[::2])
