"""The product of a short vector and a small matrix, in the processor's vector registers.

A sentence has too few positions for the loops that LLVM vectorises by itself, and a call to BLAS
would cost more than the product.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...schemas.ragged import Array
from ..runtime.kernels import inner_kernel

LANES = 32  # the float32 values that are multiplied at once: four registers of AVX2

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_FUSED = ["contract"]  # lets a multiplication and an addition be one instruction
_FLOAT_BYTES = 4


@inner_kernel
def padded_width(width: int) -> int:
    """The least multiple of LANES that holds so many values."""
    return (width + LANES - 1) // LANES * LANES


@inner_kernel
def vector_times_matrix(vector: Array, matrix: Array, out: Array) -> None:
    """Write `vector @ matrix` to the start of `out`. The matrix has a `padded_width`."""
    for column in range(0, matrix.shape[1], LANES):
        _product_of_lanes(vector, matrix, out, column)  # type: ignore[call-arg]


@intrinsic
def _product_of_lanes(typing_context: Any, vector: Any, matrix: Any, out: Any, column: Any) -> Any:
    """`out[lanes] = vector @ matrix[:, lanes]`, for the LANES columns from `column` on."""
    return types.void(vector, matrix, out, column), _write_instructions


def _write_instructions(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Write `_product_of_lanes` in LLVM's instructions."""

    def address(argument: int, *indices: Any) -> Any:
        """Where an item of one of the array arguments is."""
        array_type = signature.args[argument]
        array = context.make_array(array_type)(context, builder, arguments[argument])
        return cgutils.get_item_pointer(context, builder, array_type, array, indices)

    def lanes_at(argument: int, *indices: Any) -> Any:
        """The same address, as that of LANES values."""
        return builder.bitcast(address(argument, *indices), _FLOATS.as_pointer())

    vector, matrix, out = range(3)
    column = arguments[-1]
    zeros = _FLOATS(None)
    total = cgutils.alloca_once_value(builder, zeros)
    row_count = context.make_array(signature.args[vector])(context, builder, arguments[0]).nitems
    with cgutils.for_range(builder, row_count) as loop:
        factor = builder.load(address(vector, loop.index))
        in_first_lane = builder.insert_element(zeros, factor, _INDICES.element(0))
        in_all_lanes = builder.shuffle_vector(in_first_lane, zeros, _INDICES(None))
        row = builder.load(lanes_at(matrix, loop.index, column), align=_FLOAT_BYTES)
        term = builder.fmul(in_all_lanes, row, flags=_FUSED)
        builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
    builder.store(builder.load(total), lanes_at(out, column), align=_FLOAT_BYTES)
