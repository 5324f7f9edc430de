"""The device that a network runs on, and how a batch gets there.

A batch is NumPy arrays in tuples and lists, nested in any way. Anything else in it stays as it is.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...schemas.errors import DbicsError, check_choice
from ...schemas.ragged import Array
from ...schemas.settings import DEVICES


def choose_device(name: str) -> torch.device:
    """The device that "auto", "cpu" or "cuda" stands for. "auto" is a GPU if there is one."""
    check_choice("device", name, DEVICES)
    if name == "cuda" and not torch.cuda.is_available():
        raise DbicsError("the device is cuda, but PyTorch sees no GPU")
    on_gpu = name != "cpu" and torch.cuda.is_available()
    return torch.device("cuda" if on_gpu else "cpu")


def host_tensors(batch: Any, device: torch.device) -> Any:
    """The batch as tensors on the host. For a GPU they are pinned, so that it can fetch them."""
    if device.type == "cuda" and torch.accelerator.is_available():
        return _map_arrays(_pinned, batch)
    return _map_arrays(torch.as_tensor, batch)


def on_device(batch: Any, device: torch.device) -> Any:
    """The batch as tensors on a device. The host does not wait for the copies of pinned ones."""
    return _map_arrays(lambda array: torch.as_tensor(array).to(device, non_blocking=True), batch)


def _pinned(array: Array) -> Tensor:
    """A copy of an array in pinned memory. NumPy fills it, since torch would start more threads."""
    tensor = torch.empty(array.shape, dtype=torch.as_tensor(array).dtype, pin_memory=True)
    tensor.numpy()[...] = array
    return tensor


def _map_arrays(function: Callable[[Any], Tensor], batch: Any) -> Any:
    """A batch of the same form, with the function's result in place of each array or tensor."""
    if isinstance(batch, np.ndarray | Tensor):
        return function(batch)
    if not isinstance(batch, tuple | list):
        return batch
    parts = [_map_arrays(function, part) for part in batch]
    is_named_tuple = hasattr(batch, "_fields")
    return type(batch)(*parts) if is_named_tuple else type(batch)(parts)
