"""Large arrays as .npy files: written a piece at a time, and read by memory map."""

import io
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
from upath import UPath

from ....schemas.ragged import Array
from .outputs import atomic_write
from .paths import is_local


def save_array(path: UPath, dtype: npt.DTypeLike, rows: int, pieces: Iterable[Array]) -> None:
    descriptor = np.lib.format.dtype_to_descr(np.dtype(dtype))
    with atomic_write(path) as file:
        header = {"descr": descriptor, "fortran_order": False, "shape": (int(rows),)}
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).view(np.uint8).data)


def map_array(path: UPath, *, shared: bool = False) -> Array:
    """Changes reach the file only if it is `shared`. A remote file is read into memory."""
    if is_local(path):
        return np.asarray(np.load(path.path, mmap_mode="r+" if shared else "c"))
    return np.load(io.BytesIO(path.read_bytes()))
