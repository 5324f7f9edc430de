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

MAX_POSITIONS = MAX_TOKENS + 1  # the longest sentence's words, and position 0
ZERO_JUMP = MAX_POSITIONS  # a jump of distance d has the index ZERO_JUMP + d
JUMP_DISTANCES = 2 * ZERO_JUMP + 1

NULL_PROBABILITY = 0.2  # of a step being emitted by NULL; it is fixed, not learnt

_MIN_JUMP_TOTAL = 1e-30  # spares an empty sentence, which has no word to jump to, a division by 0


class Trellis(NamedTuple):
    """The float32 buffers of forward-backward, which serve one sentence pair after another."""

    alpha: Array  # room for [1 + steps, positions]: P(position after a step | the words so far)
    step_scales: Array  # [1 + steps]: the factor that made each step's alpha sum to 1
    beta: Array  # [positions]: P(the words after the current step | position), scaled alike
    jump_scales: Array  # [positions]: turns the weight of a jump from there into its probability
    arrivals: Array  # [positions]: what a jump that lands there is worth at the current step
    expected_jumps: Array  # [JUMP_DISTANCES]: added to, and left for the caller to clear

    @classmethod
    def allocate(cls, cell_count: int) -> Trellis:
        """The buffers for sentence pairs whose matrices have at most this many cells."""
        return cls(
            alpha=np.empty(cell_count, np.float32),
            step_scales=np.empty(MAX_POSITIONS, np.float32),
            beta=np.empty(MAX_POSITIONS, np.float32),
            jump_scales=np.empty(MAX_POSITIONS, np.float32),
            arrivals=np.empty(MAX_POSITIONS, np.float32),
            expected_jumps=np.zeros(JUMP_DISTANCES, np.float32),
        )


@vector_kernel
def forward_backward(emissions: Array, jump_weights: Array, trellis: Trellis) -> None:
    """Overwrite emission probabilities with link posteriors, and add up the expected jumps.

    `emissions` is [1 + steps, positions]: t(the step's word | the position's word). Its column 0
    is for NULL, and its row 0 is not used. `jump_weights` is [JUMP_DISTANCES].
    """
    rows, positions = emissions.shape
    alpha = trellis.alpha[: emissions.size].reshape(rows, positions)
    _normalise_transitions(jump_weights, positions, trellis.jump_scales)

    for i in range(positions):
        alpha[0, i] = 1 if i == 0 else 0
    for step in range(1, rows):
        _forward_step(step, emissions, jump_weights, alpha, trellis)

    _initialise_beta(alpha[rows - 1], jump_weights, trellis)
    for step in range(rows - 1, 0, -1):
        null_weight = emissions[step, 0] * np.float32(NULL_PROBABILITY) * trellis.step_scales[step]
        _link_posteriors(step, null_weight, emissions, alpha, trellis)
        _backward_step(alpha[step - 1], null_weight, jump_weights, trellis)


@inner_kernel
def _normalise_transitions(jump_weights: Array, positions: int, jump_scales: Array) -> None:
    """Set each position's jump scale, so that the jumps from it sum to 1 - NULL_PROBABILITY."""
    for i in range(positions):
        weights_to_words = jump_weights[ZERO_JUMP + 1 - i : ZERO_JUMP + positions - i]
        total_weight = vector_sum(weights_to_words, _MIN_JUMP_TOTAL)
        jump_scales[i] = (1 - np.float32(NULL_PROBABILITY)) / total_weight


@inner_kernel
def _forward_step(
    step: int, emissions: Array, jump_weights: Array, alpha: Array, trellis: Trellis
) -> None:
    """Compute a step's alpha from the previous step's, and scale it to sum to 1.

    alpha[step, k] = t(word | k) * Σ_i alpha[step - 1, i] * P(jump from i to k)
                   + t(word | NULL) * NULL_PROBABILITY * alpha[step - 1, k]
    """
    positions = alpha.shape[1]
    arrivals = trellis.arrivals
    for k in range(positions):
        arrivals[k] = 0
    for i in range(positions):
        departure = alpha[step - 1, i] * trellis.jump_scales[i]
        weights_from_here = jump_weights[ZERO_JUMP - i :]
        for k in range(positions):
            arrivals[k] += departure * weights_from_here[k]
    arrivals[0] = 0  # no jump lands before the first word

    null_weight = emissions[step, 0] * np.float32(NULL_PROBABILITY)
    for k in range(positions):
        alpha[step, k] = arrivals[k] * emissions[step, k] + alpha[step - 1, k] * null_weight

    trellis.step_scales[step] = 1 / vector_sum(alpha[step], 0.0)
    for k in range(positions):
        alpha[step, k] *= trellis.step_scales[step]


@inner_kernel
def _initialise_beta(last_alpha: Array, jump_weights: Array, trellis: Trellis) -> None:
    """Set the last step's beta: the jump to just past the end, scaled so that alpha · beta = 1."""
    positions = len(last_alpha)
    beta = trellis.beta
    for i in range(positions):
        beta[i] = jump_weights[ZERO_JUMP + positions - i] * trellis.jump_scales[i]
    scale = 1 / _dot_product(beta[:positions], last_alpha)
    for i in range(positions):
        beta[i] *= scale


@inner_kernel
def _link_posteriors(
    step: int, null_weight: np.float32, emissions: Array, alpha: Array, trellis: Trellis
) -> None:
    """Overwrite a step's emissions with the posterior that NULL or each word emitted it.

    A word's posterior is alpha * beta, without the part of alpha in which NULL emitted and the
    position only stayed. `null_weight` is the step's scaled probability of such a stay. What the
    backward step needs of the emissions is kept in the trellis's `arrivals`.
    """
    positions = alpha.shape[1]
    beta = trellis.beta
    null_posterior = null_weight * _dot_product(beta[:positions], alpha[step - 1])
    for k in range(positions):
        trellis.arrivals[k] = emissions[step, k] * beta[k] * trellis.step_scales[step]
        alpha_by_jump = max(alpha[step, k] - alpha[step - 1, k] * null_weight, 0)
        emissions[step, k] = alpha_by_jump * beta[k]
    trellis.arrivals[0] = 0  # no jump lands before the first word
    emissions[step, 0] = null_posterior


@inner_kernel
def _backward_step(
    previous_alpha: Array, null_weight: np.float32, jump_weights: Array, trellis: Trellis
) -> None:
    """Move beta back by one step, and add the posterior of each of that step's jumps.

    beta[i] = Σ_k P(jump from i to k) * arrivals[k] + null_weight * beta[i]

    Here arrivals[k] is the step's scaled t(word | k) * beta[k], and `null_weight` is its scaled
    probability that NULL emits the word.
    """
    positions = len(previous_alpha)
    beta = trellis.beta
    for i in range(positions):
        departure = previous_alpha[i] * trellis.jump_scales[i]
        weights_from_here = jump_weights[ZERO_JUMP - i :]
        expected_from_here = trellis.expected_jumps[ZERO_JUMP - i :]
        all_jumps = np.float32(0)
        for k in range(positions):
            jump = weights_from_here[k] * trellis.arrivals[k]
            expected_from_here[k] += departure * jump
            all_jumps += jump
        beta[i] = all_jumps * trellis.jump_scales[i] + beta[i] * null_weight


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
