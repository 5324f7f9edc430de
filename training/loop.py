"""The one training loop."""

import logging
import math
import time
from datetime import timedelta
from typing import Any

import torch
from torch import nn
from upath import UPath

from ..schemas.errors import DbicsError
from ..schemas.network_settings import NetworkSettings
from .checkpoints import Checkpoint
from .curve import Curve
from .engines import PlainEngine
from .networks.precision import has_bfloat16
from .optimizers import build_optimizer, set_rates
from .stream import BatchStream

log = logging.getLogger(__name__)

_REPORT_SECONDS = 10


def fit(
    model: nn.Module,
    stream: BatchStream,
    settings: NetworkSettings,
    engine: PlainEngine,
    checkpoint_path: UPath,
    checkpoint_steps: int,
) -> tuple[dict[str, Any], Curve]:
    """Train the model in place, from the checkpoint if there is one. Gives its final figures."""
    optimizer = build_optimizer(model.to(engine.device), settings)
    curve = Curve(stream.steps, settings.epochs)
    checkpoint = Checkpoint(checkpoint_path, model, optimizer, curve)
    if done := checkpoint.restore():
        log.info("resuming after step %d", done)
    module, progress = engine.attach(model, optimizer), _Progress(done, stream.steps)

    epoch, mixed_precision = None, settings.bfloat16 and has_bfloat16(engine.device)
    for step in stream.batches(done, engine.rank, engine.ranks):
        if epoch not in (None, step.epoch):
            _measure_held_back(model, stream, f"epoch {step.epoch}")
        epoch = step.epoch
        set_rates(optimizer, done / stream.steps, settings.decay_share)
        torch.manual_seed(settings.seed << 32 | done)  # so a resumed run samples alike
        loss = module(step.examples, mixed_precision).loss / step.units
        total = engine.total(loss.detach().clone()).item()
        _check_finite(total, done + 1)
        engine.step(loss)
        done += 1
        curve.add(done, total)
        progress.add(f"epoch {epoch + 1}/{settings.epochs}", total, step.units)
        if done % checkpoint_steps == 0 and engine.rank == 0:
            checkpoint.save(done)

    _check_finite(sum(p.detach().sum().item() for p in model.parameters()), done)
    return {"steps": done} | _measure_held_back(model, stream, f"epoch {settings.epochs}"), curve


def _check_finite(value: float, step: int) -> None:
    if not math.isfinite(value):
        raise DbicsError(
            f"training stopped at step {step}: the loss or a weight is NaN or infinite; "
            "lower --learning-rate and --embedding-rate, or set --clip-norm"
        )


@torch.no_grad()
def _measure_held_back(model: nn.Module, stream: BatchStream, when: str) -> dict[str, float]:
    sums, units = torch.zeros(2), 0
    model.eval()
    for step in stream.held_back():
        sums, units = sums + torch.stack(model(step.examples)).cpu(), units + step.units
    model.train()
    if not units:
        return {}
    loss, abs_log_z = (sums / units).tolist()
    log.info("%s: held-back loss %.4f, mean |log Z| %.3f", when, loss, abs_log_z)
    return {"held_back_units": units, "held_back_loss": loss, "held_back_abs_log_z": abs_log_z}


class _Progress:
    """Logs the loss and speed since the last line."""

    def __init__(self, done: int, steps: int) -> None:
        self._done, self._steps = done, steps
        self._restart()

    def add(self, epoch: str, loss: float, units: int) -> None:
        self._done += 1
        self._loss += loss
        self._units += units
        seconds, recent = time.monotonic() - self._since, self._done - self._reported
        if seconds >= _REPORT_SECONDS or self._done == self._steps:
            left = timedelta(seconds=round(seconds / recent * (self._steps - self._done)))
            log.info(
                f"{epoch}, step {self._done}/{self._steps}: loss {self._loss / recent:.4f}, "
                f"{self._units / seconds:,.0f} units/s, {left} left"
            )
            self._restart()

    def _restart(self) -> None:
        self._since, self._reported = time.monotonic(), self._done
        self._loss: float = 0
        self._units: int = 0
