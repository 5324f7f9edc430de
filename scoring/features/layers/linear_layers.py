"""A trained linear layer without torch, in the quickest arithmetic that the processor has."""

import math

import numpy as np

from ....etl.runtime.aligned_arrays import aligned_empty
from ....schemas.ragged import Array
from .integer_products import HAS_INTEGER_PRODUCTS, TILE_COLUMNS, TILE_ROWS, multiply, quantise


class FloatLinear:
    """A linear layer whose products are BLAS's, in float32."""

    def __init__(self, weight: Array, bias: Array) -> None:
        self._matrix = np.ascontiguousarray(weight.T)
        self._bias = bias

    def __call__(self, inputs: Array) -> Array:
        """The outputs [rows, out features] of inputs [rows, in features]."""
        outputs = inputs @ self._matrix
        outputs += self._bias
        return outputs

    def padded_outputs(self, inputs: Array) -> Array:
        """The outputs, as for `IntegerLinear`. They need no padding."""
        return self(inputs)


class IntegerLinear:
    """A linear layer whose products are in 16-bit integers. Its inputs and outputs are float32."""

    def __init__(self, weight: Array, bias: Array) -> None:
        self._width = len(weight)
        integers, self._scales = _quantised(weight, TILE_COLUMNS)
        self._bias = np.zeros_like(self._scales)
        self._bias[: len(bias)] = bias
        by_panel = integers.reshape(len(integers) // TILE_COLUMNS, TILE_COLUMNS, -1, 2)
        by_pair = by_panel.swapaxes(1, 2)  # [panels, pairs, TILE_COLUMNS, 2]
        self._panels = aligned_empty(by_pair.shape, np.int16)
        self._panels[:] = by_pair

    def __call__(self, inputs: Array) -> Array:
        """The outputs [rows, out features] of inputs [rows, in features]."""
        return np.ascontiguousarray(self.padded_outputs(inputs)[:, : self._width])

    def padded_outputs(self, inputs: Array) -> Array:
        """The outputs, perhaps with further columns of zeros, which saves copying them."""
        integers, input_scales = _quantised(inputs, TILE_ROWS)
        outputs = aligned_empty((len(integers), len(self._bias)), np.float32)
        multiply(integers, input_scales, self._panels, self._scales, self._bias, outputs)
        return outputs[: len(inputs)]


def linear_layer(weight: Array, bias: Array | None = None) -> FloatLinear | IntegerLinear:
    """The layer with this weight [out features, in features]. It suits only this processor."""
    if bias is None:
        bias = np.zeros(len(weight), np.float32)
    return IntegerLinear(weight, bias) if HAS_INTEGER_PRODUCTS else FloatLinear(weight, bias)


def stored_linear_layer(weights: dict[str, Array], name: str) -> FloatLinear | IntegerLinear:
    """The layer that has this name among a network's weights."""
    return linear_layer(weights[f"{name}.weight"], weights[f"{name}.bias"])


def _quantised(rows: Array, row_multiple: int) -> tuple[Array, Array]:
    """The rows' integers and scales, padded with zeros to whole pairs and a multiple of rows."""
    row_count = math.ceil(len(rows) / row_multiple) * row_multiple
    width = rows.shape[1] + rows.shape[1] % 2
    integers = np.zeros((row_count, width), np.int16)
    scales = np.zeros(row_count, np.float32)
    quantise(np.ascontiguousarray(rows), integers, scales)
    return integers, scales
