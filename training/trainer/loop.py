"""The training loop, which every neural model shares.

Worker threads prepare the batches ahead of it, and it only hands work to the device. It waits for
the device when it reports, measures the held-back pairs or saves.
"""

import logging
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import nn
from upath import UPath

from ...schemas.network_settings import NetworkSettings
from ..data.batch_stream import BatchStream, Feeding, Share, Step, step_seed
from ..networks.devices import host_tensors
from ..networks.precision import has_bfloat16
from .back_ends import PlainBackEnd
from .checkpoints import Checkpoint
from .event_files import EventFile
from .loss_curve import LossCurve
from .optimizers import divergence, set_learning_rates
from .progress import Progress, TakenStep

log = logging.getLogger(__name__)

# The threads that prepare batches, by the type of device. A CPU takes far longer to learn from a
# batch than to prepare it.
_WORKERS = {"cpu": 1, "cuda": 4}


class Records(NamedTuple):
    """Where and how often a run leaves records of itself. None of this changes its result."""

    checkpoint: UPath
    checkpoint_steps: int
    tensorboard: UPath | None = None  # the folder for event files
    steps_per_line: int | None = None  # of the log, if it should not go by the clock


class Trainer:
    """One run of training, which changes its model in place. It resumes from any checkpoint."""

    def __init__(
        self,
        model: nn.Module,
        stream: BatchStream,
        settings: NetworkSettings,
        back_end: PlainBackEnd,
        records: Records,
    ) -> None:
        device = back_end.device
        self._model = model.to(device)
        self._stream = stream
        self._settings = settings
        self._back_end = back_end
        self._records = records
        self._feeding = Feeding(_WORKERS[device.type], partial(host_tensors, device=device))
        self._mixed_precision = settings.bfloat16 and has_bfloat16(device)
        self._optimizer = back_end.build_optimizer(model, settings)
        self.curve = LossCurve(stream.steps, stream.epochs)
        self._checkpoint = Checkpoint(records.checkpoint, model, back_end, self.curve)
        self._steps_done = self._checkpoint.restore(self._optimizer)
        if self._steps_done:
            log.info("resuming after step %d", self._steps_done)
        self._attached_model = back_end.attach(model, self._optimizer)

    def fit(self) -> dict[str, Any]:
        """Take every remaining step. Gives the manifest's counts: steps and held-back figures."""
        back_end = self._back_end
        share = Share(back_end.rank, back_end.ranks, back_end.micro_batches)
        event_folder = self._records.tensorboard if back_end.rank == 0 else None
        with (
            closing(EventFile(event_folder, self._steps_done)) as events,
            closing(self._stream.batches(self._steps_done, share, self._feeding)) as batches,
        ):
            self._take_steps(batches, events)
            self._check_weights()
            figures = self._measure_held_back(self._stream.epochs, events)
        return {"steps": self._steps_done} | figures

    def _take_steps(self, batches: Iterator[Step], events: EventFile) -> None:
        """Learn from all the batches, with the reports and checkpoints that fall among them."""
        records = self._records
        progress = Progress(
            self._stream, self._back_end, self.curve, events, records.steps_per_line
        )
        previous_epoch = None
        while micro_batches := list(islice(batches, self._back_end.micro_batches)):
            epoch = micro_batches[0].epoch
            if previous_epoch not in (None, epoch):
                progress.report()
                self._measure_held_back(epoch, events)
            previous_epoch = epoch

            progress.add(self._take_step(micro_batches))
            if self._steps_done % records.checkpoint_steps == 0:
                progress.report()
                self._check_weights()
                events.flush()
                self._checkpoint.save(self._steps_done)
        progress.report()

    def _take_step(self, micro_batches: list[Step]) -> TakenStep:
        """Update the weights once, by this rank's share of a batch."""
        share_done = self._steps_done / self._stream.steps
        rates = set_learning_rates(self._optimizer, share_done, self._settings.decay_share)
        _seed_dropout(step_seed(self._settings.seed, self._steps_done), self._back_end.device)
        self._steps_done += 1
        losses = []
        epoch, _, units = micro_batches[0]
        for micro_batch in micro_batches:
            loss = self._attached_model(micro_batch.examples, self._mixed_precision).loss / units
            self._back_end.learn(loss, self._steps_done)
            losses.append(loss.detach())
        total_loss = sum(losses[1:], start=losses[0])
        return TakenStep(self._steps_done, epoch, total_loss, units, rates)

    def _check_weights(self) -> None:
        """Stop the run if a weight is NaN or infinite, which only a later loss would show."""
        sums = [parameter.detach().sum() for parameter in self._model.parameters()]
        if not torch.stack(sums).isfinite().all():
            raise divergence(self._steps_done)

    @torch.no_grad()
    def _measure_held_back(self, epochs_done: float, events: EventFile) -> dict[str, float]:
        """Log and give the loss and |log Z| for a unit of the held-back pairs, if there are any.

        Z is the softmax's normaliser, so |log Z| is near 0 if raw scores can pass as log
        probabilities.
        """
        sums = torch.zeros(2, device=self._back_end.device)  # of the loss, and of |log Z|
        units = 0
        self._model.eval()
        for step in self._stream.held_back(self._feeding):
            sums += torch.stack(self._model(step.examples))
            units += step.units
        self._model.train()
        if units == 0:
            return {}
        loss, abs_log_z = (sums / units).tolist()
        message = "epoch %g: held-back loss %.4f, mean |log Z| %.3f"
        log.info(message, round(epochs_done, 2), loss, abs_log_z)
        events.add(self._steps_done, {"held_back/loss": loss, "held_back/abs_log_z": abs_log_z})
        return {"held_back_units": units, "held_back_loss": loss, "held_back_abs_log_z": abs_log_z}


def _seed_dropout(seed: int, device: torch.device) -> None:
    """Seed the device's generator. `torch.manual_seed` is slow, as it sees to every kind."""
    if device.type == "cuda":
        torch.cuda.manual_seed_all(seed)
    else:
        torch.default_generator.manual_seed(seed)
