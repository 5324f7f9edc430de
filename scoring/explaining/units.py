"""Scores a sentence's translations unit by unit (Chen et al. 2017, section 5.5).

A source word's part in a score is found by making the word unknown, and scoring again.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...etl.extraction.units import find_units
from ...etl.text.spelling import unescape
from ...schemas.protocols import Feature
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses, Text, Trees

_LEAST_EFFECT = 0.005
_MOST_WORDS = 200  # in a longer sentence no word is hidden: the cost grows with the cube


@dataclass(frozen=True)
class Influence:
    word: int  # a source position
    effect: float  # the score with the word, less the score without it


@dataclass(frozen=True)
class Unit:
    start: int  # of its target words
    end: int
    source: int
    score: float | None  # None if the model does not score units
    context: Influence | None  # the other source word that moves the score most


@dataclass(frozen=True)
class Candidate:
    words: list[str]
    links: list[list[int]]  # source and target positions
    score: float | None  # the sum over its units; or the model's first feature
    units: list[Unit]
    decider: Influence | None  # the word that adds most to the best candidate's lead over this one


@dataclass(frozen=True)
class Explanation:
    words: list[str]
    heads: list[int]  # from 1, and 0 for a root
    relations: list[str]
    candidates: list[Candidate]


def explain_sentence(hypotheses: Hypotheses, rows: Array, feature: Feature | None) -> Explanation:
    """These rows must translate one sentence."""
    own = _copies(hypotheses, rows, 1)
    (words,), (heads,) = own.trees.words.to_lists(), own.trees.heads.to_lists()
    units = find_units(own.target.codes.offsets, own.links, own.phrases)
    scores = _unit_scores(feature, own) if feature else None
    effects = np.zeros((len(units.start), len(words)))
    if feature and scores is not None:
        totals = units.source.with_values(scores).sums()
        if 0 < len(words) <= _MOST_WORDS:
            hidden = _unit_scores(feature, _each_word_hidden(hypotheses, rows, len(words)))
            effects = (scores - np.asarray(hidden).reshape(len(words), -1)).T
    else:
        totals = feature.score(own)[:, 0] if feature else np.zeros(len(rows))
    by_candidate = np.array([part.sum(0) for part in np.split(effects, units.source.offsets[1:-1])])
    leads = by_candidate[totals.argmax()] - by_candidate
    effects[np.arange(len(effects)), units.source.values] = 0

    def unit(row: int, at: int) -> Unit:
        start = int(units.start[at] - own.target.codes.offsets[row])
        score = None if scores is None else float(scores[at])
        source, context = int(units.source.values[at]), _strongest(effects[at])
        return Unit(start, start + int(units.length[at]), source, score, context)

    linked_texts = zip(own.target.to_lists(), own.links.to_lists(), strict=True)
    candidates = [
        Candidate(
            [*map(unescape, text)],
            links,
            float(totals[row]) if feature else None,
            [unit(row, at) for at in range(*units.source.offsets[row : row + 2])],
            _strongest(leads[row].clip(min=0)),
        )
        for row, (text, links) in enumerate(linked_texts)
    ]
    return Explanation(
        [*map(unescape, words)], heads, own.trees.relations.to_lists()[0], candidates
    )


def _strongest(effects: Array) -> Influence | None:
    if np.abs(effects).max(initial=0) < _LEAST_EFFECT:
        return None
    word = int(np.abs(effects).argmax())
    return Influence(word, float(effects[word]))


def _unit_scores(feature: Feature, hypotheses: Hypotheses) -> Array | None:
    if (parts := feature.part_scores(hypotheses)) is None:
        return None
    if (parts.lengths != hypotheses.target.codes.lengths).any():  # they are units already
        return parts.values
    units = find_units(parts.offsets, hypotheses.links, hypotheses.phrases)
    return Ragged(
        parts.values[concat_ranges(units.start, units.length)], offsets_of(units.length)
    ).sums()


def _copies(hypotheses: Hypotheses, rows: Array, count: int) -> Hypotheses:
    """The rows so many times over, each time with a copy of their tree."""
    trees, sentence, target, links, phrases, tags = hypotheses
    copied = Trees._make(part.take(np.repeat(sentence[rows[0]], count)) for part in trees)
    taken, owners = np.tile(rows, count), np.repeat(np.arange(count), len(rows))
    spans = target.codes.with_values(phrases).take(taken).values
    return Hypotheses(
        copied, owners, target.take(taken), links.take(taken), spans, tags and tags.take(taken)
    )


def _each_word_hidden(hypotheses: Hypotheses, rows: Array, words: int) -> Hypotheses:
    """In copy k, source word k has the empty spelling, which no model knows."""
    copies = _copies(hypotheses, rows, words)
    codes, spellings = copies.trees.words
    codes.values[:: words + 1] = len(spellings)
    return copies._replace(trees=copies.trees._replace(words=Text(codes, [*spellings, ""])))
