"""The forward-backward algorithm for one direction of the alignment HMM (Vogel et al. 1996).

One sentence emits the other, a word at each step. The hidden state is a position in the emitting
sentence, counted from 1; position 0 is where the first jump starts. At a step, either NULL emits
the word and the position stays, or the state jumps to a word, which emits it:

    P(NULL emits)       = NULL_PROBABILITY
    P(jump from i to k) = (1 - NULL_PROBABILITY) * weight(k - i) / Σ weight(k' - i) over words k'

After the last step the state jumps to just past the emitting sentence's end.

A weight depends only on the distance, so one matrix of weights serves every sentence. The rest of a
jump's probability depends only on where it starts, and is called that position's *jump scale*.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array
from ..runtime.aligned_arrays import aligned_empty, aligned_zeros
from ..runtime.kernels import inner_kernel, vector_kernel
from .lanes import (
    LANES,
    broadcast,
    load,
    padded_width,
    store,
    sum_of_lanes,
    vector_times_matrix,
)
from .lexicon import COUNT_SCALE

MAX_POSITIONS = MAX_TOKENS + 1  # the longest sentence's words, and position 0
ZERO_JUMP = MAX_POSITIONS  # a jump of distance d has the index ZERO_JUMP + d
JUMP_DISTANCES = 2 * ZERO_JUMP + 1

NULL_PROBABILITY = 0.2  # of a step being emitted by NULL; it is fixed, not learnt

_MIN_JUMP_TOTAL = 1e-30  # spares an empty sentence, which has no word to jump to, a division by 0


class JumpWeights(NamedTuple):
    """One direction's float32 weights of jumps, in the shapes that forward-backward reads."""

    by_distance: Array  # [JUMP_DISTANCES]
    running_totals: Array  # float64 [1 + JUMP_DISTANCES]: the sum of those before each
    matrix: Array  # [positions, more]: weight(k - i) in row i and column k
    transposed: Array  # [positions, more]: the same in row k and column i

    @classmethod
    def of(cls, by_distance: Array, most_positions: int) -> JumpWeights:
        """The weights of a vector [JUMP_DISTANCES], for sentences of at most so many positions."""
        return cls(
            by_distance=by_distance,
            running_totals=np.append(0, np.cumsum(by_distance, dtype=np.float64)),
            matrix=_toeplitz(by_distance, most_positions),
            transposed=_toeplitz(by_distance[::-1], most_positions),
        )


