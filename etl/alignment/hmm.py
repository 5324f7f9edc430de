"""Two alignment HMMs (Vogel et al. 1996), one for each direction, made to agree.

As in Liang et al. 2006, a link's expected count is the product of its two posteriors. Both
directions therefore share one table of counts, and divide it by its row or its column totals.
"""

from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array
from ...schemas.symbols import UNKNOWN
from ..runtime.kernels import vector_kernel
from .cells import Grid
from .lexicon import ONE

STAY = MAX_TOKENS + 1  # the index of a jump of no distance
JUMPS = 2 * STAY + 1

_NULL_SHARE = 0.2  # of the transitions
_TWIN_COUNT = 1.0  # added for a word that is spelt the same on both sides
_LEAST_COUNT = 1e-4  # added for every pair of words
_UNSEEN_TOTAL = 1.0  # added to every word's total


class Model(NamedTuple):
    source_totals: Array  # float32 [ids]
    target_totals: Array
    jumps: Array  # float32 [2, JUMPS], forward then reverse; [2, 0] makes both models IBM-1


class Expectation(NamedTuple):
    best_source: Array  # for each token of the grid's target, its likeliest row; 0 is NULL
    best_target: Array
    jump_counts: Array  # int64 [2, JUMPS], in units of 1 / ONE


class _Scratch(NamedTuple):
    forward: Array  # the cells of one pair
    reverse: Array
    reached: Array  # the same again, for the forward pass
    rows: Array  # [5, longest sentence]
    jumps: Array  # [JUMPS]


def expect(grid: Grid, values: Array, model: Model) -> Expectation:
    """Turn the cells' counts into the product of the two directions' posteriors, in place."""
    cells = np.diff(grid.offsets).max(initial=0)
    scratch = _Scratch(
        np.empty(cells, np.float32),
        np.empty(cells, np.float32),
        np.empty(cells, np.float32),
        np.empty((5, STAY + 1), np.float32),
        np.zeros(JUMPS, np.float32),
    )
    result = Expectation(
        np.zeros(len(grid.target.values), np.int32),
        np.zeros(len(grid.source.values), np.int32),
        np.zeros((2, JUMPS), np.int64),
    )
    _expect(grid, values, model, scratch, result)
    return result


@vector_kernel
def _expect(grid: Grid, values: Array, model: Model, scratch: _Scratch, out: Expectation) -> None:
    for pair in range(len(grid.offsets) - 1):
        left = slice(grid.source.offsets[pair], grid.source.offsets[pair + 1])
        right = slice(grid.target.offsets[pair], grid.target.offsets[pair + 1])
        source, target = grid.source.values[left], grid.target.values[right]
        rows, columns = len(source), len(target)
        cells = values[grid.offsets[pair] : grid.offsets[pair + 1]].reshape(rows, columns)
        forward = scratch.forward[: cells.size].reshape(columns, rows)
        reverse = scratch.reverse[: cells.size].reshape(rows, columns)

        _emissions(source, target, cells, model, scratch.rows[0], forward, reverse)
        for direction, posteriors in enumerate((forward, reverse)):
            if model.jumps.size:
                _forward_backward(posteriors, model.jumps[direction], scratch)
                _collect_jumps(scratch.jumps, posteriors.shape[1], out.jump_counts[direction])
            _normalise(posteriors, out.best_target[left] if direction else out.best_source[right])

        for i in range(1, rows):
            cells[i, 0] = reverse[i, 0]
            for j in range(1, columns):
                cells[i, j] = forward[j, i] * reverse[i, j]
        cells[0, 0] = 0
        for j in range(1, columns):
            cells[0, j] = forward[j, 0]


