"""All that a stopped run needs to go on: weights, the optimiser's state, the curve and the step."""

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from upath import UPath

from ..etl.runtime.files.outputs import atomic_write
from ..schemas.errors import DbicsError
from .curve import Curve


def save_tensors(path: UPath, tensors: dict[str, Tensor]) -> None:
    with atomic_write(path) as file:
        file.write(save(tensors))


class Checkpoint:
    def __init__(
        self, path: UPath, model: nn.Module, optimizer: torch.optim.Optimizer, curve: Curve
    ) -> None:
        self._path, self._model, self._optimizer, self._curve = path, model, optimizer, curve

    def save(self, steps: int) -> None:
        save_tensors(self._path, self._state() | {"steps": torch.tensor(steps)})

    def restore(self) -> int:
        """Returns the number of steps taken, which is 0 if nothing was saved."""
        if not self._path.is_file():
            return 0
        try:
            stored = load(self._path.read_bytes())
        except SafetensorError as error:
            message = f"{self._path} is damaged; delete it to start again: {error}"
            raise DbicsError(message) from error
        for name, tensor in self._state().items():
            tensor.copy_(stored[name])
        return int(stored["steps"])

    def _state(self) -> dict[str, Tensor]:
        moments = {
            f"{name}:{key}": tensor
            for name, parameter in self._model.named_parameters()
            for key, tensor in self._optimizer.state.get(parameter, {}).items()
        }
        return {**self._model.state_dict(), **moments, "curve": torch.from_numpy(self._curve.sums)}
