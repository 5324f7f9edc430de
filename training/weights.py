"""Reads a network's stored weights without torch, which is slow to import."""

from safetensors.numpy import load
from upath import UPath

from ..schemas.ragged import Array

WEIGHTS = "weights.safetensors"  # the file in a neural model's folder


def load_arrays(path: UPath) -> dict[str, Array]:
    """The tensors of a safetensors file by name, as writable NumPy arrays."""
    return {name: array.copy() for name, array in load(path.read_bytes()).items()}
