"""Back ends, which take the training steps: plain PyTorch, or DeepSpeed on any number of ranks.

A rank is one of the processes that train a model together, each on its share of every batch.
"""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn

from ...schemas.errors import DbicsError
from ..networks.devices import choose_device

_NEVER = 10**12  # a number of steps that no run reaches


class PlainBackEnd:
    """Trains in this one process, on the CPU or on a GPU. `device` is "auto", "cpu" or "cuda"."""

    rank = 0
    ranks = 1

    def __init__(self, device: str) -> None:
        self.device = choose_device(device)

    def attach(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> nn.Module:
        """Take on the model that `step` will update, and give the module to call for its loss."""
        self._optimizer = optimizer
        return model

    def step(self, loss: Tensor) -> None:
        """Update the weights by the gradient of the loss."""
        loss.backward()
        self._optimizer.step()
        self._optimizer.zero_grad()

    def sum_over_ranks(self, values: Tensor) -> Tensor:
        """The sum of every rank's values, which for the one rank are its own."""
        return values

    def on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Call `work`, which only one rank may do, and give its result."""
        return work()


class DeepSpeedBackEnd(PlainBackEnd):
    """Trains as one of the ranks that DeepSpeed's launcher started.

    ZeRO is off, so every rank holds the whole model, and a checkpoint suits either back end. Every
    rank must call the same methods in the same order.
    """

    def __init__(self, device: str) -> None:
        if not find_spec("deepspeed") or "LOCAL_RANK" not in os.environ:
            raise DbicsError("add dbics's `deepspeed` extra, and start the script with `deepspeed`")
        import deepspeed

        super().__init__(device)
        if self.device.type == "cuda":
            self.device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(self.device)
        # Only inference uses this op, and on a CPU DeepSpeed would spend minutes compiling it.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed()
        self.rank = torch.distributed.get_rank()
        self.ranks = torch.distributed.get_world_size()
        if "OMP_NUM_THREADS" not in os.environ:
            ranks_on_this_machine = int(os.environ.get("LOCAL_SIZE", 1))
            torch.set_num_threads(max(1, torch.get_num_threads() // ranks_on_this_machine))

    def attach(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> nn.Module:
        """Hand the model and its optimiser to DeepSpeed, and give the module that wraps them."""
        import deepspeed

        # The embeddings' gradients stay sparse, as lazy Adam needs. NCCL cannot reduce those, but
        # DeepSpeed gathers their rows instead, whatever carries them.
        config = {
            "train_micro_batch_size_per_gpu": 1,  # the stream makes the batches
            "gradient_clipping": 0.0,  # the optimiser clips, for both back ends
            "zero_optimization": {"stage": 0},
            "steps_per_print": _NEVER,
        }
        self._wrapper, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)
        return self._wrapper

    def step(self, loss: Tensor) -> None:
        """Update the weights by the gradient of all the ranks' losses added together."""
        self._wrapper.backward(loss * self.ranks)  # DeepSpeed averages over the ranks
        self._wrapper.step()

    def sum_over_ranks(self, values: Tensor) -> Tensor:
        """The sum of every rank's values, which overwrites this rank's."""
        torch.distributed.all_reduce(values)
        return values

    def on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Call `work` on the first rank while the others wait, and give its result to all.

        If it raises a `DbicsError`, every rank raises that.
        """
        outcome = None
        if self.rank == 0:
            try:
                outcome = work()
            except DbicsError as error:
                outcome = error
        shared = [outcome]
        torch.distributed.broadcast_object_list(shared)
        if isinstance(shared[0], DbicsError):
            raise shared[0]
        return shared[0]
