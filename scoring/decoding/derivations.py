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
from ...etl.runtime.kernels import allocating_kernel, inner_kernel, vector_kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.settings import SearchSettings
from ...schemas.symbols import END, START
from ...training.counted.trie import score_token
from .extension import extend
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
    sentence, scores, options, offsets = _search_batch(problem, state, settings.nbest_size)
    derivations = Derivations(
        sentence=sentence,
        options=Ragged(options, offsets),
        feature_values=np.zeros((len(sentence), len(problem.weights)), np.float32),
        scores=scores,
    )
    _collect_feature_values(problem, state, derivations)
    _score_empty_derivations(problem, derivations)
    return derivations


def _score_empty_derivations(problem: SearchProblem, derivations: Derivations) -> None:
    """Give derivations without options the score of </s>, which the search adds with an option."""
    is_empty = derivations.options.lengths == 0
    for model in problem.ngram_models:
        if model.scores_end:
            log_p, _ = score_token(model.trie, START, END)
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
    hypotheses: Array, target_words: Ragged, best_complete: int, most: int, options: list[int]
) -> list[tuple[float, int]]:
    """Trace up to `most` derivations with distinct texts back from the best complete hypothesis.

    Each one's options are appended to `options`. Returns each one's score, and where its options
    end in that list.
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
                options.append(hypotheses[index]["option"])
            traced.append((-cost, len(options)))
    return traced


@allocating_kernel
def _search_batch(
    problem: SearchProblem, state: SearchState, nbest_size: int
) -> tuple[Array, Array, Array, Array]:
    """Search every sentence of the problem, and trace its best derivations.

    Returns each derivation's sentence and score, and their options as values and offsets.
    """
    # An empty slice of a list is an empty list whose type Numba knows.
    sentences = [0][:0]
    scores = [0.0][:0]
    options = [0][:0]
    offsets = [0]
    for sentence in range(len(problem.sentence_offsets) - 1):
        start = problem.sentence_offsets[sentence]
        end = problem.sentence_offsets[sentence + 1]
        best_complete = as_int64(search_sentence(problem, state, problem.best_options[start:end]))
        traced = _trace_distinct(
            state.hypotheses, problem.target_words, best_complete, nbest_size, options
        )
        for score, options_end in traced:
            sentences.append(sentence)
            scores.append(score)
            offsets.append(options_end)
    return np.array(sentences), np.array(scores), np.array(options), np.array(offsets)


@vector_kernel
def _collect_feature_values(
    problem: SearchProblem, state: SearchState, derivations: Derivations
) -> None:
    """Fill the derivations' feature values by taking their steps again.

    A hypothesis keeps only its weighted score, which makes it small and quick to copy.
    """
    options = derivations.options
    step_values = state.feature_values  # [columns]
    for derivation, sentence in enumerate(derivations.sentence):
        source_length = problem.sentence_offsets[sentence + 1] - problem.sentence_offsets[sentence]
        previous = EMPTY_HYPOTHESIS
        for step in range(options.offsets[derivation], options.offsets[derivation + 1]):
            option = options.values[step]
            for column in range(len(step_values)):
                step_values[column] = problem.option_values[option, column]
            extend(problem, state, source_length, previous, option, previous + 1)
            for column in range(len(step_values)):
                derivations.feature_values[derivation, column] += step_values[column]
            previous += 1
