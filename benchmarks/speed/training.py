"""Whole steps of training, beside the plain reading and beside bare matrix products."""

from itertools import islice
from types import SimpleNamespace

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode
from upath import UPath

from benchmarks import corpus
from benchmarks.measuring import apart, row, timed
from benchmarks.speed.rows import beside
from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas.models import MODELS
from dbics.training.data.batch_stream import BatchStream
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.network import untrained_network
from dbics.training.networks.precision import has_bfloat16
from dbics.training.trainer.optimizers import build_optimizer
from tests.plain import network

WARM_STEPS, STEPS = 150, 100  # oneDNN compiles a product for each size that it meets
SIDE = 2048  # of the square matrices whose product sets the machine's rate
CPU = torch.device("cpu")
OVERRIDES = {"dbicsnnlm": {"literal": True, "noise": 10}, "best": {}}  # of the `cpu` presets


class Trainer:
    def __init__(self, data, name, narrow, **overrides):
        torch.manual_seed(1)
        dataset = DataFolder(UPath(data))
        self.settings = MODELS[name].presets["cpu"].with_overrides(overrides)
        vocabularies = Vocabularies.from_dataset(dataset, self.settings)
        self.model = untrained_network(name, vocabularies, self.settings)
        self.model.prepare(dataset)
        self.narrow = narrow
        self.stream = BatchStream(dataset, self.example_table, self.settings)
        self.steps, self.optimizers = self.stream.batches(), self.build_optimizers()

    def example_table(self, buffer):
        return self.model.example_table(buffer)

    def build_optimizers(self):
        return [build_optimizer(self.model, self.settings)]

    def loss(self, examples):
        return self.model(examples, self.narrow).loss

    def learn(self, steps):
        """Their mean loss."""
        losses = []
        for step in steps:
            loss = self.loss(step.examples) / step.units
            loss.backward()
            for optimizer in self.optimizers:
                optimizer.step()
                optimizer.zero_grad()
            losses.append(loss.item())
        return np.mean(losses)


class PlainTrainer(Trainer):
    """The plain reading is of the paper's literal network, and takes the units as they are."""

    def example_table(self, buffer):
        units = self.model.example_table(buffer).units
        return SimpleNamespace(examples=lambda start, end, seed: units.examples(start, end))

    def build_optimizers(self):
        dense, sparse = (g["params"] for g in super().build_optimizers()[0].param_groups)
        return [
            torch.optim.Adam(dense, self.settings.learning_rate),
            torch.optim.SparseAdam(sparse, self.settings.embedding_rate),
        ]

    def loss(self, examples):
        weights = dict(self.model.named_parameters())
        return network.loss(weights, examples, self.model.source_ids, self.settings.alpha)


def timed_steps(trainer):
    trainer.learn(islice(trainer.steps, WARM_STEPS))
    return timed(lambda: trainer.learn(islice(trainer.steps, STEPS)))


def train(kind, data):
    return timed_steps(kind(data, "dbicsnnlm", has_bfloat16(CPU), **OVERRIDES["dbicsnnlm"]))


def beside_plain(work):
    (loss, ours), (plain_loss, theirs) = (
        apart(train, kind, corpus.data(work)) for kind in (Trainer, PlainTrainer)
    )
    np.testing.assert_allclose(loss, plain_loss, rtol=0.01)
    losses = f"Loss {loss:.3f} and {plain_loss:.3f}"
    beside(f"{STEPS} steps of the literal DBiCSNNLM", ours, "Plain PyTorch", theirs, losses)


def operations(trainer):
    """In the matrix products of the timed steps. PyTorch's counter does not know oneDNN's LSTM."""

    def lstm(inputs, from_input, from_state, *_, **__):
        return 2 * inputs[0] * inputs[1] * from_input[0] * (from_input[1] + from_state[1])

    formulas = {
        torch.ops.aten.mkldnn_rnn_layer: lstm,
        torch.ops.aten.mkldnn_rnn_layer_backward: lambda *shapes, **_: 2 * lstm(*shapes),
    }
    with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
        trainer.learn(islice(trainer.stream.batches(WARM_STEPS), STEPS))
    return counter.get_total_flops()


def product_rate(narrow):
    matrix = torch.randn(SIDE, SIDE, dtype=torch.bfloat16 if narrow else torch.float32)
    return 2 * SIDE**3 / min(timed(lambda: matrix @ matrix)[1] for _ in range(5))


def rates(data, name, narrow):
    trainer = Trainer(data, name, narrow, **OVERRIDES[name])
    _, seconds = timed_steps(trainer)
    return (operations(trainer) / seconds, product_rate(narrow)), seconds


def beside_products(work):
    for name in OVERRIDES:
        for narrow in sorted({False, has_bfloat16(CPU)}):
            (ours, most), cost = apart(rates, corpus.data(work), name, narrow)
            speeds = (f"{rate / 1e9:.0f} GFLOPS" for rate in (ours, most))
            row(name, "bfloat16" if narrow else "float32", cost, *speeds, f"{ours / most:.0%}")
