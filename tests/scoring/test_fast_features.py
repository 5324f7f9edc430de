"""The features that score a network without its training code give that code's scores."""

import pickle
import shutil

import numpy as np
import pytest
from upath import UPath

from dbics.etl.runtime.files.manifests import verify_folder
from dbics.schemas import DbicsError
from dbics.schemas.sentences import Trees
from dbics.scoring.decoding.decoder import Decoder
from dbics.scoring.features.layers import linear_layers
from dbics.scoring.features.layers.integer_products import HAS_INTEGER_PRODUCTS
from dbics.scoring.features.loading import load_feature
from dbics.scoring.features.neural import NeuralFeature
from dbics.scoring.nbest.sources import SourceSentences
from dbics.scoring.scorers import Scorers
from dbics.training import train
from dbics.training.networks.weights import WEIGHTS, compact_weights, load_arrays
from tests.plain import files


@pytest.fixture(scope="module")
def hypotheses(real_tables, real_lm, real_dev):
    trees = Trees.from_arrow(SourceSentences.read(UPath(real_dev["conllu"]), None).table)
    decoder = Decoder.load(real_tables, real_lm).with_settings(pop_limit=30, nbest_size=20)
    return decoder.decode(trees).hypotheses()


@pytest.mark.parametrize("name", ["best", "nnjm"])
def test_it_gives_the_networks_own_scores(real_networks, hypotheses, name, monkeypatch):
    monkeypatch.setattr(linear_layers, "HAS_INTEGER_PRODUCTS", False)
    folder = UPath(real_networks(name))
    fast, own = load_feature(folder), NeuralFeature(folder, verify_folder(folder, "model"))
    assert type(fast) is not NeuralFeature
    np.testing.assert_allclose(fast.score(hypotheses), own.score(hypotheses), atol=5e-4)
    parts, own_parts = fast.part_scores(hypotheses), own.part_scores(hypotheses)
    assert (parts.offsets == own_parts.offsets).all()
    np.testing.assert_allclose(parts.values, own_parts.values, atol=1e-4)


def test_integer_products_move_no_words_score_far(real_networks, hypotheses):
    """Their rounding adds up over a translation's words, so a total's bound grows with it."""
    folder = UPath(real_networks("best"))
    fast, own = load_feature(folder), NeuralFeature(folder, verify_folder(folder, "model"))
    parts, own_parts = fast.part_scores(hypotheses), own.part_scores(hypotheses)
    np.testing.assert_allclose(parts.values, own_parts.values, atol=2e-3)
    np.testing.assert_allclose(fast.score(hypotheses), own.score(hypotheses), atol=2e-3, rtol=2e-5)


@pytest.mark.parametrize("settings", [{}, {"tree_layers": 2}])
def test_best_has_attention_only_if_it_is_asked_for(real_data, hypotheses, tmp_path, settings):
    folder = UPath(tmp_path / "model")
    sizes = {"embedding_width": 8, "hidden_width": 8, "vocabulary": 300, "batch_units": 2048}
    manifest = train(data=real_data, model="best", out=folder, epochs=1, **sizes, **settings)
    names = load_arrays(folder / WEIGHTS)
    layers = {name.split(".")[2] for name in names if name.startswith("encoder.layers.")}
    assert len(layers) == settings.get("tree_layers", 0)
    fast, own = load_feature(folder), NeuralFeature(folder, manifest)
    np.testing.assert_allclose(fast.score(hypotheses), own.score(hypotheses), atol=2e-3)


@pytest.mark.skipif(not HAS_INTEGER_PRODUCTS, reason="needs AVX2")
def test_best_gives_the_same_digits_in_any_batch(real_networks, real_list):
    scorers = Scorers.load(real_networks("best"))
    trees = Trees.from_arrow(SourceSentences.read(UPath(real_list["trees"]), None).table)
    entries = list(files.entries(real_list["nbest"]))[:600]
    sentence, texts = [x[0] for x in entries], [x[1] for x in entries]

    def scores(rows):
        return scorers.score(scorers.make_hypotheses(trees, sentence[rows], texts[rows], False))

    together = scores(slice(None))
    for rows in (slice(None, None, -7), slice(300, 301)):
        assert (scores(rows) == together[rows]).all()


def test_a_used_best_pickles_without_this_processors_layers(real_networks, hypotheses):
    feature = load_feature(UPath(real_networks("best")))
    scores, pickled = feature.score(hypotheses), pickle.dumps(feature)
    assert b"CompiledBest" not in pickled
    assert (pickle.loads(pickled).score(hypotheses) == scores).all()


def test_best_stays_on_the_cpu_if_torch_finds_no_gpu(real_networks, hypotheses, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    folder = UPath(real_networks("best"))
    on_cpu, on_any = (load_feature(folder, device).score(hypotheses) for device in ("cpu", "auto"))
    assert (on_any == on_cpu).all()
    with pytest.raises(DbicsError, match="sees no GPU"):
        load_feature(folder, "cuda").score(hypotheses)


@pytest.mark.parametrize("name", ["best", "nnjm", "swaps"])
def test_embeddings_in_bytes_score_nearly_alike(real_networks, hypotheses, tmp_path, name):
    whole = UPath(real_networks(name))
    compact = UPath(shutil.copytree(whole, tmp_path / "model"))
    compact_weights(compact)
    assert (compact / WEIGHTS).stat().st_size < 0.7 * (whole / WEIGHTS).stat().st_size
    found, expected = (load_feature(folder).score(hypotheses) for folder in (compact, whole))
    np.testing.assert_allclose(found, expected, rtol=0.02, atol=0.2)
