"""Reads stored tensors, without torch."""

from safetensors import SafetensorError
from safetensors.numpy import load
from upath import UPath

from ..schemas.errors import DbicsError
from ..schemas.ragged import Array

WEIGHTS = "weights.safetensors"


def load_arrays(path: UPath) -> dict[str, Array]:
    try:
        return {name: array.copy() for name, array in load(path.read_bytes()).items()}
    except SafetensorError as error:
        raise DbicsError(f"{path} is damaged: {error}") from error
