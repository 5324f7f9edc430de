"""One set of links from the two directions (Koehn et al. 2003)."""

import numpy as np

from ...schemas.ragged import Array, Ragged
from ..runtime.kernels import kernel
from .cells import Grid
from .hmm import Expectation

# A cell's marks: which directions chose it, and whether it is in the result.
_FORWARD, _REVERSE, _BOTH, _KEPT = 1, 2, 3, 4
# How many of a link's two words must still be free in the final step; 3 skips the step.
_FREE_WORDS = {"grow-diag-final": 1, "grow-diag-final-and": 2, "grow-diag": 3}
_NEEDED_MARKS = {"forward": _FORWARD, "reverse": _REVERSE, "intersection": _BOTH}


def symmetrise(grid: Grid, best: Expectation, method: str) -> Ragged:
    """[links, 2] for each pair, in source order."""
    marks = np.zeros(grid.offsets[-1], np.uint8)
    widths = grid.target.lengths
    pair = grid.target.row_ids()
    marks[grid.offsets[pair] + best.best_source * widths[pair] + grid.target.positions()] = _FORWARD
    pair = grid.source.row_ids()
    rows = grid.offsets[pair] + grid.source.positions() * widths[pair]
    marks[rows + best.best_target] |= _REVERSE
    if method in _FREE_WORDS:
        linked = np.zeros(len(grid.source.values), bool), np.zeros(len(grid.target.values), bool)
        _grow_all(grid, marks, *linked, _FREE_WORDS[method])
        return _links(grid, marks >= _KEPT)
    if method == "union":
        return _links(grid, marks > 0)
    return _links(grid, marks & _NEEDED_MARKS[method] == _NEEDED_MARKS[method])


def _links(grid: Grid, chosen: Array) -> Ragged:
    cells = np.flatnonzero(chosen)
    pair = np.searchsorted(grid.offsets, cells, side="right") - 1
    links = np.stack(np.divmod(cells - grid.offsets[pair], grid.target.lengths[pair]), axis=1) - 1
    real = links.min(axis=1) >= 0
    return Ragged.from_row_ids(links[real].astype(np.int32), pair[real], grid.source.row_count)


@kernel
def _grow_all(
    grid: Grid, marks: Array, source_linked: Array, target_linked: Array, free: int
) -> None:
    for pair in range(len(grid.offsets) - 1):
        rows = source_linked[grid.source.offsets[pair] : grid.source.offsets[pair + 1]]
        columns = target_linked[grid.target.offsets[pair] : grid.target.offsets[pair + 1]]
        cells = marks[grid.offsets[pair] : grid.offsets[pair + 1]].reshape(len(rows), len(columns))
        _add(cells, rows, columns, _BOTH, 0, False)
        while _add(cells, rows, columns, 0, 1, True):
            pass
        _add(cells, rows, columns, _FORWARD, free, False)
        _add(cells, rows, columns, _REVERSE, free, False)


@kernel
def _add(cells: Array, rows: Array, columns: Array, needed: int, free: int, beside: bool) -> bool:
    """Keep links with the needed marks and free words and, if asked, a kept link beside them."""
    added = False
    for i in range(1, len(rows)):
        for j in range(1, len(columns)):
            if not 0 < cells[i, j] < _KEPT or cells[i, j] & needed != needed:
                continue
            touches = False
            for near in range(i - 1, min(i + 2, len(rows))):
                for by in range(j - 1, min(j + 2, len(columns))):
                    touches |= cells[near, by] >= _KEPT
            if 2 - rows[i] - columns[j] >= free and (touches or not beside):
                cells[i, j] |= _KEPT
                rows[i] = columns[j] = added = True
    return added
