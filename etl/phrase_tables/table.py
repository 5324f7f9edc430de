"""A stored phrase table: Arrow files that are called parts.

A pair's key, the hash of its source, chooses its part. A part is sorted by key, and a source's
likeliest translations come first. It holds PHRASE_PAIRS, which load by memory map, or is compact.

A compact table's parts have only the common source phrases. It holds its corpus too, from which
the pairs of all others are made when they are looked up. Before format version 3 it had none.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, concat_ranges
from ..runtime.columns import as_matrix
from ..runtime.files.manifests import verify_folder
from ..runtime.files.paths import is_local, resolved
from ..runtime.hashes import hash_strings
from ..runtime.runners.shuffle import part_path
from ..runtime.threads import ordered_map
from .columns import DIRECT_PHRASE
from .compact import CompactPart
from .indexed_corpus import IndexedCorpus, in_chunks
from .layout import MORE_SCORES
from .scoring import score_pairs
from .suffix_array import PhraseRanges

PAIRS = "pairs"  # the subfolder of a tables folder that holds the parts
CORPUS = "corpus.arrow"  # the file of a compact table's `IndexedCorpus`


def part_of(hashes: Array, part_count: int) -> Array:
    """The part that each phrase belongs to, by its hash."""
    return hashes % part_count


def all_scores(pairs: pa.RecordBatch) -> Array:
    """Each pair's `scores`, and then an imported table's MORE_SCORES: [pairs, scores]."""
    if MORE_SCORES not in pairs.schema.names:
        return as_matrix(pairs["scores"])
    return np.hstack([as_matrix(pairs["scores"]), as_matrix(pairs[MORE_SCORES])])


def sort_pairs(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """PHRASE_PAIRS in a part's order: by key, falling p(e|f), and falling product of the scores.

    The target's hash breaks ties.
    """
    scores = as_matrix(pairs["scores"])
    criteria = {
        "key": pairs["key"],
        "direct_phrase": -scores[:, DIRECT_PHRASE],
        "product": -scores.prod(axis=1, dtype=float),
        "target_hash": hash_strings(pairs["target"]),
    }
    order = pc.sort_indices(pa.record_batch(criteria), [(name, "ascending") for name in criteria])
    return pairs.take(order)


class PlainPart:
    """A part that holds PHRASE_PAIRS as they are. `CompactPart` has the same methods."""

    def __init__(self, pairs: pa.RecordBatch) -> None:
        self._pairs = pairs
        self._keys = pairs["key"].to_numpy()

    def __len__(self) -> int:
        """The number of pairs."""
        return len(self._pairs)

    def find(self, keys: Array) -> tuple[Array, Array]:
        """The first row of each key's pairs, and the row after its last."""
        return np.searchsorted(self._keys, keys, "left"), np.searchsorted(self._keys, keys, "right")

    def take(self, rows: Array) -> pa.RecordBatch:
        """These rows of the pairs."""
        return self._pairs.take(rows)


TablePart = PlainPart | CompactPart


class PhraseTable:
    """The phrase and reordering table in a tables folder, open for looking source phrases up.

    The folder's files are verified, unless `checked` is the manifest from an earlier verification.
    A remote table is read into memory.
    """

    def __init__(self, folder: UPath, checked: Manifest | None = None) -> None:
        self.folder = resolved(folder)
        self.manifest = checked or verify_folder(folder, "tables")
        part_count = self.manifest.counts["parts"]
        is_compact = self.manifest.settings.get("compact", False)
        part_type = CompactPart if is_compact else PlainPart
        part_paths = [part_path(folder / PAIRS, index) for index in range(part_count)]
        self._parts = [part_type(_open_batch(path)) for path in part_paths]
        self._corpus = None
        if CORPUS in self.manifest.files:
            self._corpus = IndexedCorpus.unpacked(_open_batch(folder / CORPUS))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the table as its path and manifest, so that a worker need not verify it again."""
        return PhraseTable, (self.folder, self.manifest)

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The `most` likeliest PHRASE_PAIRS of each source phrase, and each pair's source.

        `sources` are spelt as in the table, and the second result indexes them. A source's pairs
        lie together, but the sources are not in the order given.
        """
        keys = hash_strings(sources)
        part_of_source = part_of(keys, len(self._parts))
        searches: list[tuple[TablePart, Array]] = [
            (part, np.flatnonzero(part_of_source == index))
            for index, part in enumerate(self._parts)
        ]
        if self._corpus:
            found = self._corpus.find(sources)
            most_occurrences = self.manifest.counts["rare_occurrences"]
            rare = np.flatnonzero((found.counts > 0) & (found.counts <= most_occurrences))
            searches.append((self._made_part(self._corpus, found.take(rare)), rare))

        pairs = []
        source_of_pair = []
        for part, sought in searches:
            starts, ends = part.find(keys[sought])
            pair_counts = np.clip(ends - starts, 0, most)
            pairs.append(part.take(concat_ranges(starts, pair_counts)))
            source_of_pair.append(np.repeat(sought, pair_counts))
        return pa.concat_batches(pairs), np.concatenate(source_of_pair)

    def all_parts(self) -> Sequence[TablePart]:
        """Parts that hold each of the table's pairs once. A corpus's are made in memory."""
        if self._corpus is None:
            return self._parts
        chunks = chain.from_iterable(map(in_chunks, self._corpus.distinct_sources()))
        return list(ordered_map(partial(self._made_part, self._corpus), chunks))

    def _made_part(self, corpus: IndexedCorpus, sources: PhraseRanges) -> PlainPart:
        """A part with all the pairs that the corpus has for some source phrases."""
        discounts = np.array(self.manifest.counts["discounts"])
        return PlainPart(sort_pairs(score_pairs(discounts, corpus.counted_pairs(sources))))


def _open_batch(path: UPath) -> pa.RecordBatch:
    """The one batch of a table's file: memory-mapped if it is local, and else read whole."""
    file = pa.memory_map(path.path) if is_local(path) else pa.py_buffer(path.read_bytes())
    return pa.ipc.open_file(file).get_batch(0)
