"""What the training thread does outside the network, and how often it waits for the device.

No GPU is needed. `DBICS_STANDIN_CUDA` names a folder with a module `standin_cuda`, whose `cuda()`
makes a device that computes on the CPU. Its `_run` does each operation, and its `COUNTS` hold the
operations, the uploads and the waits.
"""

import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from importlib import import_module

import torch
from upath import UPath

from benchmarks import corpus
from benchmarks.measuring import apart, row
from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas.models import MODELS
from dbics.training.data.batch_stream import BatchStream, Share
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.network import untrained_network
from dbics.training.trainer.back_ends import PlainBackEnd
from dbics.training.trainer.loop import Records, Trainer
from tests import settings

RUNS = (("dbicsnnlm", "gpu"), ("dbicsnnlm", "paper"), ("best", "gpu"))
WARM_STEPS, STEPS = 5, 100  # one report falls among them
WIDTH = 8  # of every layer, since the CPU does the arithmetic; the host's own work is the same


class MarkedTrainer(Trainer):
    """The real loop, which takes a reading before some steps and after them, and then stops."""

    def __init__(self, data, name, preset, device, **overrides):
        dataset = DataFolder(UPath(data))
        chosen = MODELS[name].presets[preset].with_overrides(overrides)
        self.model = untrained_network(name, Vocabularies.from_dataset(dataset, chosen), chosen)
        if not getattr(chosen, "word2vec", False):  # which is slow, and changes no step's cost
            self.model.prepare(dataset)
        self.stream = BatchStream(dataset, self.model.example_table, chosen)
        no_records = Records(UPath("memory://checkpoint"), checkpoint_steps=sys.maxsize)
        super().__init__(self.model, self.stream, chosen, PlainBackEnd(device), no_records)

    def for_each_step(self, read, warm_steps, steps):
        """By how much a step raises each figure that `read` gives, and the units, on average."""
        self._read, self._marks = read, (warm_steps, warm_steps + steps)
        self._readings, self._units = [], 0
        with suppress(StopIteration):
            self.fit()
        before, after = self._readings
        return {name: (after[name] - before.get(name, 0)) / steps for name in after}

    def _take_step(self, micro_batches):
        if self._steps_done in self._marks:
            self._readings.append(self._read() | {"units": self._units})
        if len(self._readings) == len(self._marks):
            raise StopIteration
        self._units += micro_batches[0].units
        return super()._take_step(micro_batches)


class Ledger:
    """Books the training thread's time, and the device's operations, to the innermost account."""

    def __init__(self, counts):
        self.counts, self.totals, self.accounts = counts, Counter(), ["loop"]
        self.last_time = time.thread_time()

    def book(self, account, owner, name):
        """From now on, the owner's function of this name works on this account."""
        function = getattr(owner, name)

        def call(*arguments, **options):
            self.settle()
            self.accounts.append(account)
            operations = self.counts["ops"]
            try:
                return function(*arguments, **options)
            finally:
                self.settle()
                self.accounts.pop()
                self.totals[f"{account} ops"] += self.counts["ops"] - operations

        setattr(owner, name, call)

    def settle(self):
        now = time.thread_time()
        self.totals[self.accounts[-1]] += now - self.last_time
        self.last_time = now

    def read(self):
        self.settle()
        return {**self.counts, **self.totals}


def preparing_seconds(stream, batches=100):
    """A worker's time for one batch."""
    cuts = stream._training_cuts(stream.steps - batches, Share())
    seconds = 0
    for cut in cuts:
        began = time.thread_time()
        cut.table.examples(cut.start, cut.end, cut.seed)
        seconds += time.thread_time() - began
    return seconds / batches


def booked_step(data, name, preset, device, ledger):
    """A step's seconds by account, and its counts. This process must have no other work."""
    widths = {key: WIDTH for key in asdict(MODELS[name].presets[preset]) if key.endswith("_width")}
    trainer = MarkedTrainer(data, name, preset, device, bfloat16=False, **widths)
    ledger.book("network", trainer.model, "losses")
    ledger.book("network", torch.Tensor, "backward")
    ledger.book("optimiser", trainer._optimizer, "step")
    ledger.book("optimiser", trainer._optimizer, "zero_grad")
    return Counter(trainer.for_each_step(ledger.read, WARM_STEPS, STEPS)), trainer.stream


def on_the_cpu(data, name, preset):
    step, stream = booked_step(data, name, preset, "cpu", Ledger(Counter()))
    return (preparing_seconds(stream), step["loop"]), step["loop"]


def on_the_stand_in(data, name, preset):
    sys.path.append(str(settings.folder("DBICS_STANDIN_CUDA")))
    stand_in = import_module("standin_cuda")
    ledger = Ledger(stand_in.COUNTS)
    ledger.book("device", stand_in, "_run")
    with stand_in.cuda():
        step, _ = booked_step(data, name, preset, "cuda", ledger)
    return step, step["loop"]


def outside_the_network(work):
    time_headings = "A worker's batch", "The loop", "The loop, on the stand-in"
    row("Network", "Preset", *time_headings, "The optimiser's operations", "Uploads", "Waits")
    for name, preset in RUNS:
        seconds, _ = apart(on_the_cpu, corpus.data(work), name, preset)
        step, _ = apart(on_the_stand_in, corpus.data(work), name, preset)
        times = (f"{1e3 * each:.1f} ms" for each in (*seconds, step["loop"]))
        counts = (f"{step[count]:g}" for count in ("optimiser ops", "uploads", "waits"))
        row(name, preset, *times, *counts)
