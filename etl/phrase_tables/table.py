"""A stored phrase table: Arrow files of PHRASE_PAIRS, called parts, that load by memory map.

A pair's key, the hash of its source, chooses its part. A part is sorted by key, and a source's
likeliest translations come first.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, concat_ranges
from ..runtime.files.manifests import verify_folder
from ..runtime.files.paths import is_local, resolved
from ..runtime.hashes import hash_strings
from ..runtime.runners.shuffle import part_path
from ..text.columns import as_matrix
from .columns import DIRECT_PHRASE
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


class PhraseTable:
    """The phrase and reordering table in a tables folder, open for looking source phrases up.

    The folder's files are verified, unless `checked` is the manifest from an earlier verification.
    A remote table is read into memory.
    """

    def __init__(self, folder: UPath, checked: Manifest | None = None) -> None:
        self.folder = resolved(folder)
        self.manifest = checked or verify_folder(folder, "tables")
        part_count = self.manifest.counts["parts"]
        self.parts = [_open_part(part_path(folder / PAIRS, index)) for index in range(part_count)]
        self._keys_by_part = [part["key"].to_numpy() for part in self.parts]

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
            starts = np.searchsorted(self._keys_by_part[index], keys[sources_in_part], "left")
            ends = np.searchsorted(self._keys_by_part[index], keys[sources_in_part], "right")
            pair_counts = np.clip(ends - starts, 0, most)
            pairs.append(part.take(concat_ranges(starts, pair_counts)))
            source_of_pair.append(np.repeat(sources_in_part, pair_counts))
        return pa.concat_batches(pairs), np.concatenate(source_of_pair)


def _open_part(path: UPath) -> pa.RecordBatch:
    """The pairs in a part's file: memory-mapped if it is local, and otherwise read whole."""
    file = pa.memory_map(path.path) if is_local(path) else pa.py_buffer(path.read_bytes())
    return pa.ipc.open_file(file).get_batch(0)
