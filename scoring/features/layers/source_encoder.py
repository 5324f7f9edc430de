"""A trained `SourceEncoder` without attention, run without torch, which is slow to import."""

import numpy as np

from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array, Ragged
from ....training.networks.best.sources import LSTM_SCALE
from .lstm_steps import lstm_cell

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
    outputs, cells = np.empty((2, len(inputs), recurrent.shape[1]), np.float32)
    start = np.zeros(recurrent.shape[1], np.float32)
    products = np.empty(len(recurrent), np.float32)
    _recur(gates, np.ascontiguousarray(is_first), recurrent, start, products, outputs, cells)
    return outputs


@vector_kernel
def _recur(
    gates: Array,
    is_first: Array,
    recurrent: Array,
    start: Array,
    products: Array,
    outputs: Array,
    cells: Array,
) -> None:
    """Fill an LSTM's outputs and cells. Before a step that `is_first`, both are `start`.

    `gates` [steps, 4 * width] has what the inputs add to the input, forget, cell and output gates.
    `products` is room for what the last output adds to them.
    """
    for step in range(len(gates)):
        last_output = start if is_first[step] else outputs[step - 1]
        last_cell = start if is_first[step] else cells[step - 1]
        for row in range(len(recurrent)):
            product = np.float32(0)
            for unit in range(len(last_output)):
                product += recurrent[row, unit] * last_output[unit]
            products[row] = product
        lstm_cell(gates[step], products, last_cell, outputs[step], cells[step])
