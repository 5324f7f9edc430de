"""The fast network against the paper's equations."""

import pytest
import torch
from upath import UPath

from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas.network_settings import DBiCSNNLMSettings
from dbics.training.data.batch_stream import BatchStream
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.dbics import bicnn
from dbics.training.networks.dbics.model import DBiCSNNLM
from dbics.training.networks.precision import bfloat16, linear
from dbics.training.trainer.optimizers import LazyAdam
from tests.plain import network


@pytest.fixture
def model(real_data, small):
    torch.manual_seed(0)
    settings = DBiCSNNLMSettings(**small | {"batch_units": 512, "vocabulary": 3000})
    return DBiCSNNLM(Vocabularies.from_dataset(DataFolder(UPath(real_data)), settings), settings)


@pytest.fixture
def batch(real_data, model):
    return next(
        BatchStream(DataFolder(UPath(real_data)), model.example_table, model.settings).batches()
    ).examples


def gradients(loss, model):
    return [part.to_dense() for part in torch.autograd.grad(loss, list(model.parameters()))]


@pytest.mark.parametrize("pooling", ["kernel", "tensors"])
def test_loss_and_gradients_equal_the_plain_ones(model, batch, pooling, monkeypatch):
    if pooling == "tensors":  # the path that a GPU takes
        monkeypatch.setattr(
            bicnn._PoolKernel,
            "apply",
            lambda rows, bias, inputs: bicnn.pool_tensors(rows, bias, torch.from_numpy(inputs)),
        )
    fast = model(batch).loss
    plain = network.loss(
        dict(model.named_parameters()), batch, model.source_ids, model.settings.alpha
    )
    torch.testing.assert_close(fast, plain)
    for ours, theirs in zip(gradients(fast, model), gradients(plain, model), strict=True):
        assert (ours - theirs).norm() < 2e-3 * theirs.norm()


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


def test_lazy_adam_equals_sparse_adam():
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
