"""The forward-backward algorithm for one direction of the alignment HMM (Vogel et al. 1996).

One sentence emits the other, a word at each step. The hidden state is a position in the emitting
sentence, counted from 1; position 0 is where the first jump starts. At a step, either NULL emits
the word and the position stays, or the state jumps to a word, which emits it:

    P(NULL emits)       = NULL_PROBABILITY
    P(jump from i to k) = (1 - NULL_PROBABILITY) * weight(k - i) / Σ weight(k' - i) over words k'

After the last step the state jumps to just past the emitting sentence's end.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Array
from ..runtime.kernels import inner_kernel, vector_kernel
from .products import LANES, vector_times_matrix

MAX_POSITIONS = MAX_TOKENS + 1  # the longest sentence's words, and position 0
ZERO_JUMP = MAX_POSITIONS  # a jump of distance d has the index ZERO_JUMP + d
JUMP_DISTANCES = 2 * ZERO_JUMP + 1

NULL_PROBABILITY = 0.2  # of a step being emitted by NULL; it is fixed, not learnt

_MIN_JUMP_TOTAL = 1e-30  # spares an empty sentence, which has no word to jump to, a division by 0


class Trellis(NamedTuple):
    """The float32 buffers of forward-backward, which serve one sentence pair after another.

    A row's `width` is the positions' `padded_width`, and it is zero past the last position. The
    matrices are flat, and each pair gives them its own shape.
    """

    transitions: Array  # [positions, width]: P(jump from the row's position to the column's)
    transposed: Array  # [positions, width]: the same, with a row for each position jumped to
    alpha: Array  # [1 + steps, width]: P(position after a step | the words so far)
    arrivals: Array  # [steps, width]: what a jump that lands there is worth at each step
    step_scales: Array  # [1 + steps]: the factor that made each step's alpha sum to 1
    beta: Array  # [width]: P(the words after the current step | position), scaled alike
    product: Array  # [width]: the last that `vector_times_matrix` wrote
    expected_jumps: (
        Array  # [JUMP_DISTANCES, and padding]: added to, and left for the caller to clear
    )

    @classmethod
    def allocate(cls, most_positions: int) -> Trellis:
        """The buffers for sentence pairs with at most so many positions on either side."""
        width = most_positions + LANES
        return cls(
            transitions=np.empty(most_positions * width, np.float32),
            transposed=np.empty(most_positions * width, np.float32),
            alpha=np.empty(most_positions * width, np.float32),
            arrivals=np.empty(most_positions * width, np.float32),
            step_scales=np.empty(most_positions, np.float32),
            beta=np.empty(width, np.float32),
            product=np.empty(width, np.float32),
            expected_jumps=np.zeros(JUMP_DISTANCES + LANES, np.float32),
        )


@vector_kernel
def forward_backward(
    emissions: Array, positions: int, jump_weights: Array, trellis: Trellis
) -> None:
    """Overwrite emission probabilities with link posteriors, and add up the expected jumps.

    `emissions` is [1 + steps, width]: t(the step's word | the position's word). Its column 0
    is for NULL, and its row 0 is not used. `jump_weights` is [JUMP_DISTANCES].
    """
    rows, width = emissions.shape
    steps = rows - 1
    transitions = trellis.transitions[: positions * width].reshape(positions, width)
    transposed = trellis.transposed[: positions * width].reshape(positions, width)
    alpha = trellis.alpha[: rows * width].reshape(rows, width)
    arrivals = trellis.arrivals[: steps * width].reshape(steps, width)
    beta = trellis.beta[:width]
    _fill_transitions(jump_weights, transitions, transposed, beta)

    for i in range(width):
        alpha[0, i] = 1 if i == 0 else 0
    for step in range(1, rows):
        _forward_step(step, emissions, transitions, alpha, trellis)

    scale = 1 / _dot_product(beta, alpha[steps])
    for i in range(width):
        beta[i] *= scale
    for step in range(steps, 0, -1):
        null_weight = emissions[step, 0] * np.float32(NULL_PROBABILITY) * trellis.step_scales[step]
        _link_posteriors(step, null_weight, emissions, alpha, arrivals[step - 1], trellis)
        _backward_step(arrivals[step - 1, :positions], null_weight, transposed, trellis)
    _add_expected_jumps(alpha[:steps], transitions, arrivals, trellis)


@inner_kernel
def _fill_transitions(
    jump_weights: Array, transitions: Array, transposed: Array, to_end: Array
) -> None:
    """Write the probability of each jump to a word, and to just past the end.

    Those from one position to the words sum to 1 - NULL_PROBABILITY.
    """
    positions = len(transitions)
    transitions.fill(0)
    transposed.fill(0)
    to_end.fill(0)
    for i in range(positions):
        weights = jump_weights[ZERO_JUMP - i :]
        total_weight = vector_sum(weights[1:positions], _MIN_JUMP_TOTAL)
        scale = np.float32(1 - NULL_PROBABILITY) / total_weight
        for k in range(1, positions):  # no jump lands before the first word
            transitions[i, k] = weights[k] * scale
            transposed[k, i] = weights[k] * scale
        to_end[i] = weights[positions] * scale


@inner_kernel
def _forward_step(
    step: int, emissions: Array, transitions: Array, alpha: Array, trellis: Trellis
) -> None:
    """Compute a step's alpha from the previous step's, and scale it to sum to 1.

    alpha[step, k] = t(word | k) * Σ_i alpha[step - 1, i] * P(jump from i to k)
                   + t(word | NULL) * NULL_PROBABILITY * alpha[step - 1, k]
    """
    positions, width = transitions.shape
    jumps_to = trellis.product
    vector_times_matrix(alpha[step - 1, :positions], transitions, jumps_to)

    null_weight = emissions[step, 0] * np.float32(NULL_PROBABILITY)
    total = np.float32(0)
    for k in range(width):
        alpha[step, k] = jumps_to[k] * emissions[step, k] + alpha[step - 1, k] * null_weight
        total += alpha[step, k]

    scale = np.float32(1) / total
    trellis.step_scales[step] = scale
    for k in range(width):
        alpha[step, k] *= scale


@inner_kernel
def _link_posteriors(
    step: int,
    null_weight: np.float32,
    emissions: Array,
    alpha: Array,
    arrivals: Array,
    trellis: Trellis,
) -> None:
    """Overwrite a step's emissions with the posterior that NULL or each word emitted it.

    A word's posterior is alpha * beta, without the part of alpha in which NULL emitted and the
    position only stayed. `null_weight` is the step's scaled probability of such a stay. The step's
    `arrivals` become its scaled t(word | k) * beta[k].
    """
    scale = trellis.step_scales[step]
    null_posterior = np.float32(0)
    for k in range(emissions.shape[1]):
        beta = trellis.beta[k]
        alpha_by_staying = alpha[step - 1, k] * null_weight
        arrivals[k] = emissions[step, k] * beta * scale
        emissions[step, k] = max(alpha[step, k] - alpha_by_staying, np.float32(0)) * beta
        null_posterior += alpha_by_staying * beta
    emissions[step, 0] = null_posterior


@inner_kernel
def _backward_step(
    arrivals: Array, null_weight: np.float32, transposed: Array, trellis: Trellis
) -> None:
    """Move beta back by one step.

    beta[i] = Σ_k P(jump from i to k) * arrivals[k] + null_weight * beta[i]
    """
    jumps_from = trellis.product
    vector_times_matrix(arrivals, transposed, jumps_from)
    for i in range(transposed.shape[1]):
        trellis.beta[i] = jumps_from[i] + null_weight * trellis.beta[i]


@inner_kernel
def _add_expected_jumps(
    alpha_before: Array, transitions: Array, arrivals: Array, trellis: Trellis
) -> None:
    """Add the posterior of every step's jumps, by their distances.

    E(jumps from i to k) = P(jump from i to k) * Σ_step alpha_before[step, i] * arrivals[step, k]
    """
    positions, width = transitions.shape
    for i in range(positions):
        vector_times_matrix(alpha_before[:, i], arrivals, trellis.product)
        expected_from_here = trellis.expected_jumps[ZERO_JUMP - i :]
        for k in range(width):
            expected_from_here[k] += transitions[i, k] * trellis.product[k]


@vector_kernel
def vector_sum(values: Array, initial: float) -> np.float32:
    """The sum of `initial` and the values, in single precision."""
    total = np.float32(initial)
    for index in range(len(values)):
        total += values[index]
    return total


@vector_kernel
def _dot_product(left: Array, right: Array) -> np.float32:
    """The dot product of two vectors, in single precision."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total
