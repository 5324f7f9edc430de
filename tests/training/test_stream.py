import shutil
from collections import Counter
from functools import partial

import numpy as np
import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.extraction.data_folder import PAIR_COLUMNS, DataFolder
from dbics.schemas.network_settings import DBiCSNNLMSettings, NetworkSettings
from dbics.training.data.batch_stream import BatchStream, Share
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.dbics.examples import UnitTable
from tests.stored.samples import ARCHIVES, unpacked


class Units(UnitTable):
    """A table whose batches are the units themselves, which no network has planned for."""

    def examples(self, start, end, seed):
        return super().examples(start, end)


def stream_of(folder, **settings):
    dataset, settings = DataFolder(UPath(folder)), DBiCSNNLMSettings(**settings)
    vocabularies = Vocabularies.from_dataset(dataset, settings)
    make_table = partial(Units, vocabularies=vocabularies, context=settings.context)
    return BatchStream(dataset, make_table, settings)


def grams(examples):
    """Each example's history and gold unit."""
    rows = np.column_stack([examples.history, examples.gold])
    return [unit.tobytes() for unit in np.hstack([examples.source[rows], examples.target[rows]])]


def test_each_epoch_gives_every_unit_once_in_a_new_order(toy_data):
    stream = stream_of(toy_data, epochs=2)
    steps = list(stream.batches())
    first, second = ([g for s in steps if s.epoch == e for g in grams(s.examples)] for e in (0, 1))
    held = sum(len(step.examples.gold) for step in stream.held_back())
    assert len(steps) == stream.steps
    assert held and len(first) + held == DataFolder(UPath(toy_data)).manifest.counts["units"]
    assert first != second and Counter(first) == Counter(second)


def test_ranks_share_out_each_batch(toy_data):
    stream = stream_of(toy_data, epochs=1)
    ranks = [stream.batches(5, Share(rank, 3)) for rank in range(3)]
    for whole, *shares in zip(list(stream.batches())[5:], *ranks, strict=True):
        assert [g for share in shares for g in grams(share.examples)] == grams(whole.examples)


@pytest.mark.parametrize("settings", [{}, {"fresh_noise": True}, {"noise": 30}])
def test_noise_keeps_the_length_of_the_gold_unit(toy_data, settings):
    candidates = next(stream_of(toy_data, **settings).batches()).examples.candidates
    assert candidates.shape[1] == 1 + settings.get("noise", 6)
    assert ((candidates > 0) == (candidates[:, :1] > 0)).all()
    assert (candidates != candidates[:, :1]).any()


class UnitCounts:
    """A table whose examples are the columns that its buffer read, and the units that it holds."""

    def __init__(self, buffer):
        self.seen = set(buffer.pairs.schema.names), buffer.unit_counts.sum()

    def examples(self, start, end, seed):
        return self.seen


def test_other_networks_read_no_units_and_take_the_same_steps(toy_data, tmp_path):
    folder = shutil.copytree(toy_data, tmp_path / "data")
    dataset = DataFolder(UPath(folder))
    shutil.rmtree(folder / "units")
    (folder / "ibm1.parquet").unlink()
    steps = list(BatchStream(dataset, UnitCounts, NetworkSettings(epochs=1)).batches())
    sizes = sorted(step.units for step in steps)
    assert sizes == sorted(step.units for step in stream_of(toy_data, epochs=1).batches())
    assert steps[0].examples == ({"id", *PAIR_COLUMNS}, sum(sizes))


@pytest.mark.parametrize("settings", [{}, {"fresh_noise": True}, {"context": "both"}])
def test_units_inside_the_shards_of_format_version_1_give_the_same_batches(tmp_path, settings):
    sample = unpacked(ARCHIVES[0], tmp_path / "sample")
    corpus = {"trees": "0.conllu", "target": "0.en", "alignment": "0.align"}
    extract(**{role: sample / name for role, name in corpus.items()}, noise=10, out=tmp_path / "2")
    streams = [stream_of(folder, **settings) for folder in (sample / "data", tmp_path / "2")]
    np.testing.assert_equal(*([*stream.batches(), *stream.held_back()] for stream in streams))
