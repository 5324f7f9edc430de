"""The features that score a network without its training code give that code's scores."""

import numpy as np
import pytest
from upath import UPath

from dbics.etl.runtime.files.manifests import verify_folder
from dbics.schemas.protocols import Beam
from dbics.schemas.sentences import Trees
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.features.loading import load_feature
from dbics.scoring.features.neural import NeuralFeature
from dbics.scoring.sources import SourceSentences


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


@pytest.mark.parametrize("width", [1, 4, 20])
def test_a_beam_keeps_true_scores_and_a_hypothesis_of_each_sentence(
    real_networks, hypotheses, width
):
    feature = load_feature(UPath(real_networks("best")))
    whole = feature.score(hypotheses)
    found = feature.score_in_beam(hypotheses, Beam(width, np.zeros(len(whole)), np.ones(2)))
    kept = ~np.isnan(found[:, 0])
    np.testing.assert_allclose(found[kept], whole[kept], atol=2e-3)
    assert set(hypotheses.sentence[kept]) == set(hypotheses.sentence)
    assert kept.all() == (width == 20)


def test_a_beam_keeps_the_hypothesis_that_its_other_features_favour(real_networks, hypotheses):
    feature = load_feature(UPath(real_networks("best")))
    favoured = np.flatnonzero(np.diff(hypotheses.sentence, append=-1))
    others = np.zeros(len(hypotheses.sentence))
    others[favoured] = 1000
    found = feature.score_in_beam(hypotheses, Beam(1, others, np.ones(2)))
    assert not np.isnan(found[favoured]).any()
