"""The training loop, which every neural model shares."""

import logging
import math
import time
from datetime import timedelta
from typing import Any

import torch
from torch import nn
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.network_settings import NetworkSettings
from ..data.batch_stream import BatchStream
from ..networks.precision import has_bfloat16
from .back_ends import PlainBackEnd
from .checkpoints import Checkpoint
from .loss_curve import LossCurve
from .optimizers import build_optimizer, set_learning_rates

log = logging.getLogger(__name__)

_REPORT_SECONDS = 10  # between lines of progress
# PyTorch's generator for the CPU reads only 32 bits of a seed. Runs start this far apart among
# them, which is 2³² over the golden ratio, so that no two runs' steps overlap.
_SEED_COUNT = 1 << 32
_RUN_STRIDE = 0x9E3779B9


def fit(
    model: nn.Module,
    stream: BatchStream,
    settings: NetworkSettings,
    back_end: PlainBackEnd,
    checkpoint_path: UPath,
    checkpoint_steps: int,
) -> tuple[dict[str, Any], LossCurve]:
    """Train the model in place on the whole stream, from the checkpoint if there is one.

    A checkpoint is saved every `checkpoint_steps`. Gives the counts for the model's manifest, which
    are its steps and its held-back figures, and the curve of its training loss.
    """
    model.to(back_end.device)
    optimizer = build_optimizer(model, settings)
    curve = LossCurve(stream.steps, settings.epochs)
    checkpoint = Checkpoint(checkpoint_path, model, optimizer, curve)
    steps_done = checkpoint.restore()
    if steps_done:
        log.info("resuming after step %d", steps_done)
    attached_model = back_end.attach(model, optimizer)
    progress = _ProgressLog(steps_done, stream.steps, settings.epochs)
    mixed_precision = settings.bfloat16 and has_bfloat16(back_end.device)

    previous_epoch = None
    for step in stream.batches(steps_done, back_end.rank, back_end.ranks):
        if previous_epoch is not None and step.epoch != previous_epoch:
            _measure_held_back(model, stream, epochs_done=step.epoch)
        previous_epoch = step.epoch

        set_learning_rates(optimizer, steps_done / stream.steps, settings.decay_share)
        # Each step has its own seed, so that a resumed run samples as an unbroken one does.
        torch.manual_seed(step_seed(settings.seed, steps_done))
        rank_loss = attached_model(step.examples, mixed_precision).loss / step.units
        loss = back_end.sum_over_ranks(rank_loss.detach().clone()).item()
        _check_finite(loss, steps_done + 1)
        back_end.step(rank_loss)
        steps_done += 1

        curve.add(steps_done, loss)
        progress.add(step.epoch, loss, step.units)
        if steps_done % checkpoint_steps == 0 and back_end.rank == 0:
            checkpoint.save(steps_done)

    # No later loss would show that the last step spoilt a weight.
    weight_sum = sum(parameter.detach().sum().item() for parameter in model.parameters())
    _check_finite(weight_sum, steps_done)
    figures = _measure_held_back(model, stream, epochs_done=settings.epochs)
    return {"steps": steps_done} | figures, curve


def step_seed(run_seed: int, step: int) -> int:
    """The seed of one step's dropout and samples. With the default seed it is the step itself."""
    return ((run_seed - NetworkSettings.seed) * _RUN_STRIDE + step) % _SEED_COUNT


def _check_finite(value: float, step: int) -> None:
    """Stop the run, with advice, if a loss or a sum of weights at this step is NaN or infinite."""
    if not math.isfinite(value):
        raise DbicsError(
            f"training stopped at step {step}: the loss or a weight is NaN or infinite; "
            "lower --learning-rate and --embedding-rate, or set --clip-norm"
        )


@torch.no_grad()
def _measure_held_back(model: nn.Module, stream: BatchStream, epochs_done: int) -> dict[str, float]:
    """Log and give the loss and |log Z| for a unit of the held-back pairs, if there are any.

    Z is the softmax's normaliser, so |log Z| is near 0 if raw scores can pass as log probabilities.
    """
    sums = torch.zeros(2)  # of the loss, and of |log Z|
    units = 0
    model.eval()
    for step in stream.held_back():
        sums += torch.stack(model(step.examples)).cpu()
        units += step.units
    model.train()
    if units == 0:
        return {}
    loss, abs_log_z = (sums / units).tolist()
    log.info("epoch %d: held-back loss %.4f, mean |log Z| %.3f", epochs_done, loss, abs_log_z)
    return {"held_back_units": units, "held_back_loss": loss, "held_back_abs_log_z": abs_log_z}


class _ProgressLog:
    """Logs a line every few seconds, with the mean loss and the speed since the line before."""

    def __init__(self, steps_done: int, steps: int, epochs: int) -> None:
        self._steps_done = steps_done
        self._steps = steps
        self._epochs = epochs
        self._start_interval()

    def add(self, epoch: int, loss: float, units: int) -> None:
        """Count a finished step of an epoch, which counts from 0, and log a line if one is due."""
        self._steps_done += 1
        self._interval_steps += 1
        self._interval_loss += loss
        self._interval_units += units
        seconds = time.monotonic() - self._interval_start
        if seconds < _REPORT_SECONDS and self._steps_done < self._steps:
            return

        seconds_left = seconds / self._interval_steps * (self._steps - self._steps_done)
        log.info(
            f"epoch {epoch + 1}/{self._epochs}, step {self._steps_done}/{self._steps}: "
            f"loss {self._interval_loss / self._interval_steps:.4f}, "
            f"{self._interval_units / seconds:,.0f} units/s, "
            f"{timedelta(seconds=round(seconds_left))} left"
        )
        self._start_interval()

    def _start_interval(self) -> None:
        """Begin the stretch of steps that the next line will describe."""
        self._interval_start = time.monotonic()
        self._interval_steps: int = 0
        self._interval_loss: float = 0
        self._interval_units: int = 0
