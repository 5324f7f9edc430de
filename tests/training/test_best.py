"""`best` against its plain reading, with trees and without."""

import random

import numpy as np
import pyarrow as pa
import pytest
import torch

from dbics.etl.text.vocabulary import Vocabulary
from dbics.schemas.network_settings import BestSettings
from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees
from dbics.scoring.features.best import row_cache
from dbics.scoring.features.best.compiled_stepper import CompiledBest, CompiledStepper
from dbics.scoring.features.best.prefix_tree import score_steps
from dbics.scoring.features.layers import linear_layers, lstm_steps
from dbics.training.data.vocabularies import Vocabularies
from dbics.training.networks.best.model import Best
from dbics.training.networks.best.stepper import BestStepper
from tests.plain.best import PlainBest, Sentence

KNOWN = {
    "source": ["aa", "bcd", "both"],
    "target": ["x", "y", "both"],
    "tags": ["N", "V"],
    "relations": ["subj", "obj"],
}
SETTINGS = BestSettings(embedding_width=7, hidden_width=5, tree_layers=2, samples=10**6)


def random_sentence(rng, length):
    order, heads = rng.sample(range(length), length), [0] * length
    for rank, word in enumerate(order[1:], 1):
        heads[word] = rng.choice(order[:rank]) + 1
    words = rng.choices([*KNOWN["source"], "name", "q"], k=length)
    tags, relations = (rng.choices([*KNOWN[kind], "?"], k=length) for kind in ("tags", "relations"))
    return Sentence(words, heads, tags, relations)


@pytest.fixture(scope="module")
def sentences():
    rng = random.Random(0)
    return [random_sentence(rng, length) for length in (5, 0, 13, 1, 3)]


@pytest.fixture(scope="module")
def translations(sentences):
    """In no order, with copies, unknown words, shared prefixes, and none for the last sentence."""
    rng, made = random.Random(1), []
    for index, sentence in enumerate(sentences[:-1]):
        positions = rng.choices(range(len(sentence.words) or 1), k=12)
        copies = [sentence.words[at] if sentence.words else "name" for at in positions]
        words = [rng.choice([*KNOWN["target"], "name", "new", copy, copy]) for copy in copies]
        made += [(index, words[:length], positions[:length]) for length in (0, 3, 12)]
        made.append((index, [*words[:3], "y"], [*positions[:3], 0]))
    return rng.sample(made, len(made))


@pytest.fixture(scope="module")
def hypotheses(sentences, translations):
    words, heads, tags, relations = zip(*sentences, strict=True)
    texts = [Text.from_lists(column) for column in (words, tags, relations)]
    trees = Trees(texts[0], Ragged.from_lists(heads), *texts[1:])
    sentence = np.array([index for index, _, _ in translations])
    target = Text.from_lists([words for _, words, _ in translations])
    links = [
        [(i, j) for j, i in enumerate(positions) if sentences[index].words]
        for index, _, positions in translations
    ]
    phrases = Hypotheses.unsegmented_phrases(trees.heads.lengths[sentence], target.codes)
    return Hypotheses(trees, sentence, target, Ragged.from_lists(links, 2), phrases)


@pytest.fixture(scope="module", params=["trees", "plain text", "coverage", "no attention"])
def network(request):
    torch.manual_seed(0)
    batches = {kind: {"word": words, "count": [1] * len(words)} for kind, words in KNOWN.items()}
    words = Vocabularies(**{kind: Vocabulary(pa.record_batch(x)) for kind, x in batches.items()})
    more = {"coverage": True, "near_words": 2} if request.param == "coverage" else {}
    more |= {"tree_layers": 0} if request.param == "no attention" else {}
    network = Best(words, SETTINGS.with_overrides(more), has_trees=request.param != "plain text")
    network.eval().requires_grad_(False)
    for weight in network.parameters():
        weight += 0.3 * torch.randn_like(weight)
    return network


