"""Optimisers that touch only the embeddings that a batch used, and their rates' schedule."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from ...schemas.errors import DbicsError
from ...schemas.network_settings import NetworkSettings
from .sparse_updates import BETA1, BETA2, EPSILON, AdamState, adam_on_rows, summed_rows

_NORM_EPSILON = 1e-6  # keeps clipping from dividing by zero, as in PyTorch's own


def divergence(step: int) -> DbicsError:
    """The error that stops a run which has diverged at a step, whose number counts from 1."""
    return DbicsError(
        f"training stopped at step {step}: the loss or a weight is NaN or infinite; "
        "lower --learning-rate and --embedding-rate, or set --clip-norm"
    )


def build_optimizer(model: nn.Module, settings: NetworkSettings) -> torch.optim.Optimizer:
    """Adam or SGD for a model, which first clips the gradients if the settings ask for that.

    Its groups of parameters are all but the embeddings, the embeddings with sparse gradients, and
    any other embeddings. A group's `peak` is its rate before any decay.
    """
    tables = [module for module in model.modules() if isinstance(module, nn.Embedding)]
    sparse = [table.weight for table in tables if table.sparse]
    dense = [table.weight for table in tables if not table.sparse]
    embedding_ids = {id(table.weight) for table in tables}
    others = [parameter for parameter in model.parameters() if id(parameter) not in embedding_ids]
    groups: list[dict[str, Any]] = [
        {"params": others, "setting": "learning_rate", "lazy": False},
        {"params": sparse, "setting": "embedding_rate", "lazy": True},
        {"params": dense, "setting": "embedding_rate", "lazy": False},
    ]
    groups = [group for group in groups if group["params"]]
    for group in groups:
        group["lr"] = group["peak"] = getattr(settings, group["setting"])
    optimizer = LazyAdam(groups) if settings.optimizer == "adam" else torch.optim.SGD(groups)
    if settings.clip_norm:
        optimizer.register_step_pre_hook(
            lambda *_: _clip_gradients(model.parameters(), settings.clip_norm)
        )
    return optimizer


def set_learning_rates(
    optimizer: torch.optim.Optimizer, share_done: float, decay_share: float
) -> dict[str, float]:
    """Set each group's rate for the point at which `share_done` of a run's steps have been taken.

    A rate stays at its group's `peak`, and falls linearly to 0 over the last `decay_share` of them.
    Gives the rates by the names of their settings.
    """
    factor = min(1, (1 - share_done) / decay_share) if decay_share else 1
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * factor
    return {group["setting"]: group["lr"] for group in optimizer.param_groups}


class LazyAdam(torch.optim.Optimizer):
    """Adam for both dense and sparse gradients.

    A sparse gradient updates only the rows that it names, and only their moments, so a step's cost
    does not grow with the vocabulary. Under ZeRO the embeddings' gradient is dense and flat. In a
    group that is `lazy`, such a gradient likewise updates only where it is not zero.
    """

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"lazy": False})
        self.reset_state()  # before the first step, so that a checkpoint can be copied into it

    def reset_state(self) -> None:
        """Keep the state of a run's start for the groups' parameters, and for no others."""
        self.state.clear()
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
            dense_states = []
            for parameter in group["params"]:
                state = AdamState(weights=parameter, **self.state[parameter])
                if parameter.grad.is_sparse:
                    _sparse_adam(state, *summed_rows(parameter.grad), group["lr"])
                elif group["lazy"]:
                    _adam_where_not_zero(state, parameter.grad, group["lr"])
                else:
                    dense_states.append(state)
            _dense_adam(dense_states, [state.weights.grad for state in dense_states], group["lr"])


def _sparse_adam(state: AdamState, rows: Tensor, gradients: Tensor, rate: float) -> None:
    """Take Adam's step, in place, on only some rows. They are as `summed_rows` gives them."""
    if gradients.is_cpu:
        adam_on_rows(state, rows, gradients, rate)
    else:
        adam_on_copied_rows(state, rows, gradients, rate)


def adam_on_copied_rows(state: AdamState, rows: Tensor, gradients: Tensor, rate: float) -> None:
    """Copy out some `sorted_rows`, update them as a dense matrix, and copy them back.

    Every copy of a row takes the same step, so it does not matter which is written last.
    """
    first_copies = torch.searchsorted(rows, rows)
    row_state = AdamState(
        weights=state.weights.index_select(0, rows),
        mean=state.mean.index_select(0, rows),
        square=state.square.index_select(0, rows),
        step=state.step,
    )
    _dense_adam([row_state], [gradients.index_select(0, first_copies)], rate)
    state.weights.index_put_((rows,), row_state.weights)
    state.mean.index_put_((rows,), row_state.mean)
    state.square.index_put_((rows,), row_state.square)


def _adam_where_not_zero(state: AdamState, gradient: Tensor, rate: float) -> None:
    """Take Adam's step, in place, on only those weights whose dense gradient is not zero."""
    weights, mean, square, gradient = (tensor.view(-1, 1) for tensor in (*state[:3], gradient))
    rows = gradient[:, 0].nonzero()[:, 0].contiguous()  # each is a single weight
    _sparse_adam(AdamState(weights, mean, square, state.step), rows, gradient[rows], rate)


def _dense_adam(states: list[AdamState], gradients: list[Any], rate: float) -> None:
    """Take Adam's step, in place, on some whole tensors, with PyTorch's fused kernel."""
    adam(
        params=[state.weights for state in states],
        grads=gradients,
        exp_avgs=[state.mean for state in states],
        exp_avg_sqs=[state.square for state in states],
        max_exp_avg_sqs=[],
        state_steps=[state.step for state in states],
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
