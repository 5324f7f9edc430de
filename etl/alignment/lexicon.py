"""A sparse table of source and target words, and the keyed counts that it is estimated from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import LEXICON
from ...schemas.ragged import Array, offsets_of
from ..runtime.files.parquet import read_batch, write_batch
from ..runtime.kernels import kernel

# Expected counts are multiplied by this and summed as integers, so that their order cannot matter.
COUNT_SCALE = 1 << 24
# The key of a word pair has the source id above this many bits, and the target id in them.
SOURCE_SHIFT = 32


def word_pair_keys(source_ids: Array, target_ids: Array) -> Array:
    """One int64 key for each pair of word ids. Keys sort by source word, then by target word."""
    return (source_ids.astype(np.int64, copy=False) << SOURCE_SHIFT) | target_ids


class Lexicon(NamedTuple):
    """A weight, either a count or a probability, for some pairs of a source and a target word.

    It is a sparse matrix in compressed rows: source word `f` has the entries from `offsets[f]` to
    `offsets[f + 1]`.
    """

    offsets: Array  # [source ids + 1]
    targets: Array  # int32 [entries]: the target word, ascending for each source word
    weights: Array  # float32 [entries]
    target_ids: int  # the number of target ids

    @classmethod
    def from_counts(cls, counts: pa.Table, source_ids: int, target_ids: int) -> Lexicon:
        """The lexicon of KEYED_COUNTS that are in key order and multiplied by COUNT_SCALE."""
        keys = counts["key"].to_numpy()
        first_keys = np.arange(source_ids + 1) << SOURCE_SHIFT
        offsets = np.searchsorted(keys, first_keys)
        targets = keys.astype(np.int32)  # the cast drops the source id
        weights = counts["count"].to_numpy().astype(np.float32)
        weights /= COUNT_SCALE
        return cls(offsets, targets, weights, target_ids)

    @classmethod
    def from_entries(
        cls, batches: Iterable[pa.RecordBatch], source_ids: int, target_ids: int
    ) -> Lexicon:
        """The lexicon of batches of LEXICON, which are in order of source and then of target."""
        row_lengths = np.zeros(source_ids, np.int64)
        targets = np.empty(0, np.int32)
        weights = np.empty(0, np.float32)
        for batch in batches:
            np.add.at(row_lengths, batch["source"].to_numpy(), 1)
            _extend(targets, batch["target"].to_numpy())
            _extend(weights, batch["weight"].to_numpy())
            del batch  # before the next is made
        return cls(offsets_of(row_lengths), targets, weights, target_ids)

    @classmethod
    def load(cls, path: UPath, source_ids: int, target_ids: int) -> Lexicon:
        """Read a file that `save` wrote, given the number of ids on each side."""
        entries = read_batch(path)
        offsets = np.searchsorted(np.array(entries["source"]), np.arange(source_ids + 1))
        return cls(offsets, np.array(entries["target"]), np.array(entries["weight"]), target_ids)

    def save(self, path: UPath) -> None:
        """Write a Parquet file with a row for each entry."""
        write_batch(path, self.entries())

    def entries(self) -> pa.RecordBatch:
        """The entries as LEXICON."""
        sources = self.repeat_by_source(np.arange(self.source_ids, dtype=np.int32))
        return pa.record_batch([sources, self.targets, self.weights], LEXICON)

    @property
    def source_ids(self) -> int:
        """The number of source ids."""
        return len(self.offsets) - 1

    def repeat_by_source(self, by_source: Array) -> Array:
        """Repeat each source word's value for all its entries: [source ids] to [entries]."""
        return np.repeat(by_source, np.diff(self.offsets))

    def source_totals(self) -> Array:
        """The sum of each source word's weights, as float32 [source ids]."""
        totals = np.zeros(self.source_ids, np.float32)
        has_entries = np.diff(self.offsets) > 0
        totals[has_entries] = np.add.reduceat(self.weights, self.offsets[:-1][has_entries])
        return totals

    def target_totals(self) -> Array:
        """The sum of each target word's weights, as float32 [target ids]."""
        totals = np.zeros(self.target_ids, np.float64)
        _add_by_target(self, totals)
        return totals.astype(np.float32)

    def filter(self, entries: Array) -> Lexicon:
        """The lexicon with only the entries where the mask is true."""
        kept = np.flatnonzero(entries)
        offsets = np.searchsorted(kept, self.offsets)
        return Lexicon(offsets, self.targets[kept], self.weights[kept], self.target_ids)


def _extend(array: Array, values: Array) -> None:
    """Append values to an array that has no views. In place, a large one is never held twice."""
    length = len(array)
    array.resize(length + len(values), refcheck=False)
    array[length:] = values


@kernel
def _add_by_target(lexicon: Lexicon, totals: Array) -> None:
    """Add each weight to its target word's total. `np.bincount` would first widen both arrays."""
    for entry in range(len(lexicon.targets)):
        totals[lexicon.targets[entry]] += lexicon.weights[entry]
