"""The candidates that count in a combination, in the words that the search has for them."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from ...etl.writing.segmentation.pairs import Link
from ...etl.writing.segmentation.protected import CODE
from ...etl.writing.source_sentence import SourceSentence
from .linked_candidates import LinkedCandidate, LinkedList

_MOST_CANDIDATES = 16  # of a sentence. Later ones add time, and hardly any phrases.
_RANK_OFFSET = 2  # the candidate of rank r, from 0, counts in proportion to 1 / (r + this)
_LEAST_TRUST = 0.2  # with less, the search would repeat the engine's words to gain by them


class WeightedCandidate(NamedTuple):
    """A candidate that counts, in the words that the search has for it."""

    sentence: int
    source: SourceSentence
    linked: LinkedCandidate
    words: list[str]
    weight: float  # those of a sentence sum to 1, or to more where the system is not trusted


def gather_candidates(
    lists: Sequence[LinkedList], is_new: Sequence[list[bool]]
) -> list[WeightedCandidate]:
    """Each sentence's best candidates without grave flaws. `is_new` is from `find_new_words`."""
    weighted = []
    for sentence, (source, candidates, trust) in enumerate(lists):
        sound = [each for each in candidates if each.is_evidence][:_MOST_CANDIDATES]
        # Ranks decide how much each counts, since an engine's scores have no known scale.
        weights = 1 / (np.arange(len(sound)) + _RANK_OFFSET)
        weights /= weights.sum() * max(trust, _LEAST_TRUST)
        for linked, weight in zip(sound, weights.tolist(), strict=True):
            words = _with_copies_as_code(source, linked, is_new[sentence])
            weighted.append(WeightedCandidate(sentence, source, linked, words, weight))
    return weighted


def find_new_words(source: SourceSentence, known_words: Container[str] | None) -> list[bool]:
    """Whether each source token is one that the search sees as code, although it is a word."""
    if known_words is None or CODE not in known_words:
        return [False] * len(source.tokens)
    return [word not in known_words for word in source.words]


def _with_copies_as_code(
    source: SourceSentence, linked: LinkedCandidate, is_new: list[bool]
) -> list[str]:
    """A candidate's words, where one that copies a new word is code, as its source is."""
    words = list(linked.words)
    for i, j in linked.links:
        is_copy = is_new[i] and source.tokens[i].word == words[j]
        if is_copy and _is_one_to_one((i, j), linked.links):
            words[j] = CODE
    return words


def _is_one_to_one(link: Link, links: Sequence[Link]) -> bool:
    """Whether a link is the only one at both of its words."""
    i, j = link
    return sum(source == i or target == j for source, target in links) == 1
