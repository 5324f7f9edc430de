"""Fills one sentence's stacks by cube pruning (Huang and Chiang 2007).

Stack n holds hypotheses that cover n source words. A cube pairs the hypotheses of one beam, best
first, with the options of one span, best first. Each cube's corner waits in a heap as a candidate.
The best candidate enters the stack, and its two neighbours in its cube take its place.

Hypotheses and options are passed as indices. `free` is the first index that no candidate holds.
"""

from ...etl.runtime.containers import (
    NONE,
    as_int64,
    clear_table,
    exchange,
    hash_combine,
    heap_pop,
    heap_push,
    insert_ranked,
    pack_pair,
)
from ...etl.runtime.kernels import inner_kernel, vector_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import START
from .extension import extend
from .future_cost import estimate_spans, future_cost
from .problem import SearchProblem
from .search_state import EMPTY_HYPOTHESIS, POSITION_BITS, SearchState


@vector_kernel
def _make_candidate(
    problem: SearchProblem,
    state: SearchState,
    source_length: int,
    previous: int,
    option: int,
    free: int,
) -> None:
    """Extend a hypothesis into index `free`. This is the search's one compiled copy of `extend`."""
    extend(problem, state, source_length, previous, option, free)


@inner_kernel
def _push_candidate(state: SearchState, index: int, cost_of_cube: float) -> None:
    """Queue a candidate by its score plus the future cost, which all cells of a cube share."""
    candidate = state.hypotheses[index]
    candidate["future_cost"] = cost_of_cube
    heap_push(state.heap, candidate["score"] + cost_of_cube, index)


@inner_kernel
def _push_corners(
    problem: SearchProblem, state: SearchState, best_options: Array, stack: int
) -> int:
    """Queue the corner of every cube that leads into a stack. Returns the next free index.

    As in Moses, neither the jump to a phrase nor the one from its end back to the first gap may
    pass the distortion limit.
    """
    source_length, longest_phrase = best_options.shape
    free = state.first_candidate
    for phrase_length in range(1, min(stack, longest_phrase) + 1):
        earlier_stack = stack - phrase_length
        phrase_bits = (1 << phrase_length) - 1
        most_skipped = max(state.distortion_limit - phrase_length, 0)
        first_beam = state.stack_offsets[earlier_stack]
        for beam in range(first_beam, state.stack_offsets[earlier_stack + 1]):
            previous = as_int64(state.beams[beam])
            first_gap = state.hypotheses[previous]["first_gap"]
            window = state.hypotheses[previous]["coverage_window"]
            for start in range(first_gap, min(first_gap + most_skipped + 1, source_length)):
                option = as_int64(best_options[start, phrase_length - 1])
                overlaps = (window >> (start - first_gap)) & phrase_bits
                jump = abs(start - state.hypotheses[previous]["source_end"])
                if option != NONE and not overlaps and jump <= state.distortion_limit:
                    _make_candidate(problem, state, source_length, previous, option, free)
                    cost = future_cost(problem, state, state.hypotheses[free], source_length)
                    _push_candidate(state, free, cost)
                    free += 1
    return free


@inner_kernel
def _is_new_cell(state: SearchState, previous: int, option: int) -> bool:
    """Whether a cube has this pair of a hypothesis and an option, and it is asked for first now.

    A cell neighbours two others, so the state's hash table remembers those that were asked for.
    """
    if previous == NONE or option == NONE:
        return False
    key = hash_combine(0, pack_pair(previous, option))
    return exchange(state.hash_table, key, option) == NONE


@inner_kernel
def _fill_stack(
    problem: SearchProblem, state: SearchState, source_length: int, stack_start: int, free: int
) -> int:
    """Move the best candidates, up to the pop limit, to the hypotheses from `stack_start` on.

    Each one's neighbours in its cube become candidates. Returns the index after the stack's last.
    """
    clear_table(state.hash_table)
    stack_end = stack_start
    for _ in range(state.pop_limit):
        if state.heap.size[0] == 0:
            break
        popped = stack_end
        stack_end += 1
        state.hypotheses[popped] = state.hypotheses[heap_pop(state.heap)]
        hypothesis = state.hypotheses[popped]
        priority = hypothesis["score"] + hypothesis["future_cost"]
        insert_ranked(state.ranking, popped - stack_start, priority, popped)
        previous = as_int64(hypothesis["previous"])
        option = as_int64(hypothesis["option"])

        next_previous = as_int64(state.hypotheses[previous]["next_in_beam"])
        if _is_new_cell(state, next_previous, option):
            _make_candidate(problem, state, source_length, next_previous, option, free)
            _push_candidate(state, free, hypothesis["future_cost"])
            free += 1
        next_option = as_int64(problem.options[option]["next_for_span"])
        if _is_new_cell(state, previous, next_option):
            _make_candidate(problem, state, source_length, previous, next_option, free)
            _push_candidate(state, free, hypothesis["future_cost"])
            free += 1
    return stack_end


@inner_kernel
def _recombine(state: SearchState, stack: int, stack_start: int, stack_end: int) -> None:
    """Recombine the hypotheses of a full stack, and group those that remain into beams.

    They are taken as ranked, which within a beam is by score. One whose recombination key has been
    seen is never extended, but is chained behind the last with that key, for the n-best list. Any
    other joins the end of its beam, or starts one.
    """
    hypotheses = state.hypotheses
    state.heap.size[0] = 0  # the candidates that are left are pruned
    clear_table(state.hash_table)
    beam_count = state.stack_offsets[stack]
    for rank in range(stack_end - stack_start):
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
        beam_key = hash_combine(coverage, hypothesis["source_end"])
        last_in_beam = exchange(state.hash_table, beam_key, index)
        if last_in_beam != NONE:
            hypotheses[last_in_beam]["next_in_beam"] = index
        else:
            state.beams[beam_count] = index
            beam_count += 1
    state.stack_offsets[stack + 1] = beam_count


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


@vector_kernel
def search_sentence(problem: SearchProblem, state: SearchState, best_options: Array) -> int:
    """Fill the stacks for one sentence, and return the index of its best complete hypothesis.

    `best_options` is the sentence's rows of `problem.best_options`.
    """
    source_length = len(best_options)
    _start_first_stack(state)
    estimate_spans(problem, state, best_options)
    stack_start = EMPTY_HYPOTHESIS + 1
    for stack in range(1, source_length + 1):
        free = _push_corners(problem, state, best_options, stack)
        stack_end = _fill_stack(problem, state, source_length, stack_start, free)
        _recombine(state, stack, stack_start, stack_end)
        stack_start = stack_end
    return state.beams[state.stack_offsets[source_length]]
