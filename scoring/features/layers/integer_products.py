"""Matrix products in 16-bit integers, for processors with AVX2 or AVX-512.

One instruction of theirs multiplies twice as many such integers as floats. Each row of both factors
is scaled to one Euclidean length and rounded, so by the Cauchy-Schwarz inequality no sum overflows
32 bits. The sums are exact, and a row's result does not depend on the rows beside it.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from ....etl.runtime.kernels import kernel, vector_kernel
from ....schemas.ragged import Array


def _target_features() -> list[str]:
    """The features of the processor that Numba compiles for, such as "+avx2"."""
    configured = vars(numba.config)["CPU_FEATURES"]
    return (get_host_cpu_features() if configured is None else configured).split(",")


HAS_INTEGER_PRODUCTS = "+avx2" in _target_features()
_HAS_AVX512 = "+avx512bw" in _target_features()

_LANES = 16 if _HAS_AVX512 else 8  # the 32-bit sums in a vector register
_MULTIPLY_PAIRS = "llvm.x86.avx512.pmaddw.d.512" if _HAS_AVX512 else "llvm.x86.avx2.pmadd.wd"

# A tile is the part of a product that is summed at once. It takes half of the vector registers.
TILE_ROWS = 8 if _HAS_AVX512 else 4
TILE_COLUMNS = 2 * _LANES

_ROW_LENGTH = 32767  # the largest 16-bit integer, which a row with only one value reaches
_SHORTEST_ROW = 1e-15  # shorter rows are scaled as if this long, so that zeros stay zeros

_INT32 = ir.IntType(32)
_SUMS = ir.VectorType(_INT32, _LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)


@vector_kernel
def quantise(rows: Array, integers: Array, scales: Array) -> None:
    """Fill the starts of `integers` and `scales`, so that a row is its integers times its scale."""
    for row in range(len(rows)):
        square = np.float32(0)
        for column in range(rows.shape[1]):
            square += rows[row, column] * rows[row, column]
        length = max(np.sqrt(square), np.float32(_SHORTEST_ROW))
        factor = np.float32(_ROW_LENGTH) / length
        for column in range(rows.shape[1]):
            integers[row, column] = np.int32(np.rint(rows[row, column] * factor))
        scales[row] = length / np.float32(_ROW_LENGTH)


@kernel
def multiply(
    inputs: Array, input_scales: Array, panels: Array, scales: Array, bias: Array, out: Array
) -> None:
    """Write `inputs @ weight.T + bias` to `out`, which is a whole number of tiles.

    `inputs` [rows, 2 * pairs] and the weight are as `quantise` gives them, each with its scales.
    `panels` [tiles across, pairs, TILE_COLUMNS, 2] has the weight in the order in which it is read.
    """
    for panel in range(len(panels)):
        for row in range(0, len(out), TILE_ROWS):
            _multiply_tile(inputs, input_scales, panels, scales, bias, out, row, panel)  # type: ignore[call-arg]


@intrinsic
def _multiply_tile(
    typing_context: Any,
    inputs: Any,
    input_scales: Any,
    panels: Any,
    scales: Any,
    bias: Any,
    out: Any,
    row: Any,
    panel: Any,
) -> Any:
    """`multiply` for the tile that starts at this row, and has this panel's columns."""
    signature = types.void(inputs, input_scales, panels, scales, bias, out, row, panel)
    return signature, lambda *call: _TileWriter(*call).write()


class _TileWriter:
    """Writes `_multiply_tile` in LLVM's instructions. Numba keeps no array in registers."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._context = context
        self._builder = builder
        names = ("inputs", "input_scales", "panels", "scales", "bias", "out")
        self._types = dict(zip(names, signature.args, strict=False))
        self._arrays = {
            name: context.make_array(self._types[name])(context, builder, argument)
            for name, argument in zip(names, arguments, strict=False)
        }
        self._first_row, self._panel = arguments[len(names) :]
        self._index = self._panel.type  # makes a constant index

    def write(self) -> None:
        """Sum over the pairs of inputs, and then store the sums as floats."""
        builder = self._builder
        # A register for each row of the tile, and each first column of its lanes.
        sums = {
            (row, column): cgutils.alloca_once_value(builder, _SUMS(None))
            for row in range(TILE_ROWS)
            for column in range(0, TILE_COLUMNS, _LANES)
        }
        pair_count = builder.extract_value(self._arrays["panels"].shape, 1)
        with cgutils.for_range(builder, pair_count) as loop:
            for (row, column), total in sums.items():
                products = self._pair_products(row, column, loop.index)
                builder.store(builder.add(builder.load(total), products), total)
        for (row, column), total in sums.items():
            self._store(row, column, builder.load(total))

    def _pair_products(self, row: int, column: int, pair: Any) -> Any:
        """What one pair of a row's inputs adds to the sums of the lanes from this column on."""
        builder = self._builder
        input_row = builder.add(self._first_row, self._index(row))
        both_inputs = self._load(_INT32, "inputs", input_row, builder.add(pair, pair))
        inputs = builder.bitcast(self._in_all_lanes(both_inputs), _PAIRS)
        indices = (self._panel, pair, self._index(column), self._index(0))
        weights = self._load(_PAIRS, "panels", *indices)
        function_type = ir.FunctionType(_SUMS, [_PAIRS, _PAIRS])
        function = cgutils.get_or_insert_function(builder.module, function_type, _MULTIPLY_PAIRS)
        return builder.call(function, [weights, inputs])

    def _store(self, row: int, column: int, sums: Any) -> None:
        """Scale a register's sums, add the bias, and write them to their place in `out`."""
        builder = self._builder
        out_row = builder.add(self._first_row, self._index(row))
        first_column = builder.mul(self._panel, self._index(TILE_COLUMNS))
        out_column = builder.add(first_column, self._index(column))
        input_scale = self._load(_FLOATS.element, "input_scales", out_row)
        values = builder.sitofp(sums, _FLOATS)
        values = builder.fmul(values, self._in_all_lanes(input_scale))
        values = builder.fmul(values, self._load(_FLOATS, "scales", out_column))
        values = builder.fadd(values, self._load(_FLOATS, "bias", out_column))
        builder.store(values, self._address(_FLOATS, "out", out_row, out_column), align=1)

    def _address(self, value_type: Any, name: str, *indices: Any) -> Any:
        """Where an item of the named array is, as the address of a value of this type."""
        array = (self._types[name], self._arrays[name])
        item = cgutils.get_item_pointer(self._context, self._builder, *array, indices)
        return self._builder.bitcast(item, value_type.as_pointer())

    def _load(self, value_type: Any, name: str, *indices: Any) -> Any:
        """The value of this type that starts at an item of the named array."""
        return self._builder.load(self._address(value_type, name, *indices), align=1)

    def _in_all_lanes(self, value: Any) -> Any:
        """A register with this 32-bit value in each lane."""
        zeros = ir.VectorType(value.type, _LANES)(None)
        in_first_lane = self._builder.insert_element(zeros, value, _INT32(0))
        return self._builder.shuffle_vector(in_first_lane, zeros, _SUMS(None))
