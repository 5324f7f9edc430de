"""The device that a network runs on."""

import torch

from ...schemas.errors import DbicsError, check_choice
from ...schemas.settings import DEVICES


def choose_device(name: str) -> torch.device:
    """The device that "auto", "cpu" or "cuda" stands for. "auto" is a GPU if there is one."""
    check_choice("device", name, DEVICES)
    if name == "cuda" and not torch.cuda.is_available():
        raise DbicsError("the device is cuda, but PyTorch sees no GPU")
    on_gpu = name != "cpu" and torch.cuda.is_available()
    return torch.device("cuda" if on_gpu else "cpu")
