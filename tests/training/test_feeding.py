"""Batches as a GPU needs them: made ahead by workers, with nothing left for the host to do."""

import threading

import numpy as np
import pytest
import torch
from upath import UPath

from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas import DbicsError
from dbics.schemas.models import MODELS
from dbics.training import train
from dbics.training.data.batch_stream import BatchStream, Feeding, Share
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.network import untrained_network
from dbics.training.trainer.back_ends import PlainBackEnd
from dbics.training.trainer.checkpoints import Checkpoint

NETWORKS = [name for name, spec in MODELS.items() if not spec.counted]


def network_and_stream(data, name, **overrides):
    dataset = DataFolder(UPath(data))
    settings = MODELS[name].presets["cpu"].with_overrides({"vocabulary": 600} | overrides)
    network = untrained_network(name, Vocabularies.from_dataset(dataset, settings), settings)
    network.prepare(dataset)
    return network, BatchStream(dataset, network.example_table, settings, max_steps=8)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        *((name, {}) for name in NETWORKS),
        ("best", {"coverage": True, "tree_layers": 1}),
        ("dbicsnnlm", {"literal": True}),
    ],
)
def test_a_loss_never_reads_from_the_device(toy_data, name, more):
    """A tensor on the device `meta` has no values, so any read of one fails."""
    network, stream = network_and_stream(toy_data, name, batch_units=32, **more)
    first, *_ = stream.batches()
    assert network.to("meta")(first.examples).loss.is_meta


@pytest.mark.parametrize("name", ["dbicsnnlm", "best", "nnjm"])
def test_workers_and_resuming_change_no_batch(toy_data, name):
    def note_thread(examples):
        threads.add(threading.current_thread())
        return examples

    threads = set()
    _, stream = network_and_stream(toy_data, name)
    by_many = list(stream.batches(3, Share(), Feeding(4, note_thread)))
    np.testing.assert_equal(by_many, list(stream.batches())[3:])
    assert len(by_many) == 5 and threading.current_thread() not in threads


def test_a_spoilt_weight_is_not_checkpointed(toy_data, small, tmp_path, monkeypatch):
    """No loss shows it yet, as it comes with the last step before the checkpoint."""

    def learn_and_spoil(back_end, loss, step):
        learn(back_end, loss, step)
        if step == 4:
            back_end._optimizer.param_groups[1]["params"][0].data[-1, 0] = torch.nan

    learn, saved = PlainBackEnd.learn, []
    options = small | {"data": toy_data, "max_steps": 6, "checkpoint_steps": 2}
    monkeypatch.setattr(PlainBackEnd, "learn", learn_and_spoil)
    monkeypatch.setattr(Checkpoint, "save", lambda checkpoint, steps: saved.append(steps))
    with pytest.raises(DbicsError, match="stopped at step 4"):
        train(**options, out=tmp_path / "model")
    assert saved == [2] and not (tmp_path / "model").exists()
