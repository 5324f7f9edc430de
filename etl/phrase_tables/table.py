"""A stored phrase table: Arrow files that are called parts.

A pair's key, the hash of its source, chooses its part. A part is sorted by key, and a source's
likeliest translations come first. It holds PHRASE_PAIRS, which load by memory map, or is compact.
"""

from __future__ import annotations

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
from .columns import DIRECT_PHRASE
from .compact import CompactPart
from .layout import MORE_SCORES

PAIRS = "pairs"  # the subfolder of a tables folder that holds the parts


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
        self.parts = [open_part(folder, index, is_compact) for index in range(part_count)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the table as its path and manifest, so that a worker need not verify it again."""
        return PhraseTable, (self.folder, self.manifest)

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The `most` likeliest PHRASE_PAIRS of each source phrase, and each pair's source.

        `sources` are spelt as in the table, and the second result indexes them. A source's pairs
        lie together, but the sources are not in the order given.
        """
        keys = hash_strings(sources)
        part_of_source = part_of(keys, len(self.parts))
        pairs = []
        source_of_pair = []
        for index, part in enumerate(self.parts):
            sources_in_part = np.flatnonzero(part_of_source == index)
            starts, ends = part.find(keys[sources_in_part])
            pair_counts = np.clip(ends - starts, 0, most)
            pairs.append(part.take(concat_ranges(starts, pair_counts)))
            source_of_pair.append(np.repeat(sources_in_part, pair_counts))
        return pa.concat_batches(pairs), np.concatenate(source_of_pair)


def open_part(folder: UPath, index: int, is_compact: bool) -> TablePart:
    """A part of a tables folder. Its file is memory-mapped if it is local, and else read whole."""
    path = part_path(folder / PAIRS, index)
    file = pa.memory_map(path.path) if is_local(path) else pa.py_buffer(path.read_bytes())
    stored = pa.ipc.open_file(file).get_batch(0)
    return CompactPart(stored) if is_compact else PlainPart(stored)
