"""The one step of the search: a hypothesis and a translation option make a longer hypothesis."""

from ...etl.runtime.containers import Record, hash_combine
from ...etl.runtime.kernels import inner_kernel
from .columns import DISTORTION
from .model_scores import score_networks, score_ngrams, score_operations
from .problem import ABSENT, SearchProblem
from .reordering import score_reordering
from .search_state import POSITION_BITS, SearchState, add_feature
from .word_order import score_word_order

# The recombination key of every complete hypothesis, so that all of them lie in one chain.
_COMPLETE_KEY = 1


@inner_kernel
def _cover(hypothesis: Record, start: int, end: int) -> None:
    """Add a source span to the hypothesis's coverage, and slide its window to the first gap."""
    first_gap = hypothesis["first_gap"]
    span_bits = (1 << (end - first_gap)) - (1 << (start - first_gap))
    window = hypothesis["coverage_window"] | span_bits
    while window & 1:
        window >>= 1
        first_gap += 1
    hypothesis["coverage_window"] = window
    hypothesis["first_gap"] = first_gap
    hypothesis["source_end"] = end


@inner_kernel
def extend(
    problem: SearchProblem,
    state: SearchState,
    source_length: int,
    previous: int,
    option: int,
    destination: int,
) -> None:
    """Write and score the hypothesis that adds an option to a previous one.

    `previous` and `destination` are indices of `state.hypotheses`. The feature values that depend
    on the option's context are added to `state.feature_values`.
    """
    state.hypotheses[destination] = state.hypotheses[previous]
    hypothesis = state.hypotheses[destination]
    start = problem.options[option]["start"]
    end = problem.options[option]["end"]
    add_feature(problem, state, hypothesis, DISTORTION, -abs(start - hypothesis["source_end"]))
    hypothesis["score"] += problem.options[option]["score"]
    hypothesis["previous"] = previous
    hypothesis["option"] = option
    _cover(hypothesis, start, end)
    is_complete = hypothesis["first_gap"] == source_length

    # A stack's hypotheses cover equally many words, so there the window implies the first gap.
    window = hypothesis["coverage_window"]
    hypothesis["recombination_key"] = hash_combine(window << POSITION_BITS, end)
    if problem.has_reordering:
        score_reordering(problem, state, hypothesis)
    score_ngrams(problem, state, hypothesis, is_complete)
    if problem.osm.column != ABSENT:
        score_operations(problem, state, hypothesis)
    score_networks(problem, state, hypothesis)
    if problem.word_order.column != ABSENT:
        score_word_order(problem, state, hypothesis)
    if is_complete:
        hypothesis["recombination_key"] = _COMPLETE_KEY
