"""Asks the processor for memory that a kernel will soon read, so that many reads wait at once."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ...schemas.ragged import Array
from .kernels import inner_kernel

# The last three arguments of LLVM's prefetch: for reading, into the nearest cache, as data.
_PREFETCH_FLAGS = (0, 3, 1)


@intrinsic
def _prefetch_address(typing_context: Any, address: Any) -> Any:
    """LLVM's prefetch of an address, which need not be valid."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Write the instruction."""
        values = [builder.inttoptr(arguments[0], cgutils.voidptr_t)]
        values += [cgutils.int32_t(flag) for flag in _PREFETCH_FLAGS]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), values)

    return types.void(types.intp), write


@inner_kernel
def prefetch(array: Array, index: int) -> None:
    """Start to load an item of a flat array. An index outside the array does no harm."""
    address = np.int64(array.ctypes.data) + index * array.itemsize
    _prefetch_address(address)  # type: ignore[call-arg]
