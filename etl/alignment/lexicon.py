"""A sparse table with a weight for pairs of a source and a target word."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import LEXICON
from ...schemas.ragged import Array, Ragged
from ..runtime.files.parquet import read_batch, write_batch

# Expected counts are summed as multiples of 1 / ONE, so that their order cannot matter.
ONE = 1 << 24
SOURCE_SHIFT = 32  # a count's key is source << SOURCE_SHIFT | target


class Lexicon(NamedTuple):
    offsets: Array  # [source ids + 1]: each source word's entries
    targets: Array  # int32, ascending for each source word
    weights: Array  # float32
    target_ids: int

    @classmethod
    def from_counts(cls, counts: pa.Table, source_ids: int, target_ids: int) -> Lexicon:
        """From KEYED_COUNTS in key order."""
        keys = counts["key"].to_numpy()
        offsets = np.searchsorted(keys, np.arange(source_ids + 1) << SOURCE_SHIFT)
        weights = counts["count"].to_numpy().astype(np.float32)
        weights /= ONE
        return cls(offsets, keys.astype(np.int32), weights, target_ids)

    @classmethod
    def load(cls, path: UPath, source_ids: int, target_ids: int) -> Lexicon:
        sources, targets, weights = (np.array(column) for column in read_batch(path).columns)
        offsets = np.searchsorted(sources, np.arange(source_ids + 1))
        return cls(offsets, targets, weights, target_ids)

    def save(self, path: UPath) -> None:
        sources = self.spread(np.arange(self.source_ids, dtype=np.int32))
        write_batch(path, pa.record_batch([sources, self.targets, self.weights], LEXICON))

    @property
    def source_ids(self) -> int:
        return len(self.offsets) - 1

    def spread(self, by_source: Array) -> Array:
        """For each entry, its source word's value."""
        return np.repeat(by_source, np.diff(self.offsets))

    def source_totals(self) -> Array:
        totals, used = np.zeros(self.source_ids, np.float32), np.diff(self.offsets) > 0
        totals[used] = np.add.reduceat(self.weights, self.offsets[:-1][used])
        return totals

    def target_totals(self) -> Array:
        return np.bincount(self.targets, self.weights, self.target_ids).astype(np.float32)

    def filter(self, entries: Array) -> Lexicon:
        targets, offsets = Ragged(self.targets, self.offsets).filter(entries)
        return Lexicon(offsets, targets, self.weights[entries], self.target_ids)
