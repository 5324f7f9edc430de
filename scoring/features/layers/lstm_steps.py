"""A trained LSTM without torch, one step at a time for many sequences."""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.aligned_arrays import aligned_empty
from ....etl.runtime.kernels import inner_kernel, vector_kernel
from ....schemas.ragged import Array, offsets_of
from .linear_layers import linear_layer

_ROWS_AT_ONCE = 96  # whose gates stay in the processor's cache between the product and the update
_TANH_LIMIT = 6.29  # where the fraction in `_tanh` reaches 1


class LSTMArrays(NamedTuple):
    """What an LSTM carries from one step to the next, for a batch of sequences."""

    output: Array  # [sequences, width]
    cell: Array  # [sequences, width]


class SteppedLSTM:
    """The LSTM that has this name among a network's weights."""

    def __init__(self, weights: dict[str, Array], name: str) -> None:
        bias = weights[f"{name}.bias_ih_l0"] + weights[f"{name}.bias_hh_l0"]
        # What inputs add to the input, forget, cell and output gates: [inputs, 4 * width].
        self.gates_from_inputs = linear_layer(weights[f"{name}.weight_ih_l0"], bias)
        self._gates_from_outputs = linear_layer(weights[f"{name}.weight_hh_l0"])
        self.width = weights[f"{name}.weight_hh_l0"].shape[1]

    def start(self, sequence_count: int) -> LSTMArrays:
        """The state of so many sequences before their first input."""
        zeros = np.zeros((sequence_count, self.width), np.float32)
        return LSTMArrays(zeros, zeros)

    def step(self, before: LSTMArrays, rows: Array, gates: Array, gate_rows: Array) -> LSTMArrays:
        """The states after these rows of `before` each read one more input.

        That input is given as a row of `gates`, which are from `gates_from_inputs`. A row of
        `before` that is repeated is multiplied once.
        """
        after = LSTMArrays(*aligned_empty((2, len(rows), self.width), np.float32))
        child_counts = np.bincount(rows)
        parents = np.flatnonzero(child_counts)
        children = np.argsort(rows, kind="stable")  # the rows of `after`, parent by parent
        offsets = offsets_of(child_counts[parents])
        for start in range(0, len(parents), _ROWS_AT_ONCE):
            end = start + _ROWS_AT_ONCE
            some_parents = parents[start:end]
            recurrent = self._gates_from_outputs(before.output.take(some_parents, axis=0))
            their_offsets = offsets[start : end + 1]
            _update(
                before.cell,
                some_parents,
                recurrent,
                their_offsets,
                children,
                gates,
                gate_rows,
                *after,
            )
        return after


@inner_kernel
def _tanh(value: np.float32) -> np.float32:
    """The hyperbolic tangent to within 1e-5, by nine terms of Lambert's continued fraction.

    A loop that called the C library's would not be vectorised.
    """
    x = min(max(value, np.float32(-_TANH_LIMIT)), np.float32(_TANH_LIMIT))
    square = x * x
    numerator = square + np.float32(990)
    numerator = numerator * square + np.float32(135135)
    numerator = numerator * square + np.float32(4729725)
    numerator = numerator * square + np.float32(34459425)
    denominator = np.float32(45) * square + np.float32(13860)
    denominator = denominator * square + np.float32(945945)
    denominator = denominator * square + np.float32(16216200)
    denominator = denominator * square + np.float32(34459425)
    return x * numerator / denominator


@inner_kernel
def _sigmoid(value: np.float32) -> np.float32:
    """The logistic function."""
    half = np.float32(0.5)
    return half + half * _tanh(half * value)


@inner_kernel
def lstm_cell(
    from_input: Array, from_output: Array, before: Array, output: Array, cell: Array
) -> None:
    """Fill one state's output and cell, by the equations of `nn.LSTM`, from its gates' parts."""
    width = len(cell)
    for unit in range(width):
        input_gate = _sigmoid(from_input[unit] + from_output[unit])
        forget_gate = _sigmoid(from_input[width + unit] + from_output[width + unit])
        candidate = _tanh(from_input[2 * width + unit] + from_output[2 * width + unit])
        cell[unit] = forget_gate * before[unit] + input_gate * candidate
    for unit in range(width):
        output_gate = _sigmoid(from_input[3 * width + unit] + from_output[3 * width + unit])
        output[unit] = output_gate * _tanh(cell[unit])


@vector_kernel
def _update(
    cells_before: Array,
    parents: Array,
    recurrent: Array,
    offsets: Array,
    children: Array,
    gates: Array,
    gate_rows: Array,
    outputs: Array,
    cells: Array,
) -> None:
    """Fill the rows of `outputs` and `cells` that follow some parents, rows of `cells_before`.

    Each parent has a row of `recurrent`, and its `offsets` into `children`.
    """
    for index, parent in enumerate(parents):
        for child in children[offsets[index] : offsets[index + 1]]:
            from_input = gates[gate_rows[child]]
            lstm_cell(
                from_input, recurrent[index], cells_before[parent], outputs[child], cells[child]
            )
