"""All that a stopped run needs to go on: weights, the optimiser's state and the step."""

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from upath import UPath

from ..etl.files.outputs import whole_file
from ..schemas.errors import DbicsError


def save_tensors(path: UPath, tensors: dict[str, Tensor]) -> None:
    with whole_file(path) as file:
        file.write(save(tensors))


def save_checkpoint(
    path: UPath, model: nn.Module, optimizer: torch.optim.Optimizer, steps: int
) -> None:
    save_tensors(path, _state(model, optimizer) | {"steps": torch.tensor(steps)})


def restore_checkpoint(path: UPath, model: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Returns the number of steps taken."""
    try:
        stored = load(path.read_bytes())
    except SafetensorError as error:
        raise DbicsError(f"{path} is damaged; delete it to start again: {error}") from error
    for name, tensor in _state(model, optimizer).items():
        tensor.copy_(stored[name])
    return int(stored["steps"])


def _state(model: nn.Module, optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    moments = {
        f"{name}:{key}": tensor
        for name, parameter in model.named_parameters()
        for key, tensor in optimizer.state.get(parameter, {}).items()
    }
    return dict(model.state_dict()) | moments
