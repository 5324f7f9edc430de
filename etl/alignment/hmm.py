"""The E-step of two alignment HMMs (Vogel et al. 1996), one for each direction, made to agree.

In the forward direction the source emits the target, and in the reverse the target emits the
source. As in Liang et al. 2006, a link's expected count is the product of its two posteriors. Both
directions therefore share one table of counts, and divide it by its row or its column totals.
"""

from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Array
from ...schemas.symbols import UNKNOWN
from ..runtime.kernels import inner_kernel, vector_kernel
from .forward_backward import (
    JUMP_DISTANCES,
    MAX_POSITIONS,
    ZERO_JUMP,
    Trellis,
    forward_backward,
    vector_sum,
)
from .grid import AlignmentGrid
from .lexicon import COUNT_SCALE
from .products import LANES, padded_width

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
    jump_weights: Array  # float32 [DIRECTIONS, JUMP_DISTANCES]; [DIRECTIONS, 0] gives IBM-1


class Expectation(NamedTuple):
    """The result of an E-step on a grid: each token's likeliest link, and the expected jumps."""

    best_source: Array  # int32 [target tokens]: the forward HMM's source position; 0 is NULL
    best_target: Array  # int32 [source tokens]: the reverse HMM's target position
    jump_counts: Array  # int64 [DIRECTIONS, JUMP_DISTANCES], multiplied by COUNT_SCALE


class _PairBuffers(NamedTuple):
    """The float32 arrays that the E-step uses for one sentence pair after another."""

    forward: Array  # room for a pair's cells: its emissions, and then its posteriors
    reverse: Array
    target_scales: Array  # [MAX_POSITIONS]: 1 / each target word's smoothed total
    trellis: Trellis


def expectation_step(grid: AlignmentGrid, cells: Array, parameters: HmmParameters) -> Expectation:
    """Run both HMMs over a grid, and overwrite each cell with its link's expected count.

    On entry a cell holds the model's count for its two words.
    """
    most_positions = max(grid.source.lengths.max(initial=0), grid.target.lengths.max(initial=0))
    largest_matrix = most_positions * (most_positions + LANES)
    buffers = _PairBuffers(
        forward=np.empty(largest_matrix, np.float32),
        reverse=np.empty(largest_matrix, np.float32),
        target_scales=np.empty(MAX_POSITIONS, np.float32),
        trellis=Trellis.allocate(most_positions),
    )
    expectation = Expectation(
        best_source=np.zeros(len(grid.target.values), np.int32),
        best_target=np.zeros(len(grid.source.values), np.int32),
        jump_counts=np.zeros((DIRECTIONS, JUMP_DISTANCES), np.int64),
    )
    _expect_pairs(grid, cells, parameters, buffers, expectation)
    return expectation


@vector_kernel
def _expect_pairs(
    grid: AlignmentGrid,
    cells: Array,
    parameters: HmmParameters,
    buffers: _PairBuffers,
    expectation: Expectation,
) -> None:
    """The E-step for each pair of a grid: fill `expectation`, and overwrite the cells' counts."""
    jump_weights = parameters.jump_weights
    jump_counts = expectation.jump_counts
    trellis = buffers.trellis
    for pair in range(len(grid.offsets) - 1):
        source_tokens = slice(grid.source.offsets[pair], grid.source.offsets[pair + 1])
        target_tokens = slice(grid.target.offsets[pair], grid.target.offsets[pair + 1])
        source = grid.source.values[source_tokens]
        target = grid.target.values[target_tokens]
        pair_cells = cells[grid.offsets[pair] : grid.offsets[pair + 1]]
        matrix = pair_cells.reshape(len(source), len(target))
        source_width = padded_width(len(source))
        target_width = padded_width(len(target))
        forward = buffers.forward[: len(target) * source_width].reshape(len(target), source_width)
        reverse = buffers.reverse[: len(source) * target_width].reshape(len(source), target_width)

        _emissions(source, target, matrix, parameters, buffers.target_scales, forward, reverse)
        if jump_weights.size:  # without jumps, as in IBM-1, the posteriors follow the emissions
            _run_hmm(forward, len(source), jump_weights[FORWARD], trellis, jump_counts[FORWARD])
            _run_hmm(reverse, len(target), jump_weights[REVERSE], trellis, jump_counts[REVERSE])
        _normalise_and_decode(forward, len(source), expectation.best_source[target_tokens])
        _normalise_and_decode(reverse, len(target), expectation.best_target[source_tokens])
        _multiply_posteriors(forward, reverse, matrix)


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
def _run_hmm(
    emissions: Array, positions: int, jump_weights: Array, trellis: Trellis, jump_counts: Array
) -> None:
    """Overwrite one direction's emissions with posteriors, and add its jumps to `jump_counts`."""
    forward_backward(emissions, positions, jump_weights, trellis)
    for jump in range(ZERO_JUMP - positions + 1, ZERO_JUMP + positions):
        jump_counts[jump] += np.int64(trellis.expected_jumps[jump] * COUNT_SCALE)
        trellis.expected_jumps[jump] = 0


@vector_kernel
def _normalise_and_decode(posteriors: Array, positions: int, best_positions: Array) -> None:
    """Make each emitted word's posteriors sum to 1, and write its likeliest emitting position.

    `posteriors` is [1 + emitted words, padded positions]. Row 0, for NULL, is left alone.
    """
    for step in range(1, len(posteriors)):
        row = posteriors[step]
        scale = np.float32(1 / vector_sum(row, 0.0))
        best = 0
        best_posterior = row[0]
        for position in range(positions):
            best = position if row[position] > best_posterior else best
            best_posterior = max(best_posterior, row[position])
        for position in range(len(row)):
            row[position] *= scale
        best_positions[step] = best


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
