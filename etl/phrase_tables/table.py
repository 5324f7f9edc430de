"""A stored phrase table: Arrow files that load by memory map.

A pair's key, the hash of its source, chooses its file. A file is sorted by key, and a source's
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
from ..runtime.hashes import hashes_of
from ..runtime.runners.shuffle import part_path
from ..text.columns import as_matrix

PAIRS = "pairs"  # the subfolder


def part_of(keys: Array, parts: int) -> Array:
    return keys % parts


def in_order(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """By key, falling p(e|f), and falling product of the other scores. Hashes break ties."""
    scores = as_matrix(pairs["scores"])
    ranks = hashes_of(pairs["target"]), -scores.prod(axis=1, dtype=float), -scores[:, 2]
    columns = pa.record_batch([pairs["key"], *ranks[::-1]], names=[*"abcd"])
    return pairs.take(pc.sort_indices(columns, [(name, "ascending") for name in "abcd"]))


class PhraseTable:
    """It pickles as its path, and is not checked again. A remote table is read into memory."""

    def __init__(self, folder: UPath, checked: Manifest | None = None) -> None:
        self.folder, self.manifest = resolved(folder), checked or verify_folder(folder, "tables")
        count = self.manifest.counts["parts"]
        self.parts = [_map(part_path(folder / PAIRS, index)) for index in range(count)]
        self._keys = [part["key"].to_numpy() for part in self.parts]

    def __reduce__(self) -> tuple[Any, ...]:
        return PhraseTable, (self.folder, self.manifest)

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The first `most` pairs of each source phrase, and the index of each pair's source."""
        keys = hashes_of(sources)
        homes, found, owners = part_of(keys, len(self.parts)), [], []
        for index, (part, known) in enumerate(zip(self.parts, self._keys, strict=True)):
            asked = np.flatnonzero(homes == index)
            start, end = (np.searchsorted(known, keys[asked], side) for side in ("left", "right"))
            sizes = np.clip(end - start, 0, most)
            found.append(part.take(concat_ranges(start, sizes)))
            owners.append(np.repeat(asked, sizes))
        return pa.concat_batches(found), np.concatenate(owners)


def _map(path: UPath) -> pa.RecordBatch:
    source = pa.memory_map(path.path) if is_local(path) else pa.py_buffer(path.read_bytes())
    return pa.ipc.open_file(source).get_batch(0)
