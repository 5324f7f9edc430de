"""The back ends that train under DeepSpeed, on any number of ranks, with or without ZeRO.

Every rank must call the same methods in the same order.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, nn

from ...schemas.errors import DbicsError
from ...schemas.network_settings import NetworkSettings
from .back_ends import PlainBackEnd
from .deepspeed_config import DeepSpeedConfig
from .optimizers import LazyAdam, divergence

_NEVER = 10**12  # a number of steps that no run reaches
# How long ranks wait for one that works alone. If it dies, they learn of that at once.
_PATIENCE = timedelta(days=30)
_USED_MARK = 1e-25  # a gradient that is not zero, and yet too small to move a weight


class DeepSpeedBackEnd(PlainBackEnd):
    """Trains as one of the ranks that a launcher started. Each holds the whole optimiser."""

    def __init__(self, device: str, config: DeepSpeedConfig) -> None:
        super().__init__(device)
        if self.device.type == "cuda":
            self.device = _own_gpu()
            torch.cuda.set_device(self.device)
        os.environ["DS_ACCELERATOR"] = self.device.type  # or DeepSpeed would take any GPU
        import deepspeed

        # Only inference uses this op, and on a CPU DeepSpeed would spend minutes compiling it.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed()
        self._patient_group = torch.distributed.new_group(backend="gloo", timeout=_PATIENCE)
        self.rank = torch.distributed.get_rank()
        self.ranks = torch.distributed.get_world_size()
        self.micro_batches = config.micro_batches
        self._config = config
        if "OMP_NUM_THREADS" not in os.environ:
            ranks_on_this_machine = int(os.environ.get("LOCAL_SIZE", 1))
            torch.set_num_threads(max(1, torch.get_num_threads() // ranks_on_this_machine))

    def attach(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> nn.Module:
        """Hand the model and its optimiser to DeepSpeed, and give the module that wraps them.

        The embeddings' gradients stay sparse. NCCL cannot reduce those, but DeepSpeed gathers their
        rows instead, whatever carries them.
        """
        self._initialize(model, optimizer, {"gradient_clipping": 0.0})  # the optimiser clips
        # A lone rank has nothing to exchange, and DeepSpeed would still sort and copy every row.
        self._engine.enable_backward_allreduce = self.ranks > 1
        return self._engine

    def learn(self, loss: Tensor, step: int) -> None:
        """As the plain back end's, for the losses of all the ranks added together."""
        parts = self.ranks * self.micro_batches
        self._engine.backward(loss * parts)  # DeepSpeed takes their mean
        self._engine.step()

    def sum_over_ranks(self, values: Tensor) -> Tensor:
        """The sum of every rank's values, which overwrites this rank's."""
        torch.distributed.all_reduce(values)
        return values

    def on_first_rank(self, work: Callable[[], Any]) -> Any:
        """Call `work` on the first rank, and give its result to all. It may take any time.

        All ranks leave together. If `work` raises a `DbicsError`, every rank raises that.
        """
        outcome = None
        if self.rank == 0:
            try:
                outcome = work()
            except DbicsError as error:
                outcome = error
        outcomes: list[Any] = [None] * self.ranks
        torch.distributed.all_gather_object(outcomes, outcome, self._patient_group)
        if isinstance(outcomes[0], DbicsError):
            raise outcomes[0]
        return outcomes[0]

    def _initialize(
        self, model: nn.Module, optimizer: torch.optim.Optimizer, own_config: dict[str, Any]
    ) -> None:
        """Make DeepSpeed's engine, with what this kind of back end adds to its configuration."""
        import deepspeed

        config = own_config | {
            "train_micro_batch_size_per_gpu": 1,  # the stream makes the batches
            "gradient_accumulation_steps": self.micro_batches,
            "steps_per_print": _NEVER,
            "timers": {"throughput": {"enabled": False}},  # it waits for the GPU at every step
        }
        self._optimizer = optimizer
        self._engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)


class ZeroBackEnd(DeepSpeedBackEnd):
    """DeepSpeed with ZeRO 1 or 2: a rank keeps only its part of the optimiser's state.

    Checkpoints hold the whole state all the same, so they suit every back end.
    """

    def build_optimizer(self, model: nn.Module, settings: NetworkSettings) -> torch.optim.Optimizer:
        """An optimiser that leaves clipping to DeepSpeed, since no rank sees a whole gradient."""
        self._clip_norm = settings.clip_norm
        return super().build_optimizer(model, replace(settings, clip_norm=0))

    def attach(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> nn.Module:
        """Have DeepSpeed cut the parameters into parts, and give the module that wraps them."""
        for module in model.modules():
            if isinstance(module, nn.Embedding) and module.sparse:
                module.sparse = False  # ZeRO takes only dense gradients
                module.register_forward_hook(_mark_used_rows)
        # DeepSpeed's own buckets take 2 GB, whatever the model.
        weight_count = sum(parameter.numel() for parameter in model.parameters())
        zero = {"reduce_bucket_size": weight_count} | self._config.zero_optimization
        config = {
            "gradient_clipping": self._clip_norm,
            "zero_optimization": zero,
            "zero_allow_untested_optimizer": True,
        }
        whole_states = dict(optimizer.state)
        self._initialize(model, optimizer, config)
        if isinstance(optimizer, LazyAdam):
            self._keep_own_part(optimizer, whole_states)
        return self._engine

    def learn(self, loss: Tensor, step: int) -> None:
        """As without ZeRO, which would pass over a gradient that is not finite in silence."""
        super().learn(loss, step)
        if self._engine.skipped_steps:
            raise divergence(step)

    def optimizer_state(self, parameter: Tensor) -> dict[str, Tensor]:
        """All that the optimiser keeps for a parameter, gathered from every rank."""
        from deepspeed.utils import safe_get_full_optimizer_state

        state = {}
        for key, part in next(iter(self._optimizer.state.values()), {}).items():
            is_shared = key == "step"
            whole = part if is_shared else safe_get_full_optimizer_state(parameter, key)
            state[key] = whole.to("cpu", copy=True)
        return state

    def _keep_own_part(self, optimizer: LazyAdam, whole_states: dict[Tensor, Any]) -> None:
        """Fill the state of this rank's parts from that of the whole parameters."""
        from deepspeed.utils import safe_set_full_optimizer_state

        optimizer.reset_state()
        self._engine.optimizer._lazy_init_hp_params_optimizer_state()  # as after its first step
        for parameter, whole_state in whole_states.items():
            safe_set_full_optimizer_state(parameter, whole_state["mean"], "mean")
            safe_set_full_optimizer_state(parameter, whole_state["square"], "square")
        steps = max(whole_state["step"] for whole_state in whole_states.values())
        for state in optimizer.state.values():
            state["step"].copy_(steps)


def _mark_used_rows(table: nn.Module, ids: Any, rows: Tensor) -> None:
    """Keep the gradient of the rows that a table looked up from being zero anywhere.

    `LazyAdam` then updates the same weights by a dense gradient as it would by a sparse one.
    """
    if rows.requires_grad:
        rows.register_hook(lambda gradient: gradient + _USED_MARK)


def _own_gpu() -> torch.device:
    """This rank's GPU, among those that the process may see."""
    local_rank = int(os.environ["LOCAL_RANK"])
    gpu_count = torch.cuda.device_count()
    if local_rank >= gpu_count:
        raise DbicsError(f"this machine has more ranks than GPUs, of which it sees {gpu_count}")
    return torch.device("cuda", local_rank)
