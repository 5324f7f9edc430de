"""Fills one sentence's stacks, from that of one source word to that of all.

A stack is made in three steps. Cube pruning chooses its hypotheses by estimates of their scores.
Each model then scores them all together. Last they are recombined, and grouped into beams.
"""

import numpy as np

from ...etl.runtime.containers import (
    NONE,
    as_int64,
    clear_queue,
    clear_table,
    dequeue,
    enqueue,
    exchange,
    hash_combine,
    insert_ranked,
)
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import START
from .cube_pruning import PhraseScoring, choose_hypotheses, find_cubes
from .future_cost import estimate_spans
from .model_scores import score_network, score_ngrams, score_operations
from .problem import ABSENT, SearchProblem
from .search_state import EMPTY_HYPOTHESIS, POSITION_BITS, SearchState, Stack

# The recombination key of every complete hypothesis, so that all of them lie in one chain.
_COMPLETE_KEY = 1


@inner_kernel
def _add_up_scores(options: Array, weights: Array, stack: Stack) -> None:
    """Give a stack's hypotheses their scores, once the models have written their values."""
    for index in range(stack.start, stack.end):
        hypothesis = stack.hypotheses[index]
        score = stack.hypotheses[hypothesis["previous"]]["score"]
        score += options[hypothesis["option"]]["score"]
        for column in range(len(weights)):
            score += weights[column] * stack.feature_values[index, column]
        hypothesis["score"] = score
        if stack.is_complete:
            hypothesis["recombination_key"] = _COMPLETE_KEY


@inner_kernel
def _rank(state: SearchState, stack: Stack) -> None:
    """Fill the state's ranking with a stack's hypotheses, by their scores and future costs.

    The queue brings them nearly into order, which leaves little for the insertion sort.
    """
    hypotheses = stack.hypotheses[stack.start : stack.end]
    best = -np.inf
    for hypothesis in hypotheses:
        best = max(best, hypothesis["score"] + hypothesis["future_cost"])
    clear_queue(state.queue)
    for index, hypothesis in enumerate(hypotheses):
        enqueue(state.queue, best - hypothesis["score"] - hypothesis["future_cost"], index)
    for rank in range(len(hypotheses)):
        index = dequeue(state.queue)
        priority = hypotheses[index]["score"] + hypotheses[index]["future_cost"]
        insert_ranked(state.ranking, rank, priority, stack.start + index)


@inner_kernel
def _recombine(state: SearchState, stack_size: int, beam_count: int) -> int:
    """Recombine a ranked stack, and group what remains into beams. Returns the new beam count.

    The hypotheses are taken as ranked, which within a beam is by score. One whose recombination key
    has been seen is never extended, but is chained behind the last with that key, for the n-best
    list. Any other joins the end of its beam, or starts one.
    """
    hypotheses = state.hypotheses
    clear_table(state.hash_table)
    for rank in range(stack_size):
        index = state.ranking[rank]["item"]
        hypothesis = hypotheses[index]
        hypothesis["recombined"] = NONE
        hypothesis["next_in_beam"] = NONE
        last_with_key = exchange(state.hash_table, hypothesis["recombination_key"], index)
        if last_with_key != NONE:
            hypotheses[last_with_key]["recombined"] = index
            continue
        # The complement keeps a beam's key apart from the recombination keys in the same table.
        coverage = (~hypothesis["coverage_window"]) << POSITION_BITS
        beam_key = hash_combine(coverage, as_int64(hypothesis["source_end"]))
        last_in_beam = exchange(state.hash_table, beam_key, index)
        if last_in_beam != NONE:
            hypotheses[last_in_beam]["next_in_beam"] = index
        else:
            state.beams[beam_count] = index
            beam_count += 1
    return beam_count


@inner_kernel
def _start_first_stack(state: SearchState) -> None:
    """Make stack 0, whose one beam is the empty hypothesis with every model at <s>."""
    empty = state.hypotheses[EMPTY_HYPOTHESIS]
    empty["recombined"] = NONE
    empty["next_in_beam"] = NONE
    empty["osm_state"] = START
    for model in range(len(empty["ngram_states"])):
        empty["ngram_states"][model] = START
    state.beams[0] = EMPTY_HYPOTHESIS
    state.stack_offsets[1] = 1


@inner_kernel
def search_sentence(problem: SearchProblem, state: SearchState, sentence: int) -> int:
    """Fill the stacks for one sentence, and return the index of its best complete hypothesis."""
    words = slice(problem.sentence_offsets[sentence], problem.sentence_offsets[sentence + 1])
    scoring = PhraseScoring(
        problem.options,
        problem.weights,
        problem.has_reordering,
        problem.is_hierarchical,
        problem.word_order.column,
        problem.word_order.scores[words],
    )
    best_options = problem.best_options[words]
    source_length = len(best_options)
    _start_first_stack(state)
    estimate_spans(problem.options, state, best_options)

    end = EMPTY_HYPOTHESIS + 1
    for covered in range(1, source_length + 1):
        cube_count = find_cubes(scoring, state, best_options, covered)
        start, end = end, choose_hypotheses(scoring, state, cube_count, end)
        stack = Stack(state.hypotheses, state.feature_values, start, end, covered == source_length)
        for number in range(len(problem.ngram_models)):
            if problem.ngram_models[number].column != ABSENT:
                score_ngrams(problem.ngram_models[number], number, stack, state.models)
        if problem.osm.column != ABSENT:
            score_operations(problem.osm, stack, state.models)
        for number in range(len(problem.networks)):
            if problem.networks[number].column != ABSENT:
                score_network(problem.networks[number], number, stack, state.models)
        _add_up_scores(problem.options, problem.weights, stack)
        _rank(state, stack)
        beam_count = _recombine(state, end - start, state.stack_offsets[covered])
        state.stack_offsets[covered + 1] = beam_count
    return as_int64(state.beams[state.stack_offsets[source_length]])
