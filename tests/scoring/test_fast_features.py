"""The features that score a network without its training code give that code's scores."""

import shutil

import numpy as np
import pytest
from upath import UPath

from dbics.etl.runtime.files.manifests import verify_folder
from dbics.schemas.sentences import Trees
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.features.loading import load_feature
from dbics.scoring.features.neural import NeuralFeature
from dbics.scoring.sources import SourceSentences
from dbics.training.weights import WEIGHTS, compact_weights


@pytest.fixture(scope="module")
def hypotheses(real_tables, real_lm, real_dev):
    trees = Trees.from_arrow(SourceSentences.read(UPath(real_dev["conllu"]), None).table)
    decoder = Decoder.load(real_tables, real_lm).with_settings(pop_limit=30, nbest_size=20)
    return decoder.decode(trees).hypotheses()


@pytest.mark.parametrize("name", ["best", "nnjm"])
def test_it_gives_the_networks_own_scores(real_networks, hypotheses, name):
    folder = UPath(real_networks(name))
    fast, own = load_feature(folder), NeuralFeature(folder, verify_folder(folder, "model"))
    assert type(fast) is not NeuralFeature
    np.testing.assert_allclose(fast.score(hypotheses), own.score(hypotheses), atol=2e-3)


@pytest.mark.parametrize("name", ["best", "nnjm", "swaps"])
def test_embeddings_in_bytes_score_nearly_alike(real_networks, hypotheses, tmp_path, name):
    whole = UPath(real_networks(name))
    compact = UPath(shutil.copytree(whole, tmp_path / "model"))
    compact_weights(compact)
    assert (compact / WEIGHTS).stat().st_size < 0.7 * (whole / WEIGHTS).stat().st_size
    found, expected = (load_feature(folder).score(hypotheses) for folder in (compact, whole))
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.2)
