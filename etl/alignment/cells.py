"""The values in an alignment grid's cells: read from a lexicon, and summed back into counts.

Looking each pair of words up would miss the cache every time. Instead the source tokens are
visited word by word, with that word's row of the lexicon spread over a dense array of target words.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.arrow import KEYED_COUNTS
from ...schemas.ragged import Array
from ..runtime.kernels import inner_kernel, kernel
from ..runtime.prefetching import prefetch
from ..text.vocabulary import cap_ids
from .grid import AlignmentGrid
from .lexicon import COUNT_SCALE, SOURCE_SHIFT, Lexicon, word_pair_keys
from .row_counts import RowCounts, add_count, flush_counts

_LEAST_COUNT = np.float32(1 / COUNT_SCALE)  # anything less would count as 0
_TOKENS_AHEAD = 6  # a token's cells are asked for so long before they are used
_ITEMS_IN_A_LINE = 16  # of the processor's cache, which holds 64 bytes


class _TokensByWord(NamedTuple):
    """A grid's source tokens, grouped by word. Each token has one row of its pair's matrix."""

    words: Array  # [distinct source words], ascending
    offsets: Array  # [distinct source words + 1]: where each word's tokens start
    row_start: Array  # [source tokens]: where the token's row starts among the cells
    target_start: Array  # [source tokens]: where its pair's target sentence lies in `target_words`
    target_end: Array
    target_words: Array  # uint32 [target tokens]


class GridCells:
    """A float32 value for each cell of a grid, at first 1.

    `source_ids` and `target_ids` are the numbers of ids in the lexicon that the cells are read from
    or summed for. A higher id in the grid counts as the unknown word.
    """

    def __init__(self, grid: AlignmentGrid, source_ids: int, target_ids: int) -> None:
        self.values = np.ones(grid.offsets[-1], np.float32)
        self._pair_offsets = grid.offsets
        self._target_ids = target_ids
        self._tokens = _group_by_word(grid, source_ids, target_ids)

    def fill(self, lexicon: Lexicon) -> None:
        """Set each cell to the lexicon's weight for its two words, or to 0 if it has none."""
        dense_row = np.zeros(self._target_ids, np.float32)
        _look_up_weights(self._tokens, lexicon, dense_row, self.values)

    def drop_below(self, share_of_uniform: float) -> None:
        """Zero each cell with less than this share of 1 / the number of cells in its pair."""
        _drop_below(self._pair_offsets, share_of_uniform, self.values)

    def counts(self) -> pa.RecordBatch:
        """The cells summed by pair of words and multiplied by COUNT_SCALE: sorted KEYED_COUNTS."""
        kept_cells = np.count_nonzero(self.values >= _LEAST_COUNT)
        keys, counts = np.empty((2, kept_cells), np.int64)
        row = RowCounts.allocate(self._target_ids)
        longest = (self._tokens.target_end - self._tokens.target_start).max(initial=0)
        kept = np.empty(longest, np.uint32)
        size = _sum_by_word_pair(self._tokens, self.values, row, kept, keys, counts)
        return pa.record_batch([keys[:size].copy(), counts[:size].copy()], KEYED_COUNTS)


def _group_by_word(grid: AlignmentGrid, source_ids: int, target_ids: int) -> _TokensByWord:
    """Group a grid's source tokens by word. Ids beyond these numbers become the unknown word's."""
    source_words = cap_ids(grid.source.values, source_ids)
    keys = np.sort(word_pair_keys(source_words, np.arange(len(source_words))))  # beats `argsort`
    tokens = keys.astype(np.int32)  # the cast drops the word
    words = keys >> SOURCE_SHIFT
    first_tokens = np.flatnonzero(np.diff(words, prepend=-1))
    pairs = grid.source.row_ids()[tokens]
    positions = tokens - grid.source.offsets[pairs]
    return _TokensByWord(
        words=words[first_tokens],
        offsets=np.append(first_tokens, len(tokens)),
        row_start=grid.offsets[pairs] + positions * grid.target.lengths[pairs],
        target_start=grid.target.offsets[pairs],
        target_end=grid.target.offsets[pairs + 1],
        target_words=cap_ids(grid.target.values, target_ids).astype(np.uint32),
    )


@inner_kernel
def _prefetch_ahead(tokens: _TokensByWord, cells: Array, token: int) -> None:
    """Start to load a later token's cells and target words: the tokens of a word lie far apart."""
    later = min(token + _TOKENS_AHEAD, len(tokens.row_start) - 1)
    for item in (0, _ITEMS_IN_A_LINE, 2 * _ITEMS_IN_A_LINE):
        prefetch(cells, tokens.row_start[later] + item)
        prefetch(tokens.target_words, tokens.target_start[later] + item)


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
            _prefetch_ahead(tokens, cells, token)
            target = tokens.target_words[tokens.target_start[token] : tokens.target_end[token]]
            row = cells[tokens.row_start[token] :]
            for j in range(len(target)):
                row[j] = dense_row[target[j]]

        for entry in range(first_entry, end_entry):
            dense_row[lexicon.targets[entry]] = 0


@kernel
def _drop_below(pair_offsets: Array, share_of_uniform: float, cells: Array) -> None:
    """Zero the small cells of each pair, whose cells start at `pair_offsets`."""
    for pair in range(len(pair_offsets) - 1):
        pair_cells = cells[pair_offsets[pair] : pair_offsets[pair + 1]]
        least = np.float32(share_of_uniform / len(pair_cells))
        for cell in range(len(pair_cells)):
            pair_cells[cell] = pair_cells[cell] if pair_cells[cell] >= least else np.float32(0)


@kernel
def _sum_by_word_pair(
    tokens: _TokensByWord, cells: Array, row: RowCounts, kept: Array, keys: Array, counts: Array
) -> int:
    """Write each word pair's key and the sum of its cells, in key order. Returns how many.

    `kept` is room for the target positions of one token's cells that count.
    """
    size = 0
    for index, word in enumerate(tokens.words):
        for token in range(tokens.offsets[index], tokens.offsets[index + 1]):
            _prefetch_ahead(tokens, cells, token)
            target = tokens.target_words[tokens.target_start[token] : tokens.target_end[token]]
            row_cells = cells[tokens.row_start[token] :]
            kept_count = 0
            for j in range(len(target)):  # without a branch, which could not be predicted
                kept[kept_count] = j
                kept_count += row_cells[j] >= _LEAST_COUNT
            for j in kept[:kept_count]:
                add_count(row, target[j], np.int64(row_cells[j] * COUNT_SCALE))
        size += flush_counts(row, word, keys[size:], counts[size:])
    return size
