from collections import Counter

import numpy as np
import pytest
from upath import UPath

from dbics.etl.extraction.data_folder import DataFolder
from dbics.schemas.network_settings import DBiCSNNLMSettings
from dbics.training.networks.dbics.model import DBiCSNNLM
from dbics.training.stream import BatchStream
from dbics.training.vocabularies import Vocabularies


def stream_of(folder, **settings):
    dataset, settings = DataFolder(UPath(folder)), DBiCSNNLMSettings(**settings)
    return BatchStream(
        dataset, DBiCSNNLM(Vocabularies.chosen(dataset, settings), settings).table, settings
    )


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
    ranks = [stream.batches(5, rank, 3) for rank in range(3)]
    for whole, *shares in zip(list(stream.batches())[5:], *ranks, strict=True):
        assert [g for share in shares for g in grams(share.examples)] == grams(whole.examples)


@pytest.mark.parametrize("settings", [{}, {"fresh_noise": True}, {"noise": 30}])
def test_noise_keeps_the_length_of_the_gold_unit(toy_data, settings):
    candidates = next(stream_of(toy_data, **settings).batches()).examples.candidates
    assert candidates.shape[1] == 1 + settings.get("noise", 10)
    assert ((candidates > 0) == (candidates[:, :1] > 0)).all()
    assert (candidates != candidates[:, :1]).any()
