"""A new model is one class, and one line in the table of models."""

import numpy as np
import pytest

from dbics.etl import phrases
from dbics.schemas.models import MODELS, ModelSpec
from dbics.schemas.network_settings import SampledSettings, feed_forward_presets
from dbics.scoring import decode, rescore
from dbics.training import train
from tests.plain import files

PRESETS = feed_forward_presets(SampledSettings(embedding_width=8, hidden_width=8, epochs=1))
LINES = {
    "initials": ModelSpec("tests.training.new_models:Initials"),
    "bigrams": ModelSpec("tests.training.new_models:Bigrams", presets=PRESETS),
}
FEATURES = {"initials": ["Initials", "InitialsWords", "InitialsUnknown"], "bigrams": ["Bigrams"]}


@pytest.fixture(scope="module")
def tables(toy_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("toy") / "tables"
    phrases(data=toy_data, out=out)
    return out


@pytest.mark.parametrize("name", LINES)
def test_it_trains_joins_the_search_and_rescores(
    toy_data, toy_list, tables, tmp_path, monkeypatch, name
):
    monkeypatch.setitem(MODELS, name, LINES[name])
    train(data=toy_data, model=name, out=tmp_path / "model")
    given = {"model": tmp_path / "model", "trees": toy_list["conllu"]}
    decode(tables=tables, **given, nbest_size=3, pop_limit=20, out=tmp_path / "decoded")
    rescore(nbest=tmp_path / "decoded", **given, out=tmp_path / "rescored")

    lines = [features for _, _, features, *_ in files.entries(tmp_path / "rescored")]
    searched, rescored = (
        np.array([[line[f"{feature}{number}"][0] for feature in FEATURES[name]] for line in lines])
        for number in (0, 1)
    )
    np.testing.assert_allclose(searched, rescored, atol=2e-3)
    assert (searched[:, 0] < 0).all() and searched[:, 0].std() > 0
