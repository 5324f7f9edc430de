"""A value for each source-target pair of tokens in a batch, moved to and from a lexicon.

Looking each pair up would miss the cache every time. Instead the source tokens are visited word
by word, with that word's row of the lexicon spread over a dense array of target words.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import EMPTY
from ..runtime.kernels import kernel
from ..text.vocabulary import cap_ids
from .lexicon import ONE, SOURCE_SHIFT, Lexicon

_CELLS_AT_ONCE = 1 << 24


class Grid(NamedTuple):
    """Each sentence pair as a matrix [1 + source, 1 + target], the NULL word first."""

    source: Ragged
    target: Ragged
    offsets: Array  # [pairs + 1]: where each matrix starts among the cells


class _Visits(NamedTuple):
    """The source tokens, grouped by word."""

    words: Array  # [distinct words], ascending
    offsets: Array  # [distinct words + 1]
    cell: Array  # [tokens]: where the token's row of cells starts
    start: Array  # [tokens]: where its sentence lies in `target`
    end: Array
    target: Array  # uint32 ids


def grids(source: Ragged, target: Ragged) -> Iterator[Grid]:
    """The pairs in order, in groups whose cells take little memory."""
    group = np.cumsum((source.lengths + 1) * (target.lengths + 1)) // _CELLS_AT_ONCE
    for rows in np.split(np.arange(source.row_count), np.flatnonzero(np.diff(group)) + 1):
        left, right = _with_null(source.take(rows)), _with_null(target.take(rows))
        yield Grid(left, right, offsets_of(left.lengths * right.lengths))


class Cells:
    """The cells of a grid, for a lexicon with these numbers of ids."""

    def __init__(self, grid: Grid, source_ids: int, target_ids: int) -> None:
        self.values = np.ones(grid.offsets[-1], np.float32)
        self._target_ids = target_ids
        source, target = cap_ids(grid.source.values, source_ids), grid.target
        order = np.argsort(source, kind="stable")
        pair = grid.source.row_ids()[order]
        words, counts = np.unique(source, return_counts=True)
        self._visits = _Visits(
            words.astype(np.int64),
            offsets_of(counts),
            grid.offsets[pair] + (order - grid.source.offsets[pair]) * target.lengths[pair],
            target.offsets[pair],
            target.offsets[pair + 1],
            cap_ids(target.values, target_ids).astype(np.uint32),
        )

    def fill(self, lexicon: Lexicon) -> None:
        """Set each cell to its words' weight, or to 0."""
        _gather(self._visits, lexicon, np.zeros(self._target_ids, np.float32), self.values)

    def counts(self) -> pa.RecordBatch:
        """The cells summed by pair of words, as KEYED_COUNTS in key order."""
        keys, counts = np.empty((2, len(self.values)), np.int64)
        totals = np.zeros(self._target_ids, np.int64)
        seen = np.zeros(self._target_ids // 64 + 1, np.uint64)
        size = _scatter(self._visits, self.values, totals, seen, keys, counts)
        return pa.record_batch([keys[:size].copy(), counts[:size].copy()], KEYED_COUNTS)


def _with_null(sentences: Ragged) -> Ragged:
    values = np.insert(sentences.values, sentences.offsets[:-1], EMPTY)
    return Ragged(values, offsets_of(sentences.lengths + 1))


@kernel
def _gather(visits: _Visits, lexicon: Lexicon, dense: Array, values: Array) -> None:
    for index, word in enumerate(visits.words):
        first, last = lexicon.offsets[word], lexicon.offsets[word + 1]
        for entry in range(first, last):
            dense[lexicon.targets[entry]] = lexicon.weights[entry]
        for token in range(visits.offsets[index], visits.offsets[index + 1]):
            target = visits.target[visits.start[token] : visits.end[token]]
            row = values[visits.cell[token] :]
            for j in range(len(target)):
                row[j] = dense[target[j]]
        for entry in range(first, last):
            dense[lexicon.targets[entry]] = 0


@kernel
def _scatter(
    visits: _Visits, values: Array, totals: Array, seen: Array, keys: Array, counts: Array
) -> int:
    """`seen` has a bit for each target word, which gives a row's keys in order without a sort."""
    size, one = 0, np.uint64(1)
    for index, word in enumerate(visits.words):
        for token in range(visits.offsets[index], visits.offsets[index + 1]):
            target = visits.target[visits.start[token] : visits.end[token]]
            row = values[visits.cell[token] :]
            for j in range(len(target)):
                count = np.int64(row[j] * ONE)
                totals[target[j]] += count
                seen[target[j] >> 6] |= np.uint64(count > 0) << np.uint64(target[j] & 63)
        for block in range(len(seen)):
            while seen[block]:
                bit: int = trailing_zeros(seen[block])  # type: ignore[call-arg]
                other = block * 64 + np.int64(bit)
                keys[size], counts[size] = word << SOURCE_SHIFT | other, totals[other]
                totals[other] = 0
                seen[block] &= seen[block] - one
                size += 1
    return size
