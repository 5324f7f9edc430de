"""Candidates: the translations that another engine gives for a sentence."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_CANDIDATES


class Candidate(NamedTuple):
    """A finished translation. A higher score is better, on any scale."""

    text: str
    score: float | None = None


# From sentences to what `as_candidates` takes for each of them.
Engine = Callable[[list[str]], Iterable[Any]]


def as_candidates(given: Any) -> list[Candidate]:
    """One sentence's candidates, checked and in the order given.

    Each is a string, a mapping with `text` and perhaps `score`, or a pair of the two. A lone string
    stands for a list of one.
    """
    if isinstance(given, str | Candidate):
        given = [given]
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise DbicsError(f"candidates must be a list, not {type(given).__name__}")
    candidates = [_as_candidate(each) for each in given]
    if len(candidates) > MAX_CANDIDATES:
        raise DbicsError(f"a sentence has over {MAX_CANDIDATES:,} candidates")
    return candidates


def as_candidate_lists(given: Iterable[Any], sentence_count: int) -> list[list[Candidate]]:
    """The candidates of each of so many sentences, checked."""
    lists = [as_candidates(each) for each in given]
    if len(lists) != sentence_count:
        raise DbicsError(f"there are {sentence_count} sentences, and candidates for {len(lists)}")
    return lists


def _as_candidate(given: Any) -> Candidate:
    """One candidate, checked. A score that is not finite counts as none."""
    text, score = given, None
    if isinstance(given, Mapping):
        text = given.get("text")
        score = given.get("score")
    elif isinstance(given, tuple | list) and len(given) == 2:
        text, score = given
    if not isinstance(text, str):
        raise DbicsError('a candidate must be a string, or have one as its "text"')
    if score is None:
        return Candidate(text)
    if not isinstance(score, Real):
        raise DbicsError(f"a candidate's score must be a number, not {score!r:.40}")
    return Candidate(text, float(score) if math.isfinite(score) else None)


def in_engine_order(candidates: list[Candidate]) -> list[Candidate]:
    """The candidates from the engine's best: by their scores if all have one, else as they came."""
    if any(candidate.score is None for candidate in candidates):
        return candidates
    return sorted(candidates, key=lambda candidate: -(candidate.score or 0.0))
