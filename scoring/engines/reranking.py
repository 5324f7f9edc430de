"""Ranks an engine's candidates by a system's models, and by minimum Bayes risk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from ...schemas.ragged import Array
from ..decoding.moses_list import FEATURE_DECIMALS
from ..nbest.weights import Weights
from ..system.search_task import SearchTask, run_tasks
from ..system.sentence_translator import Request, SentenceTranslator
from ..system.system import System
from .candidate_features import FEATURE_NAMES, compute_features
from .candidates import Candidate, in_engine_order
from .edits.weighing import Draft, WeighedEdit, weigh_edits
from .engine_weights import DEFAULT_RERANKING, EditingWeights
from .flaws import GRAVE_FLAWS, find_text_flaws
from .linked_candidates import CandidateLinker

# What a flaw takes from a score. Both are far more than the features can give.
_FLAW_PENALTY = 1e4
_GRAVE_FLAW_PENALTY = 1e6


class ScoredCandidate(NamedTuple):
    """A candidate with its features and its flaws."""

    candidate: Candidate
    features: Array  # [len(FEATURE_NAMES)]
    flaws: list[str]

    @property
    def penalty(self) -> float:
        """What its flaws take from its score."""
        grave_count = sum(flaw in GRAVE_FLAWS for flaw in self.flaws)
        return _FLAW_PENALTY * len(self.flaws) + _GRAVE_FLAW_PENALTY * grave_count

    def total(self, weights: Weights) -> float:
        """The weighted sum of its features, less its penalty."""
        vector = [weights[name][0] for name in FEATURE_NAMES]
        return float(self.features @ vector) - self.penalty

    def to_json(self) -> dict[str, Any]:
        """The candidate in JSON's types, as `rescore` writes it."""
        values = self.features.round(FEATURE_DECIMALS).tolist()
        features = dict(zip(FEATURE_NAMES, values, strict=True))
        return self.candidate._asdict() | {"features": features, "flaws": self.flaws}


@dataclass(frozen=True)
class Reranker:
    """Scores the candidates of sentences. Several threads may share one."""

    system: System
    linker: CandidateLinker

    def score(
        self, lines: Sequence[str], candidates: Sequence[list[Candidate]], request: Request
    ) -> list[list[ScoredCandidate]]:
        """Each sentence's candidates, from the engine's best."""
        unchanged, tasks = SentenceTranslator(self.system).prepare(lines, request.terms)
        scored = {number: _unscored(lines[number], candidates[number]) for number in unchanged}
        score_task = partial(self._score_task, candidates=candidates)
        scored |= run_tasks(score_task, tasks, request.threads)
        return [scored[number] for number in range(len(lines))]

    def _score_task(
        self, task: SearchTask, candidates: Sequence[list[Candidate]]
    ) -> dict[int, list[ScoredCandidate]]:
        """The scored candidates of a task's sentences, by their numbers."""
        lists = self.linker.link(task, candidates)
        rows = iter(compute_features(self.system.search, task, lists))
        scored = {}
        for sentence, linked in zip(task.sentences, lists, strict=True):
            scored[sentence.number] = [
                ScoredCandidate(each.candidate, next(rows), each.flaws)
                for each in linked.candidates
            ]
        return scored


def ranked(candidates: Sequence[ScoredCandidate], weights: Weights) -> list[Candidate]:
    """One sentence's candidates with their totals, best first. The engine's order breaks a tie."""
    totalled = [Candidate(each.candidate.text, each.total(weights)) for each in candidates]
    return in_engine_order(totalled)


def ranked_on_evidence(
    system: System,
    lines: Sequence[str],
    lists: Sequence[Sequence[ScoredCandidate]],
    request: Request,
) -> list[list[Candidate]]:
    """Each sentence's ranking by the default weights, where only evidence ousts the engine's best.

    That one keeps its place, with the winner's total, unless an edit that the memory supports
    takes it more than half of the way to the winner.
    """
    rankings = [ranked(scored, DEFAULT_RERANKING) for scored in lists]
    drafts = {}
    for number, (scored, ranking) in enumerate(zip(lists, rankings, strict=True)):
        if scored:
            first = _engines_best(scored)
            if first != ranking[0].text:
                drafts[number] = Draft(lines[number], first, ranking[0].text, own="")
    sources = [draft.source for draft in drafts.values()]
    own_translations = SentenceTranslator(system).translate(sources, request)
    for number, own in zip(drafts, own_translations, strict=True):
        drafts[number] = drafts[number]._replace(own=own.text)
    all_edits = weigh_edits(system, list(drafts.values()))
    for (number, draft), edits in zip(drafts.items(), all_edits, strict=True):
        if not _leads_to_winner(draft, edits):
            ranking = rankings[number]
            del ranking[[each.text for each in ranking].index(draft.text)]
            ranking.insert(0, Candidate(draft.text, ranking[0].score))
    return rankings


def _engines_best(scored: Sequence[ScoredCandidate]) -> str:
    """The first of the least flawed candidates. Among equal scores, the weights choose."""
    first = min(scored, key=lambda each: each.penalty)
    if first.candidate.score is None:
        return first.candidate.text
    tied = [each for each in scored if each.candidate.score == first.candidate.score]
    return ranked(tied, DEFAULT_RERANKING)[0].text


def _leads_to_winner(draft: Draft, edits: list[WeighedEdit]) -> bool:
    """Whether a sure edit leaves a text nearer to the winning candidate than to what it was."""
    sure = [each for each in edits if each.log_odds > EditingWeights().threshold]
    edited = [each.proposal.applied_to(draft.text) for each in sure]
    distance = Indel.distance
    return any(distance(text, draft.rebuilt) < distance(text, draft.text) for text in edited)


def _unscored(line: str, candidates: list[Candidate]) -> list[ScoredCandidate]:
    """The candidates of a sentence that has no words or too many. Only their flaws count."""
    return [
        ScoredCandidate(each, np.zeros(len(FEATURE_NAMES)), find_text_flaws(line, each.text))
        for each in in_engine_order(candidates)
    ]
