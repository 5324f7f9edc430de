"""Scores a sentence's translations unit by unit (Chen et al. 2017, section 5.5).

A unit is a run of target words with the source word that they translate. A source word's effect
on a score is found by making the word unknown, and scoring again.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...etl.extraction.units import Units, find_units
from ...etl.formats.escapes import unescape
from ...schemas.protocols import Feature
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses, Text, Trees

_MIN_EFFECT = 0.005  # a smaller one would be shown as 0.00
_MAX_SOURCE_WORDS = 200  # in a longer sentence no word is hidden: the cost grows with the cube
_HIDDEN_WORD = ""  # no model knows the empty spelling


@dataclass(frozen=True)
class Influence:
    """How much one source word moves a score."""

    word: int  # its source position
    effect: float  # the score with the word, less the score when the word is unknown


@dataclass(frozen=True)
class ScoredUnit:
    """One unit of a candidate, with its score and the source word that moves that most."""

    start: int  # of its target words
    end: int
    source: int  # the position of its source word
    score: float | None  # None if the model does not score units
    context: Influence | None  # the strongest among the other source words, if any has an effect


@dataclass(frozen=True)
class ExplainedCandidate:
    """One translation of the sentence, and how the model scores it."""

    words: list[str]
    links: list[list[int]]  # source and target positions
    score: float | None  # the sum over its units, or else the model's first feature
    units: list[ScoredUnit]
    decider: Influence | None  # the word that adds most to the best candidate's lead over this one


@dataclass(frozen=True)
class Explanation:
    """A source sentence with its tree, and how a model scores each of its translations."""

    words: list[str]
    heads: list[int]  # from 1, and 0 for a root; all 0 if the sentence has no tree
    relations: list[str]
    candidates: list[ExplainedCandidate]


def explain_sentence(hypotheses: Hypotheses, rows: Array, feature: Feature | None) -> Explanation:
    """Explain these rows of prepared hypotheses, which must translate one sentence.

    Without a feature, the explanation has the links and the units but no scores.
    """
    selected = _repeat(hypotheses, rows, copies=1)
    source_words = selected.trees.words.to_lists()[0]
    units = find_units(selected.target.codes.offsets, selected.links, selected.phrases)

    unit_scores = None  # [units]
    totals = None  # [candidates]
    effects = np.zeros((len(units.start), len(source_words)))  # [units, source words]
    if feature is not None:
        unit_scores = _score_units(feature, selected)
        if unit_scores is None:
            totals = feature.score(selected)[:, 0]
        else:
            totals = units.source.with_values(unit_scores).sums()
            if 0 < len(source_words) <= _MAX_SOURCE_WORDS:
                effects = _word_effects(feature, selected, unit_scores)

    deciders = _find_deciders(effects, units.source.offsets, totals)
    scored_units = _describe_units(units, selected.target.codes.offsets, unit_scores, effects)
    links = selected.links.to_lists()
    candidates = []
    for row, target_words in enumerate(selected.target.to_lists()):
        candidate = ExplainedCandidate(
            words=[unescape(word) for word in target_words],
            links=links[row],
            score=None if totals is None else float(totals[row]),
            units=scored_units[units.source.offsets[row] : units.source.offsets[row + 1]],
            decider=deciders[row],
        )
        candidates.append(candidate)
    return Explanation(
        words=[unescape(word) for word in source_words],
        heads=selected.trees.heads.to_lists()[0],
        relations=selected.trees.relations.to_lists()[0],
        candidates=candidates,
    )


def _score_units(feature: Feature, hypotheses: Hypotheses) -> Array | None:
    """The feature's score for every unit, or None if it scores neither units nor target words."""
    parts = feature.part_scores(hypotheses)
    if parts is None:
        return None
    parts_are_words = (parts.lengths == hypotheses.target.codes.lengths).all()
    if not parts_are_words:
        return parts.values
    units = find_units(parts.offsets, hypotheses.links, hypotheses.phrases)
    word_scores = parts.values[concat_ranges(units.start, units.length)]
    return Ragged(word_scores, offsets_of(units.length)).sums()


def _word_effects(feature: Feature, hypotheses: Hypotheses, unit_scores: Array) -> Array:
    """The effect of each source word on each unit's score: [units, source words].

    The hypotheses have one tree. They are copied once for each of its words, and in copy k
    word k is unknown.
    """
    word_count = len(hypotheses.trees.heads.values)
    copies = _repeat(hypotheses, np.arange(len(hypotheses.sentence)), copies=word_count)
    codes, spellings = copies.trees.words
    hidden_tokens = codes.offsets[:-1] + np.arange(word_count)
    codes.values[hidden_tokens] = len(spellings)
    masked_trees = copies.trees._replace(words=Text(codes, [*spellings, _HIDDEN_WORD]))

    masked_scores = _score_units(feature, copies._replace(trees=masked_trees))
    assert masked_scores is not None
    return (unit_scores - masked_scores.reshape(word_count, -1)).T


def _find_deciders(
    effects: Array, unit_offsets: Array, totals: Array | None
) -> list[Influence | None]:
    """For each candidate, the source word that adds most to the best candidate's lead over it.

    `effects` is [units, source words], and `unit_offsets` bounds each candidate's units.
    """
    effects_by_candidate = np.split(effects, unit_offsets[1:-1])
    if totals is None:
        return [None] * len(effects_by_candidate)
    on_totals = np.array([part.sum(axis=0) for part in effects_by_candidate])
    on_leads = on_totals[totals.argmax()] - on_totals  # [candidates, source words]
    return [_strongest(row.clip(min=0)) for row in on_leads]


def _describe_units(
    units: Units, target_offsets: Array, scores: Array | None, effects: Array
) -> list[ScoredUnit]:
    """Every candidate's units in turn, with their scores and their strongest context words.

    `target_offsets` bounds each candidate's words, and `effects` is [units, source words].
    """
    starts = units.start - target_offsets[units.source.row_ids()]  # within their candidates
    scored_units = []
    for unit, source_position in enumerate(units.source.values.tolist()):
        context_effects = effects[unit].copy()
        context_effects[source_position] = 0
        scored_unit = ScoredUnit(
            start=int(starts[unit]),
            end=int(starts[unit] + units.length[unit]),
            source=source_position,
            score=None if scores is None else float(scores[unit]),
            context=_strongest(context_effects),
        )
        scored_units.append(scored_unit)
    return scored_units


def _strongest(effects: Array) -> Influence | None:
    """The source word with the largest effect of either sign, unless all are negligible."""
    sizes = np.abs(effects)
    if sizes.max(initial=0) < _MIN_EFFECT:
        return None
    word = int(sizes.argmax())
    return Influence(word, float(effects[word]))


def _repeat(hypotheses: Hypotheses, rows: Array, copies: int) -> Hypotheses:
    """Rows that translate one sentence, so many times over, each time with a tree of their own."""
    tree_rows = np.repeat(hypotheses.sentence[rows[0]], copies)
    repeated_rows = np.tile(rows, copies)
    phrases = hypotheses.target.codes.with_values(hypotheses.phrases)
    return Hypotheses(
        trees=Trees._make(column.take(tree_rows) for column in hypotheses.trees),
        sentence=np.repeat(np.arange(copies), len(rows)),
        target=hypotheses.target.take(repeated_rows),
        links=hypotheses.links.take(repeated_rows),
        phrases=phrases.take(repeated_rows).values,
        tags=None if hypotheses.tags is None else hypotheses.tags.take(repeated_rows),
    )
