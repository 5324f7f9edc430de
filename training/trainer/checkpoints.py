"""Checkpoints, which hold all that a stopped run of training needs in order to resume."""

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.errors import DbicsError
from .loss_curve import LossCurve


def save_tensors(path: UPath, tensors: dict[str, Tensor]) -> None:
    """Write named tensors to a safetensors file, which appears whole or not at all."""
    with atomic_write(path) as file:
        file.write(save(tensors))


class Checkpoint:
    """The file that holds a run's weights, optimiser state, loss curve and number of steps taken.

    It holds no random state and no place in the data: both follow from the seed and the step.
    """

    def __init__(
        self, path: UPath, model: nn.Module, optimizer: torch.optim.Optimizer, curve: LossCurve
    ) -> None:
        self._path = path
        self._model = model
        self._optimizer = optimizer
        self._curve = curve

    def save(self, steps: int) -> None:
        """Write the run's state after this many steps, in place of any earlier state."""
        save_tensors(self._path, self._live_tensors() | {"steps": torch.tensor(steps)})

    def restore(self) -> int:
        """Load the saved state into the run, and give the steps taken, or 0 if none was saved."""
        if not self._path.is_file():
            return 0
        try:
            stored = load(self._path.read_bytes())
        except SafetensorError as error:
            message = f"{self._path} is damaged; delete it to start again: {error}"
            raise DbicsError(message) from error
        for name, tensor in self._live_tensors().items():
            tensor.copy_(stored[name])
        return int(stored["steps"])

    def _live_tensors(self) -> dict[str, Tensor]:
        """The run's state by name. These share its memory, so writing to them changes the run."""
        tensors = dict(self._model.state_dict())
        for name, parameter in self._model.named_parameters():
            for key, tensor in self._optimizer.state.get(parameter, {}).items():
                tensors[f"{name}:{key}"] = tensor
        tensors["curve"] = torch.from_numpy(self._curve.sums)
        return tensors
