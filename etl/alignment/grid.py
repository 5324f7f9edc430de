"""The layout that the alignment kernels share: a matrix of cells for each sentence pair."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.symbols import EMPTY

_CELLS_IN_A_GRID = 1 << 20  # 4 MiB of float32, which stay in the cache from one kernel to the next


class AlignmentGrid(NamedTuple):
    """The alignment matrices of some sentence pairs, laid end to end as one array of cells.

    A pair's matrix is [1 + source words, 1 + target words]. Cell (i, j) stands for the link
    between source position i and target position j, and position 0 is the NULL word.
    """

    source: Ragged  # word ids, with NULL first in each sentence
    target: Ragged
    offsets: Array  # [pairs + 1]: where each pair's matrix starts among the cells


def alignment_grids(source: Ragged, target: Ragged) -> Iterator[AlignmentGrid]:
    """Cut sentence pairs of word ids, in order, into grids whose cells take little memory."""
    cell_counts = (source.lengths + 1) * (target.lengths + 1)
    grid_of_pair = np.cumsum(cell_counts) // _CELLS_IN_A_GRID
    boundaries = np.flatnonzero(np.diff(grid_of_pair)) + 1
    for pairs in np.split(np.arange(source.row_count), boundaries):
        yield AlignmentGrid(
            source=_with_null(source.take(pairs)),
            target=_with_null(target.take(pairs)),
            offsets=offsets_of(cell_counts[pairs]),
        )


def _with_null(sentences: Ragged) -> Ragged:
    """The sentences with the NULL word put before each."""
    words = np.insert(sentences.values, sentences.offsets[:-1], EMPTY)
    return Ragged(words, offsets_of(sentences.lengths + 1))
