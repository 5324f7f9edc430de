"""Ranks an engine's candidates by a system's models, and by minimum Bayes risk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...schemas.ragged import Array
from ..decoding.moses_list import FEATURE_DECIMALS
from ..nbest.weights import Weights
from ..system.search_task import SearchTask, run_tasks
from ..system.sentence_translator import Request, SentenceTranslator
from ..system.system import System
from .candidate_features import FEATURE_NAMES, compute_features
from .candidates import Candidate, in_engine_order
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


def _unscored(line: str, candidates: list[Candidate]) -> list[ScoredCandidate]:
    """The candidates of a sentence that has no words or too many. Only their flaws count."""
    return [
        ScoredCandidate(each, np.zeros(len(FEATURE_NAMES)), find_text_flaws(line, each.text))
        for each in in_engine_order(candidates)
    ]
