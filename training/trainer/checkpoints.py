"""Checkpoints, which hold all that a stopped run of training needs in order to resume."""

from collections.abc import Callable

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from upath import UPath

from ...etl.runtime.files.outputs import atomic_write
from ...schemas.errors import DbicsError
from .back_ends import PlainBackEnd
from .loss_curve import LossCurve


def save_tensors(path: UPath, tensors: dict[str, Tensor]) -> None:
    """Write named tensors to a safetensors file, which appears whole or not at all."""
    with atomic_write(path) as file:
        file.write(save(tensors))


class Checkpoint:
    """The file that holds a run's weights, optimiser state, loss curve and number of steps taken.

    It holds no random state and no place in the data: both follow from the seed and the step.
    Every rank must make each call.
    """

    def __init__(
        self, path: UPath, model: nn.Module, back_end: PlainBackEnd, curve: LossCurve
    ) -> None:
        self._path = path
        self._model = model
        self._back_end = back_end
        self._curve = curve

    def save(self, steps: int) -> None:
        """Write the run's state after this many steps, in place of any earlier state."""
        tensors = self._tensors(self._back_end.optimizer_state) | {"steps": torch.tensor(steps)}
        self._back_end.on_first_rank(lambda: save_tensors(self._path, tensors))

    def restore(self, optimizer: torch.optim.Optimizer) -> int:
        """Load the saved state into the run, and give the steps taken, or 0 if none was saved."""
        if not self._back_end.on_first_rank(self._path.is_file):
            return 0
        try:
            stored = load(self._path.read_bytes())
        except SafetensorError as error:
            message = f"{self._path} is damaged; delete it to start again: {error}"
            raise DbicsError(message) from error
        live_tensors = self._tensors(lambda parameter: optimizer.state.get(parameter, {}))
        for name, tensor in live_tensors.items():
            tensor.copy_(stored[name])
        return int(stored["steps"])

    def _tensors(self, optimizer_state: Callable[[Tensor], dict[str, Tensor]]) -> dict[str, Tensor]:
        """The run's state by name. No tensor is copied here, so writing to one changes the run."""
        tensors = dict(self._model.state_dict())
        for name, parameter in self._model.named_parameters():
            for key, tensor in optimizer_state(parameter).items():
                tensors[f"{name}:{key}"] = tensor
        tensors["curve"] = torch.from_numpy(self._curve.sums)
        return tensors
