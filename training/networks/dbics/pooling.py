"""BiCNN's convolution and pooling (Eq. 2 to 5) as one kernel, and its gradient.

A filter is linear, so each distinct input is filtered once, beforehand. Two neighbouring windows
of three share their middle, so with a, b, c, d the filtered inputs at four positions, a pool is

    max(relu(a + b + c + bias), relu(b + c + d + bias)) = relu(max(a, d) + b + c + bias).

A row of `filtered` holds both feature maps side by side. What follows a pool needs only their sum.
"""

import numpy as np

from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array

_OFF, _FIRST, _LAST = 0, 1, 2  # which window won, if either is above zero


def pool(filtered: Array, bias: Array, inputs: Array) -> tuple[Array, Array]:
    """The pools [n, d] and their winners [n, 2d].

    `inputs` [n, 4, k] names the k rows of `filtered` [rows, 2d] that add up to each position.
    Row 0 is padding, and counts as zero.
    """
    pools = np.empty((len(inputs), len(bias) // 2), np.float32)
    winners = np.empty((len(inputs), len(bias)), np.uint8)
    _forward(filtered, bias, inputs, np.empty((3, len(bias)), np.float32), pools, winners)
    return pools, winners


def pool_gradients(
    gradient: Array, winners: Array, inputs: Array, rows: int
) -> tuple[Array, Array]:
    """The gradients of `filtered` and `bias`, from that of the pools."""
    width = winners.shape[1]
    filtered, bias = np.zeros((rows, width), np.float32), np.zeros(width, np.float32)
    _backward(gradient, winners, inputs, np.empty((3, width), np.float32), filtered, bias)
    return filtered, bias


@vector_kernel
def _forward(
    filtered: Array, bias: Array, inputs: Array, sums: Array, pools: Array, winners: Array
) -> None:
    """`sums` holds a, b + c + bias, and d."""
    width, half = len(bias), len(bias) // 2
    for n in range(len(inputs)):
        for x in range(width):
            sums[0, x], sums[1, x], sums[2, x] = 0, bias[x], 0
        for position in range(4):
            into = (position + 1) // 2
            for k in range(inputs.shape[2]):
                row = inputs[n, position, k]
                for x in range(width if row else 0):
                    sums[into, x] += filtered[row, x]
        for x in range(width):
            value = max(sums[0, x], sums[2, x]) + sums[1, x]
            winners[n, x] = (_FIRST if sums[0, x] >= sums[2, x] else _LAST) if value > 0 else _OFF
            sums[1, x] = np.float32(0) if value < 0 else value
        upper = sums[1, half:]
        for x in range(half):
            pools[n, x] = sums[1, x] + upper[x]


@vector_kernel
def _backward(
    gradient: Array, winners: Array, inputs: Array, flows: Array, filtered: Array, bias: Array
) -> None:
    width, half, zero = len(bias), len(bias) // 2, np.float32(0)
    for n in range(len(inputs)):
        upper = flows[1, half:]
        for x in range(half):
            flows[1, x] = upper[x] = gradient[n, x]
        for x in range(width):
            flow = flows[1, x]
            flows[0, x] = flow if winners[n, x] == _FIRST else zero
            flows[2, x] = flow if winners[n, x] == _LAST else zero
            flows[1, x] = zero if winners[n, x] == _OFF else flow
        for x in range(width):
            bias[x] += flows[1, x]
        for position in range(4):
            source = (position + 1) // 2
            for k in range(inputs.shape[2]):
                row = inputs[n, position, k]
                for x in range(width if row else 0):
                    filtered[row, x] += flows[source, x]
