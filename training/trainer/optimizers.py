"""Optimisers that touch only the embeddings that a batch used, and their rates' schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from ...schemas.network_settings import NetworkSettings
from .sparse_updates import BETA1, BETA2, EPSILON, AdamState, adam_on_rows, summed_rows

_NORM_EPSILON = 1e-6  # keeps clipping from dividing by zero, as in PyTorch's own


def build_optimizer(model: nn.Module, settings: NetworkSettings) -> torch.optim.Optimizer:
    """Adam or SGD for a model, which first clips the gradients if the settings ask for that.

    It has two groups of parameters, each with its own rate: all but the embeddings, and then the
    embeddings. A group's `peak` is its rate before any decay.
    """
    embeddings = [module.weight for module in model.modules() if isinstance(module, nn.Embedding)]
    embedding_ids = {id(weight) for weight in embeddings}
    others = [parameter for parameter in model.parameters() if id(parameter) not in embedding_ids]
    groups = [
        {"params": others, "lr": settings.learning_rate, "peak": settings.learning_rate},
        {"params": embeddings, "lr": settings.embedding_rate, "peak": settings.embedding_rate},
    ]
    optimizer = LazyAdam(groups) if settings.optimizer == "adam" else torch.optim.SGD(groups)
    if settings.clip_norm:
        optimizer.register_step_pre_hook(
            lambda *_: _clip_gradients(model.parameters(), settings.clip_norm)
        )
    return optimizer


def set_learning_rates(
    optimizer: torch.optim.Optimizer, share_done: float, decay_share: float
) -> None:
    """Set each group's rate for the point at which `share_done` of a run's steps have been taken.

    A rate stays at its group's `peak`, and falls linearly to 0 over the last `decay_share` of them.
    """
    factor = min(1, (1 - share_done) / decay_share) if decay_share else 1
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * factor


class LazyAdam(torch.optim.Optimizer):
    """Adam for both dense and sparse gradients.

    A sparse gradient updates only the rows that it names, and only their moments, so a step's cost
    does not grow with the vocabulary.
    """

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {})
        # The state exists before the first step, so that a checkpoint can be copied into it.
        for group in self.param_groups:
            for parameter in group["params"]:
                self.state[parameter] = {
                    "mean": torch.zeros_like(parameter),
                    "square": torch.zeros_like(parameter),
                    "step": torch.zeros((), device=parameter.device),
                }

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter by its gradient. A closure is not supported, and is ignored."""
        for group in self.param_groups:
            for parameter in group["params"]:
                state = AdamState(weights=parameter, **self.state[parameter])
                if parameter.grad.is_sparse:
                    _sparse_adam(state, parameter.grad, group["lr"])
                else:
                    _dense_adam(state, parameter.grad, group["lr"])


def _sparse_adam(state: AdamState, gradient: Tensor, rate: float) -> None:
    """Take Adam's step, in place, on only the rows that a sparse gradient names."""
    rows, row_gradients = summed_rows(gradient)
    if row_gradients.is_cpu:
        adam_on_rows(state, rows, row_gradients, rate)
        return
    # On a GPU the rows are copied out, updated as a dense matrix, and copied back.
    row_state = AdamState(
        weights=state.weights.index_select(0, rows),
        mean=state.mean.index_select(0, rows),
        square=state.square.index_select(0, rows),
        step=state.step,
    )
    _dense_adam(row_state, row_gradients, rate)
    state.weights.index_put_((rows,), row_state.weights)
    state.mean.index_put_((rows,), row_state.mean)
    state.square.index_put_((rows,), row_state.square)


def _dense_adam(state: AdamState, gradient: Tensor, rate: float) -> None:
    """Take Adam's step, in place, with PyTorch's fused kernel."""
    adam(
        params=[state.weights],
        grads=[gradient],
        exp_avgs=[state.mean],
        exp_avg_sqs=[state.square],
        max_exp_avg_sqs=[],
        state_steps=[state.step],
        fused=True,
        amsgrad=False,
        beta1=BETA1,
        beta2=BETA2,
        lr=rate,
        weight_decay=0,
        eps=EPSILON,
        maximize=False,
    )


def _clip_gradients(parameters: Iterable[nn.Parameter], max_norm: float) -> None:
    """Scale the gradients down, in place, so that their joint norm is at most `max_norm`.

    PyTorch's own clipping does not take sparse gradients.
    """
    gradients = []
    for parameter in parameters:
        if parameter.grad is None:
            continue
        if parameter.grad.is_sparse:  # a row's norm is that of its parts' sum
            rows, row_gradients = summed_rows(parameter.grad)
            parameter.grad = torch.sparse_coo_tensor(
                rows[None], row_gradients, parameter.shape, check_invariants=False
            )
            gradients.append(parameter.grad._values())
        else:
            gradients.append(parameter.grad)
    norm = nn.utils.get_total_norm(gradients)
    scale = (max_norm / (norm + _NORM_EPSILON)).clamp(max=1)
    torch._foreach_mul_(gradients, scale)
