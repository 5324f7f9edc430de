"""BiCNN's convolution and pooling (Chen et al. 2017, Eq. 2 to 5) as one kernel, and its gradient.

A filter is linear, so each distinct input is filtered once, beforehand. Two neighbouring windows
of three share their middle, so with a, b, c, d the filtered inputs at four positions, a pool is

    max(relu(a + b + c + bias), relu(b + c + d + bias)) = relu(max(a, d) + b + c + bias).

A row of `filtered` holds both feature maps side by side. What follows a pool needs only their sum.
"""

import numpy as np

from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array
from .plan import POOL_SPAN

_PADDING_ROW = 0

# The three terms of a pool: a, then b + c + bias, then d. Position p adds to term (p + 1) // 2.
_LEFT, _MIDDLE, _RIGHT = range(3)
_TERMS = 3

# Which of a pool's two windows has the greater value, if either is above zero.
_NEITHER_WINS, _LEFT_WINS, _RIGHT_WINS = range(3)


def pool(filtered: Array, bias: Array, inputs: Array) -> tuple[Array, Array]:
    """The pools [pools, width], and the winning windows [pools, 2 * width] for their gradient.

    `inputs` [pools, POOL_SPAN, k] names the k rows of `filtered` [rows, 2 * width] that add up to
    each position. Row 0 is padding, and counts as zero.
    """
    pools = np.empty((len(inputs), len(bias) // 2), np.float32)
    winners = np.empty((len(inputs), len(bias)), np.uint8)
    terms = np.empty((_TERMS, len(bias)), np.float32)
    _forward(filtered, bias, inputs, terms, pools, winners)
    return pools, winners


def pool_gradients(
    gradient: Array, winners: Array, inputs: Array, row_count: int
) -> tuple[Array, Array]:
    """The gradients of `pool`'s `filtered`, which had so many rows, and of its `bias`."""
    channels = winners.shape[1]
    filtered_gradient = np.zeros((row_count, channels), np.float32)
    bias_gradient = np.zeros(channels, np.float32)
    terms = np.empty((_TERMS, channels), np.float32)
    _backward(gradient, winners, inputs, terms, filtered_gradient, bias_gradient)
    return filtered_gradient, bias_gradient


@vector_kernel
def _forward(
    filtered: Array, bias: Array, inputs: Array, terms: Array, pools: Array, winners: Array
) -> None:
    """Fill `pools` and `winners`, as `pool` describes them. `terms` is scratch space."""
    channels = len(bias)
    width = channels // 2
    for index in range(len(inputs)):
        # Sum the pool's inputs into its three terms.
        for channel in range(channels):
            terms[_LEFT, channel] = 0
            terms[_MIDDLE, channel] = bias[channel]
            terms[_RIGHT, channel] = 0
        for position in range(POOL_SPAN):
            term = (position + 1) // 2
            for addend in range(inputs.shape[2]):
                row = inputs[index, position, addend]
                if row != _PADDING_ROW:
                    for channel in range(channels):
                        terms[term, channel] += filtered[row, channel]

        # Take the greater window, and leave its ReLU in the middle term.
        for channel in range(channels):
            left = terms[_LEFT, channel]
            right = terms[_RIGHT, channel]
            value = max(left, right) + terms[_MIDDLE, channel]
            winner = _LEFT_WINS if left >= right else _RIGHT_WINS
            winners[index, channel] = winner if value > 0 else _NEITHER_WINS
            terms[_MIDDLE, channel] = np.float32(0) if value < 0 else value

        second_map = terms[_MIDDLE, width:]
        for channel in range(width):
            pools[index, channel] = terms[_MIDDLE, channel] + second_map[channel]


@vector_kernel
def _backward(
    gradient: Array,
    winners: Array,
    inputs: Array,
    terms: Array,
    filtered_gradient: Array,
    bias_gradient: Array,
) -> None:
    """Add the pools' `gradient` to those of their inputs and bias. `terms` is scratch space."""
    channels = len(bias_gradient)
    width = channels // 2
    zero = np.float32(0)
    for index in range(len(inputs)):
        # The two feature maps were added, so each gets the whole gradient.
        second_map = terms[_MIDDLE, width:]
        for channel in range(width):
            flow = gradient[index, channel]
            terms[_MIDDLE, channel] = flow
            second_map[channel] = flow

        # It flows only into the terms of the window that won.
        for channel in range(channels):
            flow = terms[_MIDDLE, channel]
            winner = winners[index, channel]
            terms[_LEFT, channel] = flow if winner == _LEFT_WINS else zero
            terms[_RIGHT, channel] = flow if winner == _RIGHT_WINS else zero
            terms[_MIDDLE, channel] = zero if winner == _NEITHER_WINS else flow

        for channel in range(channels):
            bias_gradient[channel] += terms[_MIDDLE, channel]
        for position in range(POOL_SPAN):
            term = (position + 1) // 2
            for addend in range(inputs.shape[2]):
                row = inputs[index, position, addend]
                if row != _PADDING_ROW:
                    for channel in range(channels):
                        filtered_gradient[row, channel] += terms[term, channel]
