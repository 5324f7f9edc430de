"""A network's stored weights, without torch, which is slow to import.

A compact model stores each row of a long table, such as its embeddings, as bytes and one scale,
and its other matrices in half precision.
"""

import numpy as np
from safetensors.numpy import load, save
from upath import UPath

from ...etl.runtime.files.manifests import relist_file
from ...etl.runtime.files.outputs import atomic_write
from ...schemas.ragged import Array

WEIGHTS = "weights.safetensors"  # the file in a neural model's folder

_SCALES = ".scales"  # ends the name of the rows' scales, after that of their table
_LEAST_ROWS = 2000  # of a table that is worth shrinking; no dense layer of a CPU preset has so many
_LARGEST_BYTE = 127


def load_arrays(path: UPath) -> dict[str, Array]:
    """The tensors of a safetensors file by name, as writable NumPy arrays at full precision."""
    stored = load(path.read_bytes())
    arrays = {}
    for name, array in stored.items():
        if name + _SCALES in stored:
            arrays[name] = array * stored[name + _SCALES]
        elif array.dtype == np.float16:
            arrays[name] = array.astype(np.float32)
        elif not name.endswith(_SCALES):
            arrays[name] = array.copy()
    return arrays


def compact_weights(model: UPath) -> None:
    """Store the weights in a copy of a neural model's folder in about a quarter of the bytes."""
    stored = {}
    for name, array in load_arrays(model / WEIGHTS).items():
        is_matrix = array.ndim == 2 and array.shape[1] > 1 and array.dtype == np.float32
        if is_matrix and len(array) >= _LEAST_ROWS:
            largest = np.abs(array).max(axis=1, keepdims=True)
            scales = np.where(largest > 0, largest / _LARGEST_BYTE, 1)
            stored[name] = (array / scales).round().astype(np.int8)
            stored[name + _SCALES] = scales
        elif is_matrix:
            stored[name] = array.astype(np.float16)
        else:
            stored[name] = array
    with atomic_write(model / WEIGHTS) as file:
        file.write(save(stored))
    relist_file(model, WEIGHTS, WEIGHTS)
