"""A trained `SourceEncoder` without attention, run without torch, which is slow to import."""

import numpy as np

from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array, Ragged
from ....training.networks.best.sources import LSTM_SCALE

_NORM_EPSILON = 1e-5  # as in PyTorch's LayerNorm


def encode_source(features: Ragged, weights: dict[str, Array]) -> Array:
    """A state [tokens, width] for each token of a `SourceBatch`, from a network's weights."""
    embeddings = weights["encoder.embedding.weight"][features.values].sum(axis=1)
    inputs = layer_norm(embeddings, weights, "encoder.input_norm")
    starts_sentence = features.positions() == 0
    ends_sentence = np.roll(starts_sentence, -1)
    forward = _lstm(inputs, starts_sentence, weights, "encoder.forward_lstm")
    backward = _lstm(inputs[::-1], ends_sentence[::-1], weights, "encoder.backward_lstm")[::-1]
    states = inputs + LSTM_SCALE * np.hstack([forward, backward])
    return layer_norm(states, weights, "encoder.output_norm")


def layer_norm(inputs: Array, weights: dict[str, Array], layer: str) -> Array:
    """Each row of the inputs, standardised and then scaled by the named layer."""
    centred = inputs - inputs.mean(axis=1, keepdims=True)
    deviation = np.sqrt(inputs.var(axis=1, keepdims=True) + _NORM_EPSILON)
    return centred / deviation * weights[f"{layer}.weight"] + weights[f"{layer}.bias"]


def _lstm(inputs: Array, is_first: Array, weights: dict[str, Array], layer: str) -> Array:
    """The named LSTM's output after each input. It starts afresh at each one that `is_first`."""
    biases = weights[f"{layer}.bias_ih_l0"] + weights[f"{layer}.bias_hh_l0"]
    gates = inputs @ weights[f"{layer}.weight_ih_l0"].T + biases
    recurrent = weights[f"{layer}.weight_hh_l0"]  # [4 * width, width]
    outputs, cells = np.zeros((2, len(inputs), recurrent.shape[1]), np.float32)
    _recur(gates, np.ascontiguousarray(is_first), recurrent, outputs, cells)
    return outputs


@vector_kernel
def _sigmoid(value: float) -> float:
    """The logistic function."""
    return 1 / (1 + np.exp(-value))


@vector_kernel
def _recur(gates: Array, is_first: Array, recurrent: Array, outputs: Array, cells: Array) -> None:
    """Fill an LSTM's outputs and cells, by the equations of `nn.LSTM`.

    `gates` [steps, 4 * width] has what the inputs add to the input, forget, cell and output gates.
    """
    width = outputs.shape[1]
    for step in range(len(gates)):
        gate = gates[step]
        if not is_first[step]:
            for row in range(len(recurrent)):
                product = np.float32(0)
                for unit in range(width):
                    product += recurrent[row, unit] * outputs[step - 1, unit]
                gate[row] += product
        for unit in range(width):
            cell = _sigmoid(gate[unit]) * np.tanh(gate[2 * width + unit])
            if not is_first[step]:
                cell += _sigmoid(gate[width + unit]) * cells[step - 1, unit]
            cells[step, unit] = cell
            outputs[step, unit] = _sigmoid(gate[3 * width + unit]) * np.tanh(cell)
