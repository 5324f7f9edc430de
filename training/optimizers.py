"""Update rules that touch only the embeddings a batch used, and their schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from ..schemas.network_settings import NetworkSettings
from .sparse_updates import BETAS, EPSILON, adam_rows, summed_rows


def build_optimizer(model: nn.Module, settings: NetworkSettings) -> torch.optim.Optimizer:
    tables = [module.weight for module in model.modules() if isinstance(module, nn.Embedding)]
    others = [p for p in model.parameters() if all(p is not table for table in tables)]
    groups = [
        {"params": others, "lr": settings.learning_rate, "peak": settings.learning_rate},
        {"params": tables, "lr": settings.embedding_rate, "peak": settings.embedding_rate},
    ]
    optimizer = LazyAdam(groups) if settings.optimizer == "adam" else torch.optim.SGD(groups)
    if settings.clip_norm:
        optimizer.register_step_pre_hook(lambda *_: _clip(model.parameters(), settings.clip_norm))
    return optimizer


def set_rates(optimizer: torch.optim.Optimizer, done: float, decay_share: float) -> None:
    """`done` is the share of the steps that has been taken."""
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * (min(1, (1 - done) / decay_share) if decay_share else 1)


class LazyAdam(torch.optim.Optimizer):
    """Adam that leaves a row and its moments alone unless a sparse gradient names it."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})
        for group in self.param_groups:
            for p in group["params"]:
                moments = {"mean": torch.zeros_like(p), "square": torch.zeros_like(p)}
                self.state[p] = moments | {"step": torch.zeros((), device=p.device)}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for p in group["params"]:
                state, update = self.state[p], _lazy_adam if p.grad.is_sparse else _adam
                update([p, state["mean"], state["square"]], p.grad, state["step"], group["lr"])


def _lazy_adam(tensors: list[Tensor], gradient: Tensor, step: Tensor, rate: float) -> None:
    rows, sums = summed_rows(gradient)
    if sums.is_cpu:
        adam_rows(tensors, rows, sums, step.add_(1).item(), rate)
        return
    parts = [tensor.index_select(0, rows) for tensor in tensors]
    _adam(parts, sums, step, rate)
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.index_put_((rows,), part)


def _adam(tensors: list[Tensor], gradient: Tensor, step: Tensor, rate: float) -> None:
    weights, mean, square = tensors
    adam(
        [weights],
        [gradient],
        [mean],
        [square],
        [],
        [step],
        fused=True,
        amsgrad=False,
        beta1=BETAS[0],
        beta2=BETAS[1],
        lr=rate,
        weight_decay=0,
        eps=EPSILON,
        maximize=False,
    )


def _clip(parameters: Iterable[nn.Parameter], largest: float) -> None:
    """PyTorch's own clipping does not take sparse gradients."""
    values = []
    for p in parameters:
        if p.grad is not None and p.grad.is_sparse:
            rows, sums = summed_rows(p.grad)
            p.grad = torch.sparse_coo_tensor(rows[None], sums, p.shape, check_invariants=False)
            values.append(p.grad._values())
        elif p.grad is not None:
            values.append(p.grad)
    torch._foreach_mul_(values, (largest / (nn.utils.get_total_norm(values) + 1e-6)).clamp(max=1))
