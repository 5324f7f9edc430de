"""The E-step of two alignment HMMs (Vogel et al. 1996), one for each direction, made to agree.

In the forward direction the source emits the target, and in the reverse the target emits the
source. As in Liang et al. 2006, a link's expected count is the product of its two posteriors. Both
directions therefore share one table of counts, and divide it by its row or its column totals.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from ...schemas.symbols import UNKNOWN
from ..runtime.aligned_arrays import aligned_zeros
from ..runtime.kernels import inner_kernel, vector_kernel
from .forward_backward import (
    JUMP_DISTANCES,
    MAX_POSITIONS,
    JumpWeights,
    Trellis,
    add_jumps,
    forward_backward,
)
from .grid import AlignmentGrid
from .lanes import LANES, broadcast, load, padded_width, store, sum_of_lanes

FORWARD = 0
REVERSE = 1
DIRECTIONS = 2

# The smoothing of t(word | word), which lets words that were never seen together be linked.
_SAME_WORD_PRIOR = 1.0  # added to the count of a word that is spelt the same on both sides
_WORD_PAIR_PRIOR = 1e-4  # added to the count of any other pair of words
_TOTAL_PRIOR = 1.0  # added to every word's total


class HmmParameters(NamedTuple):
    """What both HMMs need, besides the counts of word pairs, for emissions and transitions."""

    source_totals: Array  # float32 [ids]: the sum of each source word's counts
    target_totals: Array  # float32 [ids]
    jump_weights: Array  # float32 [DIRECTIONS, JUMP_DISTANCES], or [DIRECTIONS, 0] for IBM-1


class BestPositions(NamedTuple):
    """The likeliest link of each token in a grid, in each direction. Position 0 is NULL."""

    source: Array  # int32 [target tokens]: the forward HMM's source position
    target: Array  # int32 [source tokens]: the reverse HMM's target position


class _PairBuffers(NamedTuple):
    """The float32 arrays that serve one sentence pair after another."""

    forward: Array  # room for a pair's cells: its emissions, and then its posteriors
    reverse: Array
    target_scales: Array  # [MAX_POSITIONS]: 1 / each target word's smoothed total
    forward_jumps: JumpWeights
    reverse_jumps: JumpWeights
    forward_trellis: Trellis
    reverse_trellis: Trellis

    @classmethod
    def allocate(cls, grid: AlignmentGrid, jump_weights: Array) -> _PairBuffers:
        """Buffers with room for any pair of this grid, and the weights of as long jumps."""
        if not jump_weights.size:
            jump_weights = np.zeros((DIRECTIONS, JUMP_DISTANCES), np.float32)
        longest = max(grid.source.lengths.max(initial=0), grid.target.lengths.max(initial=0))
        largest_matrix = longest * (longest + LANES)
        return cls(
            forward=aligned_zeros(largest_matrix),
            reverse=aligned_zeros(largest_matrix),
            target_scales=aligned_zeros(MAX_POSITIONS),
            forward_jumps=JumpWeights.of(jump_weights[FORWARD], longest),
            reverse_jumps=JumpWeights.of(jump_weights[REVERSE], longest),
            forward_trellis=Trellis.allocate(longest),
            reverse_trellis=Trellis.allocate(longest),
        )


def expectation_step(grid: AlignmentGrid, cells: Array, parameters: HmmParameters) -> Array:
    """Run both HMMs over a grid, and overwrite each cell with its link's expected count.

    On entry a cell holds the model's count for its two words. Returns the expected jumps, as
    int64 [DIRECTIONS, JUMP_DISTANCES] multiplied by COUNT_SCALE.
    """
    jump_counts = np.zeros((DIRECTIONS, JUMP_DISTANCES), np.int64)
    buffers = _PairBuffers.allocate(grid, parameters.jump_weights)
    _expect_pairs(grid, cells, parameters, buffers, jump_counts)
    return jump_counts


def best_positions(grid: AlignmentGrid, cells: Array, parameters: HmmParameters) -> BestPositions:
    """Each token's link with the highest posterior. A cell holds the count for its two words."""
    best = BestPositions(
        source=np.zeros(len(grid.target.values), np.int32),
        target=np.zeros(len(grid.source.values), np.int32),
    )
    buffers = _PairBuffers.allocate(grid, parameters.jump_weights)
    _decode_pairs(grid, cells, parameters, buffers, best)
    return best


@vector_kernel
def _expect_pairs(
    grid: AlignmentGrid,
    cells: Array,
    parameters: HmmParameters,
    buffers: _PairBuffers,
    jump_counts: Array,
) -> None:
    """The E-step for each pair of a grid: overwrite its cells, and add to `jump_counts`."""
    for pair in range(len(grid.offsets) - 1):
        matrix, forward, reverse = _posteriors(grid, pair, cells, parameters, buffers)
        rows, columns = matrix.shape
        _multiply_posteriors(forward, reverse, matrix)
        if parameters.jump_weights.size:
            weights = buffers.forward_jumps
            add_jumps(columns - 1, rows, weights, buffers.forward_trellis, jump_counts[FORWARD])
            weights = buffers.reverse_jumps
            add_jumps(rows - 1, columns, weights, buffers.reverse_trellis, jump_counts[REVERSE])


