"""Pairs in a made-up language whose nouns and adjectives take a case's ending."""

import random

import numpy as np

from dbics.schemas.ragged import Ragged
from dbics.schemas.sentences import Hypotheses, Text, Trees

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


def pairs(count):
    """The first noun is never seen after the adjective."""
    rng = random.Random(0)
    made = []
    for _ in range(count):
        english, (preposition, ending) = rng.choice(list(CASES.items()))
        noun = rng.choice(NOUNS)
        if noun == NOUNS[0] or rng.random() < 0.5:
            made.append((f"{english} {noun}y", f"{preposition} {noun}{ending}"))
        else:
            made.append((f"{english} green {noun}y", f"{preposition} zelen{ending} {noun}{ending}"))
    return made
