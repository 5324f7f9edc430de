"""Lanes: LANES float32 values in the processor's vector registers, as a type for kernels.

A sentence has too few positions for the loops that LLVM vectorises by itself, which spend their
time on checks and remainders. So a row is padded to whole lanes, and a kernel steps through it:

    for k in range(0, width, LANES):
        store(out, k, load(left, k) * load(right, k) + broadcast(constant))

Lanes have `+` and `*`. An array's last axis must be contiguous, and no index may be negative.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ...schemas.ragged import Array
from ..runtime.kernels import inner_kernel

LANES = 32  # two registers of AVX-512, or four of AVX2

Lanes = Any  # only kernels can hold such a value
Index = int | tuple[int, int]

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
_FUSED = ["contract"]  # lets a multiplication and an addition be one instruction
_FLOAT_BYTES = 4


class _LanesType(types.Type):
    """Numba's type for lanes."""


_LANES_TYPE = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells Numba that lanes are one of LLVM's vectors."""

    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _FLOATS)


@inner_kernel
def padded_width(width: int) -> int:
    """The least multiple of LANES that holds so many values."""
    return (width + LANES - 1) // LANES * LANES


@inner_kernel
def load(array: Array, index: Index) -> Lanes:
    """The values of a float32 vector or matrix from this index on."""
    return _load(array, index)  # type: ignore[call-arg]


@inner_kernel
def store(array: Array, index: Index, lanes: Lanes) -> None:
    """Write lanes to a float32 vector or matrix from this index on."""
    _store(array, index, lanes)  # type: ignore[call-arg]


@inner_kernel
def broadcast(value: Any) -> Lanes:
    """A number in every lane."""
    return _broadcast(np.float32(value))  # type: ignore[call-arg]


@inner_kernel
def sum_of_lanes(lanes: Lanes) -> np.float32:
    """The sum of all the lanes."""
    return _sum_of_lanes(lanes)  # type: ignore[call-arg]


@inner_kernel
def vector_times_matrix(vector: Array, matrix: Array, column: int) -> Lanes:
    """`vector @ matrix[: len(vector)]`, for the columns from `column` on.

    An addition waits for the one before it, so the even and the odd rows are summed apart.
    """
    even = broadcast(0)
    odd = broadcast(0)
    for half in range(len(vector) // 2):
        row = 2 * half
        even += broadcast(vector[row]) * load(matrix, (row, column))
        odd += broadcast(vector[row + 1]) * load(matrix, (row + 1, column))
    if len(vector) % 2:
        row = len(vector) - 1
        even += broadcast(vector[row]) * load(matrix, (row, column))
    return even + odd


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of the lanes that the first two arguments, an array and an index, name."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        indices = cgutils.unpack_tuple(builder, arguments[1])
    else:
        indices = [arguments[1]]
    address = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(address, _FLOATS.as_pointer())


@intrinsic
def _load(typing_context: Any, array: Any, index: Any) -> Any:
    """`load` in LLVM's instructions."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Write the instructions."""
        return builder.load(_address(context, builder, signature, arguments), align=_FLOAT_BYTES)

    return _LANES_TYPE(array, index), write


@intrinsic
def _store(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store` in LLVM's instructions."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Write the instructions."""
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[-1], address, align=_FLOAT_BYTES)

    return types.void(array, index, lanes), write


@intrinsic
def _broadcast(typing_context: Any, value: Any) -> Any:
    """`broadcast` in LLVM's instructions."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Write the instructions."""
        zeros = _FLOATS(None)
        in_first_lane = builder.insert_element(zeros, arguments[0], _INDICES.element(0))
        return builder.shuffle_vector(in_first_lane, zeros, _INDICES(None))

    return _LANES_TYPE(value), write


@intrinsic
def _sum_of_lanes(typing_context: Any, lanes: Any) -> Any:
    """`sum_of_lanes` in LLVM's instructions, which add the two halves until one value is left."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Write the instructions."""
        (sums,) = arguments
        while sums.type.count > 1:
            half = sums.type.count // 2
            indices = ir.VectorType(_INDICES.element, half)
            lower = builder.shuffle_vector(sums, sums, indices(list(range(half))))
            upper = builder.shuffle_vector(sums, sums, indices(list(range(half, 2 * half))))
            sums = builder.fadd(lower, upper)
        return builder.extract_element(sums, _INDICES.element(0))

    return types.float32(lanes), write


def _define_operators(instruction: str, *operators: Callable[..., Any]) -> None:
    """Make these operators on two lanes stand for one of LLVM's instructions."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Write the instruction."""
        return getattr(builder, instruction)(*arguments, flags=_FUSED)

    apply: Any = intrinsic(lambda typing_context, left, right: (_LANES_TYPE(left, right), write))

    def choose(left: Any, right: Any) -> Any:
        """The implementation for arguments of these types, or None unless both are lanes."""
        if left == right == _LANES_TYPE:
            return lambda left, right: apply(left, right)
        return None

    for function in operators:
        overload(function, strict=False)(choose)  # `strict` would want the annotations repeated


_define_operators("fadd", operator.add, operator.iadd)
_define_operators("fmul", operator.mul)