@vector_kernel
def _decode_pairs(
    grid: AlignmentGrid,
    cells: Array,
    parameters: HmmParameters,
    buffers: _PairBuffers,
    best: BestPositions,
) -> None:
    """Fill `best` for each pair of a grid."""
    for pair in range(len(grid.offsets) - 1):
        matrix, forward, reverse = _posteriors(grid, pair, cells, parameters, buffers)
        rows, columns = matrix.shape
        _decode(forward, rows, best.source[grid.target.offsets[pair] :])
        _decode(reverse, columns, best.target[grid.source.offsets[pair] :])


@inner_kernel
def _posteriors(
    grid: AlignmentGrid, pair: int, cells: Array, parameters: HmmParameters, buffers: _PairBuffers
) -> tuple[Array, Array, Array]:
    """A pair's matrix of cells, and its link posteriors in the forward and the reverse direction.

    The posteriors are [1 + emitted words, padded positions].
    """
    source = grid.source.values[grid.source.offsets[pair] : grid.source.offsets[pair + 1]]
    target = grid.target.values[grid.target.offsets[pair] : grid.target.offsets[pair + 1]]
    counts = cells[grid.offsets[pair] : grid.offsets[pair + 1]].reshape(len(source), len(target))
    source_width = padded_width(len(source))
    target_width = padded_width(len(target))
    forward = buffers.forward[: len(target) * source_width].reshape(len(target), source_width)
    reverse = buffers.reverse[: len(source) * target_width].reshape(len(source), target_width)

    _emissions(source, target, counts, parameters, buffers.target_scales, forward, reverse)
    if parameters.jump_weights.size:
        forward_backward(forward, len(source), buffers.forward_jumps, buffers.forward_trellis)
        forward_backward(reverse, len(target), buffers.reverse_jumps, buffers.reverse_trellis)
    else:
        _normalise(forward)
        _normalise(reverse)
    return counts, forward, reverse


@vector_kernel
def _emissions(
    source: Array,
    target: Array,
    counts: Array,  # [source, target]
    parameters: HmmParameters,
    target_scales: Array,  # a buffer
    forward: Array,  # [target, source and padding]
    reverse: Array,  # [source, target and padding]
) -> None:
    """Write a pair's smoothed t(target | source) to `forward`, and t(source | target) to `reverse`.

    The two sides share their ids, so words with equal ids are spelt the same.
    """
    forward.fill(0)
    reverse.fill(0)
    for j, target_word in enumerate(target):
        target_scales[j] = 1 / _smoothed_total(parameters.target_totals, target_word)
    for i, source_word in enumerate(source):
        source_scale = np.float32(1 / _smoothed_total(parameters.source_totals, source_word))
        for j in range(len(target)):
            prior = np.float32(_SAME_WORD_PRIOR if source_word == target[j] else _WORD_PAIR_PRIOR)
            reverse[i, j] = (counts[i, j] + prior) * target_scales[j]
            forward[j, i] = (counts[i, j] + prior) * source_scale


@inner_kernel
def _smoothed_total(totals: Array, word: int) -> float:
    """A word's total count with its prior. An id beyond the totals has the unknown word's."""
    return totals[word if word < len(totals) else UNKNOWN] + _TOTAL_PRIOR


@inner_kernel
def _decode(posteriors: Array, positions: int, best_positions: Array) -> None:
    """Write each emitted word's likeliest emitting position. Row 0, for NULL, is passed over."""
    for step in range(1, len(posteriors)):
        row = posteriors[step]
        best = 0
        best_posterior = row[0]
        for position in range(positions):
            best = position if row[position] > best_posterior else best
            best_posterior = max(best_posterior, row[position])
        best_positions[step] = best


@inner_kernel
def _normalise(emissions: Array) -> None:
    """Turn emissions into IBM-1's posteriors, by making each emitted word's sum to 1.

    `emissions` is [1 + emitted words, padded positions]. Row 0, for NULL, is left alone.
    """
    rows, width = emissions.shape
    for step in range(1, rows):
        totals = broadcast(0)
        for k in range(0, width, LANES):
            totals += load(emissions, (step, k))
        scale = broadcast(np.float32(1) / sum_of_lanes(totals))
        for k in range(0, width, LANES):
            store(emissions, (step, k), load(emissions, (step, k)) * scale)


@inner_kernel
def _multiply_posteriors(forward: Array, reverse: Array, expected_counts: Array) -> None:
    """Write each link's expected count, the product of its posteriors in the two directions.

    A link to NULL exists in one direction only, and has that direction's posterior. `forward` is
    [1 + target words, 1 + source words], and the other two are transposed.
    """
    rows, columns = expected_counts.shape
    for i in range(1, rows):
        expected_counts[i, 0] = reverse[i, 0]
        for j in range(1, columns):
            expected_counts[i, j] = forward[j, i] * reverse[i, j]
    expected_counts[0, 0] = 0
    for j in range(1, columns):
        expected_counts[0, j] = forward[j, 0]
