"""What a run of training tells of itself: lines of the log, its loss curve and its event file.

Reading a loss makes the host wait for the device. So the losses stay there, and many are read at
once, in a report.
"""

import logging
import math
import time
from datetime import timedelta
from typing import NamedTuple

import torch
from torch import Tensor

from ..data.batch_stream import BatchStream
from .back_ends import PlainBackEnd
from .event_files import EventFile
from .loss_curve import LossCurve
from .optimizers import divergence

log = logging.getLogger(__name__)

_REPORT_STEPS = {"cpu": 10, "cuda": 100}  # between reports, by the type of device
_LINE_SECONDS = 10  # between lines of the log


class TakenStep(NamedTuple):
    """A step of training whose work the device has been given, and may not have finished."""

    number: int  # from 1
    epoch: int  # from 0
    loss: Tensor  # this rank's part of the mean loss for a unit
    units: int
    rates: dict[str, float]  # by the name of the setting


class _Stretch:
    """The totals of some consecutive steps, and the time since they began."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self.steps = 0
        self.loss = 0.0
        self.units = 0

    @property
    def seconds(self) -> float:
        """The time since it began."""
        return time.monotonic() - self._start


class Progress:
    """Collects a run's steps, and reports on them now and then. Every rank makes the same calls.

    With `steps_per_line` the log has a line for every so many steps, in place of one every few
    seconds.
    """

    def __init__(
        self,
        stream: BatchStream,
        back_end: PlainBackEnd,
        curve: LossCurve,
        events: EventFile,
        steps_per_line: int | None,
    ) -> None:
        self._stream = stream
        self._back_end = back_end
        self._curve = curve
        self._events = events
        self._steps_per_line = steps_per_line
        self._report_steps = steps_per_line or _REPORT_STEPS[back_end.device.type]
        self._unreported: list[TakenStep] = []
        self._since_report = _Stretch()
        self._since_line = _Stretch()

    def add(self, step: TakenStep) -> None:
        """Note a step, and report if that is due."""
        self._unreported.append(step)
        if step.number % self._report_steps == 0:
            self.report()

    def report(self) -> None:
        """Wait for the losses of the steps since the last report, check them, and record them."""
        steps, self._unreported = self._unreported, []
        if not steps:
            return
        losses = self._back_end.sum_over_ranks(torch.stack([step.loss for step in steps]))
        for step, loss in zip(steps, losses.tolist(), strict=True):
            if not math.isfinite(loss):
                raise divergence(step.number)
            self._curve.add(step.number, loss)
            self._events.add(step.number, {"train/loss": loss})
            for stretch in (self._since_report, self._since_line):
                stretch.steps += 1
                stretch.loss += loss
                stretch.units += step.units

        last = steps[-1]
        figures = {f"train/{name}": rate for name, rate in last.rates.items()}
        figures["train/units_per_second"] = self._since_report.units / self._since_report.seconds
        self._events.add(last.number, figures)
        self._since_report = _Stretch()
        if self._is_line_due(last.number):
            self._log_line(last)
            self._events.flush()

    def _is_line_due(self, steps_done: int) -> bool:
        """Whether the log should have a line after so many steps."""
        if steps_done == self._stream.steps:
            return True
        if self._steps_per_line:
            return steps_done % self._steps_per_line == 0
        return self._since_line.seconds >= _LINE_SECONDS

    def _log_line(self, last: TakenStep) -> None:
        """Log the mean loss and the speed since the line before."""
        stretch = self._since_line
        seconds_left = stretch.seconds / stretch.steps * (self._stream.steps - last.number)
        log.info(
            f"epoch {last.epoch + 1}/{math.ceil(self._stream.epochs)}, "
            f"step {last.number}/{self._stream.steps}: "
            f"loss {stretch.loss / stretch.steps:.4f}, "
            f"{stretch.units / stretch.seconds:,.0f} units/s, "
            f"{timedelta(seconds=round(seconds_left))} left"
        )
        self._since_line = _Stretch()
