"""Symmetrisation: one set of links from the two directions' alignments (Koehn et al. 2003)."""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array, Ragged
from ..runtime.kernels import inner_kernel, kernel
from .grid import AlignmentGrid

# The bits of a cell's mark.
_FORWARD = 1  # the forward direction has this link
_REVERSE = 2  # the reverse direction has it
_KEPT = 4  # the growing alignment has it
_BOTH = _FORWARD | _REVERSE

# For each method that only selects links: the bits that a link must have.
_REQUIRED_BITS = {"forward": _FORWARD, "reverse": _REVERSE, "intersection": _BOTH}

# For each method that grows: how many of a link's two words must be unaligned in the final step.
_NO_FINAL_STEP = -1
_UNALIGNED_IN_FINAL = {"grow-diag": _NO_FINAL_STEP, "grow-diag-final": 1, "grow-diag-final-and": 2}


class _GrowingAlignment(NamedTuple):
    """One sentence pair's links while grow-diag-final adds to them. Position 0 is NULL."""

    marks: Array  # uint8 [1 + source words, 1 + target words]
    source_aligned: Array  # bool [1 + source words]: whether the word has a kept link
    target_aligned: Array  # bool [1 + target words]


def symmetrise(grid: AlignmentGrid, best_source: Array, best_target: Array, method: str) -> Ragged:
    """Combine two directions' alignments by one of SYMMETRISATIONS: [links, 2] for each pair.

    `best_source` is the source position of each of the grid's target tokens, and `best_target` the
    reverse; in both, 0 is NULL. The links that result count from 0, and come in source order.
    """
    marks = _mark_directions(grid, best_source, best_target)
    if method in _UNALIGNED_IN_FINAL:
        source_aligned = np.zeros(len(grid.source.values), bool)
        target_aligned = np.zeros(len(grid.target.values), bool)
        _grow_diag_final(grid, marks, source_aligned, target_aligned, _UNALIGNED_IN_FINAL[method])
        is_link = marks >= _KEPT
    elif method == "union":
        is_link = marks > 0
    else:
        required = _REQUIRED_BITS[method]
        is_link = (marks & required) == required
    return _links_of_cells(grid, is_link)


def _mark_directions(grid: AlignmentGrid, best_source: Array, best_target: Array) -> Array:
    """A mark for each of a grid's cells, with a bit for each direction that has its link."""
    marks = np.zeros(grid.offsets[-1], np.uint8)
    widths = grid.target.lengths

    pairs = grid.target.row_ids()  # [target tokens]
    marks[grid.offsets[pairs] + best_source * widths[pairs] + grid.target.positions()] = _FORWARD

    pairs = grid.source.row_ids()  # [source tokens]
    marks[grid.offsets[pairs] + grid.source.positions() * widths[pairs] + best_target] |= _REVERSE
    return marks


def _links_of_cells(grid: AlignmentGrid, is_link: Array) -> Ragged:
    """The links that a mask of cells selects, without those to NULL: [links, 2] for each pair."""
    cells = np.flatnonzero(is_link)
    pairs = np.searchsorted(grid.offsets, cells, side="right") - 1
    rows, columns = np.divmod(cells - grid.offsets[pairs], grid.target.lengths[pairs])
    links = np.stack([rows, columns], axis=1) - 1  # NULL becomes -1
    joins_words = links.min(axis=1) >= 0
    word_links = links[joins_words].astype(np.int32)
    return Ragged.from_row_ids(word_links, pairs[joins_words], grid.source.row_count)


@kernel
def _grow_diag_final(
    grid: AlignmentGrid,
    marks: Array,
    source_aligned: Array,  # [source tokens], all false
    target_aligned: Array,  # [target tokens], all false
    unaligned_in_final: int,
) -> None:
    """Mark as kept the links of Koehn's GROW-DIAG-FINAL, in every pair of a grid."""
    for pair in range(len(grid.offsets) - 1):
        source = source_aligned[grid.source.offsets[pair] : grid.source.offsets[pair + 1]]
        target = target_aligned[grid.target.offsets[pair] : grid.target.offsets[pair + 1]]
        pair_marks = marks[grid.offsets[pair] : grid.offsets[pair + 1]]
        alignment = _GrowingAlignment(pair_marks.reshape(len(source), len(target)), source, target)

        _intersect(alignment)
        grew = True
        while grew:
            grew = _grow_diag(alignment)
        if unaligned_in_final != _NO_FINAL_STEP:
            _final(alignment, _FORWARD, unaligned_in_final)
            _final(alignment, _REVERSE, unaligned_in_final)


@inner_kernel
def _intersect(alignment: _GrowingAlignment) -> None:
    """Keep the links that both directions have."""
    rows, columns = alignment.marks.shape
    for i in range(1, rows):
        for j in range(1, columns):
            if alignment.marks[i, j] == _BOTH:
                _keep(alignment, i, j)


@inner_kernel
def _grow_diag(alignment: _GrowingAlignment) -> bool:
    """One pass of GROW-DIAG: keep the union's links that adjoin a kept link and align a new word.

    Returns whether it added any.
    """
    rows, columns = alignment.marks.shape
    grew = False
    for i in range(1, rows):
        for j in range(1, columns):
            is_candidate = alignment.marks[i, j] != 0 and _unaligned_words(alignment, i, j) > 0
            if is_candidate and _has_kept_neighbour(alignment.marks, i, j):
                _keep(alignment, i, j)
                grew = True
    return grew


@inner_kernel
def _final(alignment: _GrowingAlignment, direction: int, min_unaligned: int) -> None:
    """FINAL: keep a direction's links of which at least `min_unaligned` words are unaligned."""
    rows, columns = alignment.marks.shape
    for i in range(1, rows):
        for j in range(1, columns):
            in_direction = alignment.marks[i, j] & direction
            if in_direction and _unaligned_words(alignment, i, j) >= min_unaligned:
                _keep(alignment, i, j)


@inner_kernel
def _has_kept_neighbour(marks: Array, i: int, j: int) -> bool:
    """Whether a kept link lies in the three by three cells around (i, j)."""
    rows, columns = marks.shape
    for row in range(i - 1, min(i + 2, rows)):
        for column in range(j - 1, min(j + 2, columns)):
            if marks[row, column] & _KEPT:
                return True
    return False


@inner_kernel
def _unaligned_words(alignment: _GrowingAlignment, i: int, j: int) -> int:
    """How many of source word i and target word j have no kept link: 0, 1 or 2."""
    return int(not alignment.source_aligned[i]) + int(not alignment.target_aligned[j])


@inner_kernel
def _keep(alignment: _GrowingAlignment, i: int, j: int) -> None:
    """Add the link between source word i and target word j to the alignment."""
    alignment.marks[i, j] |= _KEPT
    alignment.source_aligned[i] = True
    alignment.target_aligned[j] = True
