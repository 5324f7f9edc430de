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
    """Write the pieces end to end as one flat array, without holding it all in memory.

    The file's header comes first, so `rows` must give the pieces' total length in advance.
    """
    header = {
        "descr": np.lib.format.dtype_to_descr(np.dtype(dtype)),
        "fortran_order": False,
        "shape": (int(rows),),
    }
    with atomic_write(path) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).view(np.uint8).data)


def map_array(path: UPath, *, shared: bool = False) -> Array:
    """Open a .npy file as a writable array: a local file by memory map, a remote one in memory.

    Writes to the array reach the file only if it is local and `shared`.
    """
    if is_local(path):
        return np.asarray(np.load(path.path, mmap_mode="r+" if shared else "c"))
    return np.load(io.BytesIO(path.read_bytes()))