@pytest.fixture(scope="module")
def plain(network):
    weights = {name: x.numpy() for name, x in network.state_dict().items()}
    return PlainBest(weights, KNOWN, network.settings.near_words)


@pytest.fixture(scope="module")
def given(network, sentences, translations):
    """The plain reading's arguments. It is shown no trees unless the network may read them."""
    sources = sentences if network.has_trees else [Sentence(x.words) for x in sentences]
    return [(sources[index], words, positions) for index, words, positions in translations]


def test_scores_equal_the_plain_ones(network, hypotheses, plain, given):
    expected = [plain.scores(*translation) for translation in given]
    np.testing.assert_allclose(network.score(hypotheses), [x.sum(0) for x in expected], atol=1e-3)
    by_word = np.concatenate([x[:-1].sum(1) for x in expected])
    np.testing.assert_allclose(network.part_scores(hypotheses).values, by_word, atol=1e-4)


def test_the_training_loss_equals_the_plain_one(network, hypotheses, plain, given):
    """Every word is in the sample, so Z is exact."""
    pairs = network.encode(hypotheses).take(np.argsort(hypotheses.sentence))
    expected = sum(plain.loss(*translation, alpha=SETTINGS.alpha) for translation in given)
    assert network(network.batch(pairs, seed=0)).loss.item() == pytest.approx(expected, rel=1e-5)


def compiled_stepper(network, trees):
    weights = {name: x.numpy() for name, x in network.state_dict().items()}
    compiled = CompiledBest(weights, network.vocabularies, network.settings, network.has_trees)
    return CompiledStepper(compiled, trees)


def shared_steps(stepper, translations):
    sentence, words, positions = zip(*translations, strict=True)
    words = Ragged.from_lists([stepper.word_ids(x).tolist() for x in words])
    return score_steps(stepper, np.array(sentence), Ragged.from_lists(positions), words)


@pytest.mark.parametrize("way", ["torch", "kernels", "kernels in floats", "kernels in little room"])
def test_shared_steps_give_the_plain_scores(
    network, hypotheses, translations, plain, given, way, monkeypatch
):
    if way == "kernels in floats":
        monkeypatch.setattr(linear_layers, "HAS_INTEGER_PRODUCTS", False)
    if way == "kernels in little room":
        monkeypatch.setattr(row_cache, "_CAPACITY", 2)
        monkeypatch.setattr(lstm_steps, "_ROWS_AT_ONCE", 3)
    stepper = (BestStepper if way == "torch" else compiled_stepper)(network, hypotheses.trees)
    expected = np.vstack([plain.scores(*translation) for translation in given])
    atol = 2e-4 if way in ("torch", "kernels in floats") else 2e-3
    np.testing.assert_allclose(shared_steps(stepper, translations).values, expected, atol=atol)


@pytest.mark.parametrize("make_stepper", [BestStepper, compiled_stepper])
def test_one_state_branches_into_every_position_and_stays_as_it_was(
    network, hypotheses, make_stepper
):
    stepper = make_stepper(network, hypotheses.trees)
    states = stepper.start(np.array([2, 0]))
    steps = np.arange(6), stepper.word_ids(["x"] * 6), np.ones(6, int)  # five words and the end
    scores = stepper.scores(states, *steps)
    assert np.exp(scores[:, 0]).sum() == pytest.approx(1, abs=1e-5)
    stepper.advance(states, *steps)
    assert (stepper.scores(states, *steps) == scores).all()


@pytest.mark.parametrize("make_stepper", [BestStepper, compiled_stepper])
def test_a_search_may_run_out_of_hypotheses(network, hypotheses, make_stepper):
    stepper, no_steps = make_stepper(network, hypotheses.trees), np.zeros((3, 0), int)
    states = stepper.advance(stepper.start(np.array([0])), *no_steps)
    assert stepper.scores(states, *no_steps).shape == (0, 2)
