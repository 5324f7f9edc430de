"""DBiCSNNLM's two networks as they train, against the paper's equations and against scoring."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from upath import UPath

from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas.network_settings import DBiCSNNLMSettings
from dbics.scoring.features.loading import load_feature
from dbics.training.data.batch_stream import BatchStream
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.dbics import bicnn, row_operations
from dbics.training.networks.dbics.noise import UnitNoise
from dbics.training.networks.devices import on_device
from dbics.training.networks.network import untrained_network
from dbics.training.networks.precision import bfloat16, linear
from dbics.training.networks.weights import WEIGHTS
from dbics.training.trainer import optimizers
from dbics.training.trainer.optimizers import LazyAdam
from dbics.training.trainer.sparse_updates import sorted_rows
from tests.plain import network


class KeptBuffer:
    """A table whose examples are its buffer."""

    def __init__(self, buffer):
        self.buffer = buffer

    def examples(self, *_):
        return self.buffer


@pytest.fixture(scope="module")
def buffer(real_data):
    stream = BatchStream(DataFolder(UPath(real_data)), KeptBuffer, DBiCSNNLMSettings())
    return next(stream.held_back()).examples


def network_of(data, **settings):
    torch.manual_seed(0)
    settings = DBiCSNNLMSettings(**settings)
    vocabularies = Vocabularies.from_dataset(DataFolder(UPath(data)), settings)
    return untrained_network("dbicsnnlm", vocabularies, settings)


@pytest.fixture(params=[True, False], ids=["literal", "default"])
def model(request, real_data, small):
    return network_of(real_data, **small, vocabulary=3000, literal=request.param)


@pytest.fixture
def batch(model, buffer):
    return model.example_table(buffer).examples(100, 612, seed=0)


def gradients(loss, model):
    return [part.to_dense() for part in torch.autograd.grad(loss, list(model.parameters()))]


def assert_same_gradients(loss, other_loss, model):
    torch.testing.assert_close(loss, other_loss)
    for ours, theirs in zip(gradients(loss, model), gradients(other_loss, model), strict=True):
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()


def test_the_literal_loss_and_gradients_equal_the_plain_ones(real_data, small, buffer):
    model = network_of(real_data, **small, vocabulary=3000, literal=True)
    table = model.example_table(buffer)
    weights = dict(model.named_parameters())
    examples = table.units.examples(100, 612)
    plain = network.loss(weights, examples, model.source_ids, model.settings.alpha)
    assert_same_gradients(model(table.examples(100, 612, seed=0)).loss, plain, model)


def test_the_operations_that_a_gpu_takes_equal_the_kernels(model, batch, monkeypatch):
    by_kernels = model(batch).loss
    monkeypatch.setattr(bicnn._PoolKernel, "apply", bicnn.pool_tensors)
    monkeypatch.setattr(row_operations._SumRowsKernel, "apply", row_operations.sum_rows_of_tensors)
    monkeypatch.setattr(
        row_operations._RowProductsKernel, "apply", row_operations.row_products_of_tensors
    )
    assert_same_gradients(model(batch).loss, by_kernels, model)


@pytest.fixture
def trained_scores(real_data, real_model, small, buffer):
    """The batch of the buffer's first 600 units, and its candidates' scores by a trained model."""
    model = network_of(real_data, **small)
    model.load_state_dict(load_file(real_model / WEIGHTS))
    batch = model.example_table(buffer).examples(0, 600, seed=0)
    return batch, model.scores(on_device(batch, torch.device("cpu"))).detach().numpy()


def test_training_scores_a_gold_unit_as_rescoring_does(trained_scores, real_model, buffer):
    rescored = load_feature(UPath(real_model)).part_scores(buffer.hypotheses)
    np.testing.assert_allclose(trained_scores[1][:, 0], rescored.values[:600], atol=1e-4)


def test_a_trained_model_prefers_a_unit_to_those_that_come_later(trained_scores):
    batch, scores = trained_scores
    has_all = ~batch.is_left_out[:, :5].any(axis=1)
    assert (scores[has_all, :5].argmax(axis=1) == 0).mean() > 0.6  # chance gives 0.2


def test_later_units_are_noise_only_within_their_pair(trained_scores, buffer):
    batch, _ = trained_scores
    units_left = np.concatenate([np.arange(count)[::-1] for count in buffer.unit_counts])[:600]
    np.testing.assert_equal(batch.is_left_out[:, :5], units_left[:, None] < np.arange(5))


def test_attested_noise_translates_the_same_source_word(buffer):
    source = buffer.column("source")
    words = source.values[buffer.unit_spans.source_tokens(source)]
    namesakes = UnitNoise(buffer, DBiCSNNLMSettings()).namesakes
    assert (words[namesakes] == words[:, None]).all()
    assert (namesakes != np.arange(len(words))[:, None]).mean() > 0.5


def test_mixed_precision_stays_close(model, batch):
    exact, mixed = (model(batch, mixed_precision=choice).loss for choice in (False, True))
    assert mixed != exact
    torch.testing.assert_close(mixed, exact, rtol=0.01, atol=0)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (32, 64), (70, 33), (1100, 5), (7, 0)])
def test_a_padded_bfloat16_product_has_the_plain_gradients(rows, columns):
    """Small whole numbers are exact in bfloat16."""
    torch.manual_seed(0)
    shapes = (rows, 6), (columns, 6), (columns,), (rows, columns)
    *given, flow = (torch.randint(-1, 2, shape).float().requires_grad_() for shape in shapes)
    with bfloat16(torch.device("cpu"), enabled=True):
        ours = linear(*given)
    theirs = torch.nn.functional.linear(*given)
    found = [(each, *torch.autograd.grad(each, given, flow)) for each in (ours, theirs)]
    torch.testing.assert_close(*found, rtol=0, atol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_cpus_loss_and_gradients(model, batch):
    on_cpu = gradients(model(batch).loss, model)
    model.cuda()
    for ours, theirs in zip(gradients(model(batch).loss, model), on_cpu, strict=True):
        assert (ours.cpu() - theirs).norm() < 5e-3 * theirs.norm()


@pytest.mark.parametrize("way", ["kernels", "tensors"])
def test_lazy_adam_equals_sparse_adam(way, monkeypatch):
    if way == "tensors":  # the path that a GPU takes
        monkeypatch.setattr(optimizers, "summed_rows", sorted_rows)
        monkeypatch.setattr(optimizers, "adam_on_rows", optimizers.adam_on_copied_rows)
    torch.manual_seed(0)
    start, batches = torch.randn(20, 4), torch.randint(20, (10, 6))

    def trained(optimizer_of):
        table = torch.nn.Embedding.from_pretrained(start.clone(), freeze=False, sparse=True)
        optimizer = optimizer_of([{"params": [table.weight], "lr": 0.1}])
        for rows in batches:
            optimizer.zero_grad()
            (table(rows) ** 2).sum().backward()
            optimizer.step()
        return table.weight

    torch.testing.assert_close(trained(LazyAdam), trained(torch.optim.SparseAdam))
