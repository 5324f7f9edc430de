"""Each sentence's n best distinct translations, read out of the search's hypotheses.

A derivation is the sequence of options that makes a translation. It is traced from its last phrase
back, and may turn off to a recombined hypothesis at any step. The best way to reach each hypothesis
is known, so the first derivation to arrive there with some target suffix is the best that does.
A later one could only repeat its texts, and is dropped.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import NONE, as_int64, hash_combine
from ...etl.runtime.kernels import allocating_kernel, inner_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.settings import SearchSettings
from ...schemas.symbols import START
from ...training.counted.walks import score_rows
from .problem import SearchProblem
from .search import search_sentence
from .search_state import EMPTY_HYPOTHESIS, SearchState


class Derivations(NamedTuple):
    """The derivations of a batch, sorted by sentence and then best first."""

    sentence: Array  # [derivations]: the one that each translates
    options: Ragged  # each one's options, in target order
    feature_values: Array  # float32 [derivations, columns]
    scores: Array  # [derivations]: as the search added them up


def best_derivations(problem: SearchProblem, settings: SearchSettings) -> Derivations:
    """Search each sentence for up to `settings.nbest_size` derivations whose texts differ.

    An empty sentence has one derivation, of no options.
    """
    state = SearchState.allocate(problem, settings)
    most = (len(problem.sentence_offsets) - 1) * settings.nbest_size
    room = Derivations(
        sentence=np.empty(most, np.int64),
        options=Ragged.empty(most),
        feature_values=np.zeros((most, len(problem.weights)), np.float32),
        scores=np.empty(most),
    )
    count, options = _search_batch(problem, state, settings.nbest_size, room)
    derivations = Derivations(
        sentence=room.sentence[:count],
        options=Ragged(options, room.options.offsets[: count + 1]),
        feature_values=room.feature_values[:count],
        scores=room.scores[:count],
    )
    _score_empty_derivations(problem, derivations)
    return derivations


def _score_empty_derivations(problem: SearchProblem, derivations: Derivations) -> None:
    """Give derivations without options the score of </s>, which the search adds with an option."""
    is_empty = derivations.options.lengths == 0
    if not is_empty.any():
        return
    for model in problem.ngram_models:
        if model.scores_end:
            (log_p,) = score_rows(model.trie, Ragged.empty(1), START, with_end=True)
            derivations.feature_values[is_empty, model.column] = log_p
    derivations.scores[is_empty] = derivations.feature_values[is_empty] @ problem.weights


@inner_kernel
def _prepend_words(suffix_hash: int, target_words: Ragged, option: int) -> int:
    """The hash of a target suffix once an option's words stand before it."""
    first_word = target_words.offsets[option]
    last_word = target_words.offsets[option + 1] - 1
    for word in range(last_word, first_word - 1, -1):
        suffix_hash = hash_combine(suffix_hash, target_words.values[word])
    return suffix_hash


@allocating_kernel
def _trace_distinct(
    hypotheses: Array, target_words: Ragged, best_complete: int, most: int, paths: list[int]
) -> list[tuple[float, int]]:
    """Trace up to `most` derivations with distinct texts back from the best complete hypothesis.

    Each one's hypotheses are appended to `paths`. Returns each one's score, and where its
    hypotheses end in that list.
    """
    traced: list[tuple[float, int]] = []
    # Linked lists of steps, which derivations share: a hypothesis, and the step after it.
    # The first entries here and in `arrivals` only tell Numba the types.
    steps = [(EMPTY_HYPOTHESIS, NONE)]
    arrivals = {0}  # the hash of each pair of a hypothesis and a suffix that has been reached
    # The turnings not yet taken: minus the derivation's score, the hypothesis to go back from,
    # the step after that, and the hash of the target words from that step on.
    detours = [(-hypotheses[best_complete]["score"], best_complete, NONE, 0)]
    while detours and len(traced) < most:
        cost, index, next_step, suffix_hash = heapq.heappop(detours)
        while index != EMPTY_HYPOTHESIS:
            hypothesis = hypotheses[index]
            recombined = as_int64(hypothesis["recombined"])
            if recombined != NONE:
                loss = hypothesis["score"] - hypotheses[recombined]["score"]
                heapq.heappush(detours, (cost + loss, recombined, next_step, suffix_hash))
            suffix_hash = _prepend_words(suffix_hash, target_words, hypothesis["option"])
            arrival = hash_combine(~suffix_hash, hypothesis["previous"])
            if arrival in arrivals:
                break
            arrivals.add(arrival)
            steps.append((index, next_step))
            next_step = len(steps) - 1
            index = as_int64(hypothesis["previous"])
        if index == EMPTY_HYPOTHESIS:
            while next_step != NONE:
                index, next_step = steps[next_step]
                paths.append(index)
            traced.append((-cost, len(paths)))
    return traced


@allocating_kernel
def _search_batch(
    problem: SearchProblem, state: SearchState, nbest_size: int, found: Derivations
) -> tuple[int, Array]:
    """Search every sentence of the problem, and write its best derivations into `found`.

    Returns their number and the values of their `options`, of which `found` gets only the offsets.
    """
    # Each derivation's hypotheses, until their options replace them. Numba knows this list's type.
    steps = [0][:0]
    offsets = found.options.offsets
    count = 0
    for sentence in range(len(problem.sentence_offsets) - 1):
        best_complete = search_sentence(problem, state, sentence)
        traced = _trace_distinct(
            state.hypotheses, problem.target_words, best_complete, nbest_size, steps
        )
        for score, end in traced:
            found.sentence[count] = sentence
            found.scores[count] = score
            offsets[count + 1] = end
            for step in range(offsets[count], end):
                index = steps[step]
                option = state.hypotheses[index]["option"]
                steps[step] = option
                for column in range(len(problem.weights)):
                    value = problem.option_values[option, column]
                    value += state.feature_values[index, column]
                    found.feature_values[count, column] += value
            count += 1
    return count, np.array(steps)
