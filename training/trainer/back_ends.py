"""The back end that takes the steps of training in plain PyTorch. DeepSpeed's extend it.

A rank is one of the processes that train a model together, each on its share of every batch.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from ...schemas.network_settings import NetworkSettings
from ..networks.devices import choose_device
from .optimizers import build_optimizer


class PlainBackEnd:
    """Trains in this one process, on the CPU or on a GPU. `device` is "auto", "cpu" or "cuda"."""

    rank = 0
    ranks = 1
    micro_batches = 1  # of a rank's share of a batch, whose gradients are accumulated

    def __init__(self, device: str) -> None:
        self.device = choose_device(device)

    def build_optimizer(self, model: nn.Module, settings: NetworkSettings) -> torch.optim.Optimizer:
        """The model's optimiser, into which a checkpoint may be loaded before `attach`."""
        return build_optimizer(model, settings)

    def attach(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> nn.Module:
        """Take on the model that `learn` will update, and give the module to call for its loss."""
        self._optimizer = optimizer
        return model

    def learn(self, loss: Tensor, step: int) -> None:
        """Add the gradient of one micro-batch of a step, and update the weights after its last."""
        loss.backward()
        self._optimizer.step()
        self._optimizer.zero_grad()

    def optimizer_state(self, parameter: Tensor) -> dict[str, Tensor]:
        """All that the optimiser keeps for a parameter, by name."""
        return self._optimizer.state.get(parameter, {})

    def sum_over_ranks(self, values: Tensor) -> Tensor:
        """The sum of every rank's values, which for the one rank are its own."""
        return values

    def on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Call `work`, which only one rank may do, and give its result."""
        return work()