def _toeplitz(by_distance: Array, rows: int) -> Array:
    """The matrix with `by_distance[ZERO_JUMP + column - row]`, wide enough for any padding.

    A view of the vector would hold the same, but its rows would lie across the cache's lines.
    """
    width = (rows // LANES + 1) * LANES
    shifted = sliding_window_view(np.pad(by_distance, (0, LANES)), width)
    matrix = aligned_empty((rows, width), np.float32)
    matrix[:] = shifted[ZERO_JUMP : ZERO_JUMP - rows : -1]
    return matrix


class Trellis(NamedTuple):
    """The float32 buffers of forward-backward, which serve one sentence pair after another.

    A row's `width` is the positions' `padded_width`, and it is zero past the last position. The
    matrices are flat, and each pair gives them its own shape.
    """

    jump_scales: Array  # [width]: P(jump from i to k) / weight(k - i)
    alpha: Array  # [1 + steps, width]: P(position after a step | the words so far)
    departures: Array  # [1 + steps, width]: alpha * jump_scales
    landings: Array  # [1 + steps, width]: P(a step jumps to the position | the words before it)
    arrivals: Array  # [1 + steps, width]: what a jump that lands there is worth at each step
    step_scales: Array  # [1 + steps]: the factor that made each step's alpha sum to 1
    null_weights: Array  # [1 + steps]: P(NULL emits) * t(the step's word | NULL)
    beta: Array  # [width]: P(the words after the current step | position), scaled alike
    jump_sums: Array  # [JUMP_DISTANCES, and padding]: the expected jumps / their weights

    @classmethod
    def allocate(cls, most_positions: int) -> Trellis:
        """The buffers for sentence pairs with at most so many positions on either side."""
        width = most_positions + LANES
        return cls(
            jump_scales=aligned_zeros(width),
            alpha=aligned_zeros(most_positions * width),
            departures=aligned_zeros(most_positions * width),
            landings=aligned_zeros(most_positions * width),
            arrivals=aligned_zeros(most_positions * width),
            step_scales=aligned_zeros(most_positions),
            null_weights=aligned_zeros(most_positions),
            beta=aligned_zeros(width),
            jump_sums=aligned_zeros(JUMP_DISTANCES + LANES),
        )


@vector_kernel
def forward_backward(
    emissions: Array, positions: int, weights: JumpWeights, trellis: Trellis
) -> None:
    """Overwrite emission probabilities with link posteriors.

    `emissions` is [1 + steps, width]: t(the step's word | the position's word). Its column 0
    is for NULL, and its row 0 is not used.
    """
    rows, width = emissions.shape
    alpha = trellis.alpha[: rows * width].reshape(rows, width)
    departures = trellis.departures[: rows * width].reshape(rows, width)
    arrivals = trellis.arrivals[: rows * width].reshape(rows, width)
    _fill_jump_scales(weights, positions, trellis.jump_scales[:width], trellis.beta[:width])
    for step in range(1, rows):
        trellis.null_weights[step] = np.float32(NULL_PROBABILITY) * emissions[step, 0]
        emissions[step, 0] = 0  # no jump lands before the first word

    alpha[0].fill(0)
    alpha[0, 0] = 1
    departures[0].fill(0)
    departures[0, 0] = trellis.jump_scales[0]
    for step in range(1, rows):
        _forward_step(step, emissions, weights.matrix[:positions], alpha, departures, trellis)

    _scale_last_beta(alpha[rows - 1], trellis.beta)
    for step in range(rows - 1, 0, -1):
        _link_posteriors(step, emissions, alpha, arrivals, trellis)
        _backward_step(step, arrivals, weights.transposed[:positions], trellis)


@vector_kernel
def add_jumps(
    steps: int, positions: int, weights: JumpWeights, trellis: Trellis, jump_counts: Array
) -> None:
    """After `forward_backward`, add its jumps' posteriors by distance, multiplied by COUNT_SCALE.

    E(jumps from i to k) = weight(k - i) * Σ_step departures[step, i] * arrivals[step, k]
    """
    width = padded_width(positions)
    departures = trellis.departures[: steps * width].reshape(steps, width)  # before each step
    arrivals = trellis.arrivals[width : (steps + 1) * width].reshape(steps, width)
    for i in range(positions):
        for k in range(0, width, LANES):
            jump = ZERO_JUMP + k - i
            sums = vector_times_matrix(departures[:, i], arrivals, k)
            store(trellis.jump_sums, jump, load(trellis.jump_sums, jump) + sums)

    for jump in range(ZERO_JUMP - positions + 1, ZERO_JUMP + positions):
        expected_jumps = weights.by_distance[jump] * trellis.jump_sums[jump]
        jump_counts[jump] += np.int64(expected_jumps * COUNT_SCALE)
        trellis.jump_sums[jump] = 0


@inner_kernel
def _fill_jump_scales(
    weights: JumpWeights, positions: int, jump_scales: Array, to_end: Array
) -> None:
    """Write each position's jump scale, and the probability of its jump to just past the end.

    The jumps from one position to the words sum to 1 - NULL_PROBABILITY.
    """
    jump_scales.fill(0)
    to_end.fill(0)
    for i in range(positions):
        first_jump = ZERO_JUMP + 1 - i
        end_jump = ZERO_JUMP + positions - i
        total_weight = weights.running_totals[end_jump] - weights.running_totals[first_jump]
        jump_scales[i] = (1 - NULL_PROBABILITY) / (total_weight + _MIN_JUMP_TOTAL)
        to_end[i] = weights.by_distance[end_jump] * jump_scales[i]


@inner_kernel
def _forward_step(
    step: int, emissions: Array, matrix: Array, alpha: Array, departures: Array, trellis: Trellis
) -> None:
    """Compute a step's alpha from the previous step's, and scale it to sum to 1.

    alpha[step, k] = t(word | k) * Σ_i alpha[step - 1, i] * P(jump from i to k)
                   + t(word | NULL) * NULL_PROBABILITY * alpha[step - 1, k]

    The sum over i is left in the step's row of `landings`.
    """
    positions = len(matrix)
    width = alpha.shape[1]
    null_weight = broadcast(trellis.null_weights[step])
    totals = broadcast(0)
    for k in range(0, width, LANES):
        jumps_to = vector_times_matrix(departures[step - 1, :positions], matrix, k)
        store(trellis.landings, step * width + k, jumps_to)
        by_jumping = jumps_to * load(emissions, (step, k))
        by_staying = null_weight * load(alpha, (step - 1, k))
        store(alpha, (step, k), by_jumping + by_staying)
        totals += by_jumping + by_staying

    scale = np.float32(1) / sum_of_lanes(totals)
    trellis.step_scales[step] = scale
    for k in range(0, width, LANES):
        scaled = load(alpha, (step, k)) * broadcast(scale)
        store(alpha, (step, k), scaled)
        store(departures, (step, k), scaled * load(trellis.jump_scales, k))


@inner_kernel
def _scale_last_beta(last_alpha: Array, beta: Array) -> None:
    """Scale the probabilities of jumping to the end, so that alpha * beta sums to 1."""
    totals = broadcast(0)
    for k in range(0, len(last_alpha), LANES):
        totals += load(last_alpha, k) * load(beta, k)
    scale = broadcast(np.float32(1) / sum_of_lanes(totals))
    for k in range(0, len(last_alpha), LANES):
        store(beta, k, load(beta, k) * scale)


@inner_kernel
def _link_posteriors(
    step: int, emissions: Array, alpha: Array, arrivals: Array, trellis: Trellis
) -> None:
    """Write a step's arrivals, and overwrite its emissions with the posterior of each emitter.

    arrivals[step, k] = t(word | k) * beta[k]
    P(k emitted)      = landings[step, k] * arrivals[step, k]
    P(NULL emitted)   = t(word | NULL) * NULL_PROBABILITY * Σ_k alpha[step - 1, k] * beta[k]

    Here beta is multiplied by the step's scale.
    """
    width = emissions.shape[1]
    stays = broadcast(0)
    for k in range(0, width, LANES):
        beta = load(trellis.beta, k) * broadcast(trellis.step_scales[step])
        arrival = load(emissions, (step, k)) * beta
        store(arrivals, (step, k), arrival)
        store(emissions, (step, k), load(trellis.landings, step * width + k) * arrival)
        stays += load(alpha, (step - 1, k)) * beta
    emissions[step, 0] = trellis.null_weights[step] * sum_of_lanes(stays)


@inner_kernel
def _backward_step(step: int, arrivals: Array, transposed: Array, trellis: Trellis) -> None:
    """Move beta back to before a step.

    beta[i] = Σ_k P(jump from i to k) * arrivals[step, k]
            + t(word | NULL) * NULL_PROBABILITY * beta[i]
    """
    positions = len(transposed)
    null_weight = broadcast(trellis.null_weights[step] * trellis.step_scales[step])
    for i in range(0, arrivals.shape[1], LANES):
        jumps_from = vector_times_matrix(arrivals[step, :positions], transposed, i)
        by_jumping = load(trellis.jump_scales, i) * jumps_from
        by_staying = null_weight * load(trellis.beta, i)
        store(trellis.beta, i, by_jumping + by_staying)
