"""The values in an alignment grid's cells: read from a lexicon, and summed back into counts.

Looking each pair of words up would miss the cache every time. Instead the source tokens are
visited word by word, with that word's row of the lexicon spread over a dense array of target words.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array, offsets_of
from ..runtime.kernels import inner_kernel, kernel
from ..text.vocabulary import cap_ids
from .grid import AlignmentGrid
from .lexicon import COUNT_SCALE, SOURCE_SHIFT, Lexicon

_BLOCK_BITS = 64  # a set of target words is a bitmap in blocks of uint64


class _TokensByWord(NamedTuple):
    """A grid's source tokens, grouped by word. Each token has one row of its pair's matrix."""

    words: Array  # [distinct source words], ascending
    offsets: Array  # [distinct source words + 1]: where each word's tokens start
    row_start: Array  # [source tokens]: where the token's row starts among the cells
    target_start: Array  # [source tokens]: where its pair's target sentence lies in `target_words`
    target_end: Array
    target_words: Array  # uint32 [target tokens]


class _RowCounts(NamedTuple):
    """The counts of one source word with every target word, while they are being summed."""

    totals: Array  # int64 [target ids]
    nonzero: Array  # uint64: a bit for each target word, which lists them in order without a sort


class GridCells:
    """A float32 value for each cell of a grid, at first 1.

    `source_ids` and `target_ids` are the numbers of ids in the lexicon that the cells are read from
    or summed for. A higher id in the grid counts as the unknown word.
    """

    def __init__(self, grid: AlignmentGrid, source_ids: int, target_ids: int) -> None:
        self.values = np.ones(grid.offsets[-1], np.float32)
        self._target_ids = target_ids
        self._tokens = _group_by_word(grid, source_ids, target_ids)

    def fill(self, lexicon: Lexicon) -> None:
        """Set each cell to the lexicon's weight for its two words, or to 0 if it has none."""
        dense_row = np.zeros(self._target_ids, np.float32)
        _look_up_weights(self._tokens, lexicon, dense_row, self.values)

    def counts(self) -> pa.RecordBatch:
        """The cells summed by pair of words and multiplied by COUNT_SCALE: sorted KEYED_COUNTS."""
        keys, counts = np.empty((2, len(self.values)), np.int64)
        row_counts = _RowCounts(
            totals=np.zeros(self._target_ids, np.int64),
            nonzero=np.zeros(self._target_ids // _BLOCK_BITS + 1, np.uint64),
        )
        size = _sum_by_word_pair(self._tokens, self.values, row_counts, keys, counts)
        return pa.record_batch([keys[:size].copy(), counts[:size].copy()], KEYED_COUNTS)


def _group_by_word(grid: AlignmentGrid, source_ids: int, target_ids: int) -> _TokensByWord:
    """Group a grid's source tokens by word. Ids beyond these numbers become the unknown word's."""
    source_words = cap_ids(grid.source.values, source_ids)
    distinct_words, token_counts = np.unique(source_words, return_counts=True)
    tokens = np.argsort(source_words, kind="stable")
    pairs = grid.source.row_ids()[tokens]
    positions = tokens - grid.source.offsets[pairs]
    return _TokensByWord(
        words=distinct_words.astype(np.int64),
        offsets=offsets_of(token_counts),
        row_start=grid.offsets[pairs] + positions * grid.target.lengths[pairs],
        target_start=grid.target.offsets[pairs],
        target_end=grid.target.offsets[pairs + 1],
        target_words=cap_ids(grid.target.values, target_ids).astype(np.uint32),
    )


@kernel
def _look_up_weights(
    tokens: _TokensByWord, lexicon: Lexicon, dense_row: Array, cells: Array
) -> None:
    """Write each cell's weight in the lexicon. `dense_row` is [target ids] of zeros to work in."""
    for index, word in enumerate(tokens.words):
        first_entry = lexicon.offsets[word]
        end_entry = lexicon.offsets[word + 1]
        for entry in range(first_entry, end_entry):
            dense_row[lexicon.targets[entry]] = lexicon.weights[entry]

        for token in range(tokens.offsets[index], tokens.offsets[index + 1]):
            target = tokens.target_words[tokens.target_start[token] : tokens.target_end[token]]
            row = cells[tokens.row_start[token] :]
            for j in range(len(target)):
                row[j] = dense_row[target[j]]

        for entry in range(first_entry, end_entry):
            dense_row[lexicon.targets[entry]] = 0


@kernel
def _sum_by_word_pair(
    tokens: _TokensByWord, cells: Array, row_counts: _RowCounts, keys: Array, counts: Array
) -> int:
    """Write each word pair's key and the sum of its cells, in key order. Returns how many."""
    size = 0
    for index, word in enumerate(tokens.words):
        for token in range(tokens.offsets[index], tokens.offsets[index + 1]):
            target = tokens.target_words[tokens.target_start[token] : tokens.target_end[token]]
            _add_row(row_counts, target, cells[tokens.row_start[token] :])
        size = _flush_row_counts(row_counts, word, keys, counts, size)
    return size


@inner_kernel
def _add_row(row_counts: _RowCounts, target: Array, row: Array) -> None:
    """Add a source token's row of cells to the counts of the target sentence's words."""
    for j in range(len(target)):
        word = target[j]
        count = np.int64(row[j] * COUNT_SCALE)
        row_counts.totals[word] += count
        bit = np.uint64(count > 0) << np.uint64(word % _BLOCK_BITS)
        row_counts.nonzero[word // _BLOCK_BITS] |= bit


@inner_kernel
def _flush_row_counts(
    row_counts: _RowCounts, source_word: int, keys: Array, counts: Array, size: int
) -> int:
    """Move a source word's counts to `keys` and `counts`, from `size` on. Returns the new size."""
    totals, nonzero = row_counts
    for block in range(len(nonzero)):
        while nonzero[block]:
            lowest_bit: int = trailing_zeros(nonzero[block])  # type: ignore[call-arg]
            target_word = block * _BLOCK_BITS + np.int64(lowest_bit)
            keys[size] = (source_word << SOURCE_SHIFT) | target_word
            counts[size] = totals[target_word]
            size += 1
            totals[target_word] = 0
            nonzero[block] &= nonzero[block] - np.uint64(1)  # clears the lowest bit
    return size