@vector_kernel
def _emissions(
    source: Array,
    target: Array,
    counts: Array,
    model: Model,
    scale: Array,
    forward: Array,
    reverse: Array,
) -> None:
    """t(target | source) and t(source | target), each as [emitted word, emitting word]."""
    ids = len(model.source_totals)
    for j, word in enumerate(target):
        scale[j] = 1 / (model.target_totals[word if word < ids else UNKNOWN] + _UNSEEN_TOTAL)
    for i, word in enumerate(source):
        own = np.float32(1 / (model.source_totals[word if word < ids else UNKNOWN] + _UNSEEN_TOTAL))
        for j in range(len(target)):
            prior = np.float32(_TWIN_COUNT if word == target[j] else _LEAST_COUNT)
            reverse[i, j] = (counts[i, j] + prior) * scale[j]
            forward[j, i] = (counts[i, j] + prior) * own


@vector_kernel
def _forward_backward(table: Array, jumps: Array, scratch: _Scratch) -> None:
    """Turn emissions [1 + steps, 1 + positions] into posteriors, and add up the expected jumps.

    Position 0 is where the first jump starts. A step that NULL emits keeps its position.
    """
    steps, size = table.shape
    at = scratch.reached[: table.size].reshape(steps, size)  # P(position after each step)
    leave, arrive, later = scratch.rows[0], scratch.rows[1], scratch.rows[2]
    scales, null_share = scratch.rows[3], np.float32(_NULL_SHARE)
    for i in range(size):
        leave[i] = (1 - null_share) / _total(jumps[STAY + 1 - i : STAY + size - i], 1e-30)
        at[0, i] = i == 0

    for step in range(1, steps):
        for i in range(size):
            arrive[i] = 0
        for i in range(size):
            weight, reach = at[step - 1, i] * leave[i], jumps[STAY - i :]
            for k in range(size):
                arrive[k] += weight * reach[k]
        arrive[0], null = 0, table[step, 0] * null_share
        for i in range(size):
            at[step, i] = arrive[i] * table[step, i] + at[step - 1, i] * null
        scales[step] = 1 / _total(at[step], 0.0)
        for i in range(size):
            at[step, i] *= scales[step]

    for i in range(size):  # the last jump is to just past the end
        later[i] = jumps[STAY + size - i] * leave[i]
    scale = 1 / _dot(later[:size], at[steps - 1])
    for i in range(size):
        later[i] *= scale

    for step in range(steps - 1, 0, -1):
        null = table[step, 0] * null_share * scales[step]
        null_posterior = null * _dot(later[:size], at[step - 1])
        for i in range(size):
            arrive[i] = table[step, i] * later[i] * scales[step]
            table[step, i] = max(at[step, i] - at[step - 1, i] * null, 0) * later[i]
        arrive[0], table[step, 0] = 0, null_posterior
        for i in range(size):
            weight, total = at[step - 1, i] * leave[i], np.float32(0)
            reach, counts = jumps[STAY - i :], scratch.jumps[STAY - i :]
            for k in range(size):
                flow = reach[k] * arrive[k]
                counts[k] += weight * flow
                total += flow
            later[i] = total * leave[i] + later[i] * null


@vector_kernel
def _collect_jumps(expected: Array, size: int, counts: Array) -> None:
    for jump in range(STAY - size + 1, STAY + size):
        counts[jump] += np.int64(expected[jump] * ONE)
        expected[jump] = 0


@vector_kernel
def _normalise(table: Array, best: Array) -> None:
    """Make each row but NULL's sum to 1, and note where its largest entry is."""
    for step in range(1, len(table)):
        row, top = table[step], 0
        scale = np.float32(1 / _total(row, 0.0))
        for i in range(len(row)):
            row[i] *= scale
        for i in range(len(row)):
            top = i if row[i] > row[top] else top
        best[step] = top


@vector_kernel
def _total(values: Array, start: float) -> np.float32:
    total = np.float32(start)
    for at in range(len(values)):
        total += values[at]
    return total


@vector_kernel
def _dot(one: Array, other: Array) -> np.float32:
    total = np.float32(0)
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
