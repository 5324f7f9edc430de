"""A stored n-gram table: a subfolder of a model."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.arrays import map_array, save_array
from ...etl.runtime.files.parquet import read_batch, write_batch
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.hashes import hashes_of
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import START
from ..sequences.labels import Labels
from .lookup import look_up
from .trie import score_rows

TRIE, _HASHES, _SPELLINGS = "trie.npy", "hashes.npy", "spellings.parquet"


def save_vocabulary(folder: UPath, hashes: Array, spellings: pa.Array) -> None:
    """Both in the order of the hashes."""
    save_array(folder / _HASHES, np.int64, len(hashes), [hashes])
    write_batch(folder / _SPELLINGS, pa.record_batch({"spelling": spellings}))


def load_hashes(folder: UPath) -> Array:
    return map_array(folder / _HASHES)


class NgramTable:
    """Its files are mapped, so it opens at once, and it pickles as its path."""

    def __init__(self, folder: UPath) -> None:
        self.folder = resolved(folder)
        self.trie, self._hashes = map_array(folder / TRIE), load_hashes(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        return NgramTable, (self.folder,)

    def spellings(self) -> pa.Array:
        """From FIRST_WORD on."""
        return read_batch(self.folder / _SPELLINGS)["spelling"]

    def spelling_ids(self, labels: Labels) -> Array:
        return look_up(self._hashes, hashes_of(labels.spellings))

    def score(self, ids: Ragged, with_end: bool = True) -> Array:
        """The natural log of each row's probability, after <s>."""
        totals = np.empty(ids.row_count)
        score_rows(self.trie, ids, START, with_end, totals)
        return totals

    def estimate(self, ids: Ragged) -> Array:
        """The same with no context, and no end."""
        totals = np.empty(ids.row_count)
        score_rows(self.trie, ids, 0, False, totals)
        return totals
