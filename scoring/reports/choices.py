"""The translations that a system chose for a test set, from its n-best list."""

from typing import TypedDict

from upath import UPath

from ..nbest.best_hypotheses import choose_best
from ..nbest.given_list import OpenList
from ..nbest.lists import open_nbest
from ..nbest.weights import read_weights


class Choice(TypedDict):
    """Each sentence's best hypothesis. One that the list lacks has empty strings."""

    translations: list[str]  # in whole words
    lines: list[str]  # of the list


def choose_translations(nbest: UPath, weights: UPath | None, sentence_count: int) -> Choice:
    """The best of a list under some weights, or else by its own ranking."""
    feature_weights = read_weights(weights) if weights else None
    best = choose_best(
        OpenList(*open_nbest(nbest)), feature_weights, sentence_count, whole_words=True
    )
    choice = Choice(translations=[""] * sentence_count, lines=[""] * sentence_count)
    for sentence, hypothesis in best.items():
        choice["translations"][sentence] = hypothesis.text
        choice["lines"][sentence] = hypothesis.line
    return choice
