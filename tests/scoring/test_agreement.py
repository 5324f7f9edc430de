"""The choice of forms, in a made-up language whose nouns and adjectives take a case's ending."""

import random

import numpy as np
import pytest
from upath import UPath

from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees
from dbics.scoring.agreement.form_model import FormModel

NOUNS = [f"{letter}olan" for letter in "bcdfghjklmnprstvz"]
CASES = {"to": ("ku", "ewi"), "of": ("od", "ago"), "in": ("na", "ims")}


def hypotheses(pairs):
    sources, targets = ([side.split() for side in sides] for sides in zip(*pairs, strict=True))
    links = [[(position, position) for position in range(len(words))] for words in targets]
    return Hypotheses(
        trees=Trees.from_words(Text.from_lists(sources)),
        sentence=np.arange(len(pairs)),
        target=Text.from_lists(targets),
        links=Ragged.from_lists(links, width=2),
        phrases=None,
    )


def training_pairs():
    """The first noun is never seen after the adjective."""
    rng = random.Random(0)
    for _ in range(600):
        english, (preposition, ending) = rng.choice(list(CASES.items()))
        noun = rng.choice(NOUNS)
        if noun == NOUNS[0] or rng.random() < 0.5:
            yield f"{english} {noun}y", f"{preposition} {noun}{ending}"
        else:
            yield f"{english} green {noun}y", f"{preposition} zelen{ending} {noun}{ending}"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = UPath(tmp_path_factory.mktemp("forms"))
    FormModel.learn(hypotheses(list(training_pairs())), fixed={"colanago"}).save(folder)
    return FormModel.load(folder)


def agreeing(model, source, target, is_free=True, margin=0.5):
    is_free = np.broadcast_to(is_free, len(target.split()))
    return " ".join(*model.agreeing(hypotheses([(source, target)]), is_free, margin).to_lists())


def test_words_take_the_case_that_their_preposition_asks_for(model):
    assert agreeing(model, "of green bolany", "od zelenewi bolanims") == "od zelenago bolanago"


def test_a_right_form_and_an_unknown_word_stay(model):
    assert agreeing(model, "to bolany", "ku bolanewi") == "ku bolanewi"
    assert agreeing(model, "to Zorglub", "ku zorglub") == "ku zorglub"


def test_a_settled_word_and_a_fixed_one_stay_and_a_margin_holds_back_the_rest(model):
    source, target = "of green bolany", "od zelenewi bolanims"
    assert agreeing(model, source, target, [True, True, False]) == "od zelenago bolanims"
    assert agreeing(model, source, target, margin=100) == target
    assert agreeing(model, "to colany", "ku colanago") == "ku colanago"
