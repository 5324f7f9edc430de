"""Chooses the hypotheses of a stack by cube pruning (Huang and Chiang 2007).

A cube pairs the hypotheses of one beam, best first, with the options of one span, best first. Each
cube's corner waits in a queue. The cell of highest priority enters the stack, and the cells that
follow it in its cube take its place.

A priority has the option's estimates in place of its models' scores. So the models are never asked
about a cell that stays out, and can score those that enter all at once.
"""

from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import (
    NONE,
    Record,
    as_int64,
    clear_queue,
    dequeue,
    enqueue,
    hash_combine,
)
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from .columns import DISTORTION
from .future_cost import future_cost
from .problem import ABSENT
from .reordering import add_reordering, find_orientations
from .search_state import POSITION_BITS, SearchState
from .word_order import score_word_order

# A hypothesis that trails the best of its own beam is more surely worse than one that trails
# another beam, whose future cost is only a guess. So such a lag counts this many times over.
_LAG_WEIGHT = 1.7


class PhraseScoring(NamedTuple):
    """What scores one sentence's options without reading their words."""

    options: Array  # OPTION
    weights: Array  # [columns]
    has_reordering: bool
    is_hierarchical: bool
    order_column: int  # that of the model of word order, or ABSENT
    order_scores: Array  # its `SearchOrder.scores` for the sentence's words


@inner_kernel
def _cover(cube: Record, previous: Record, start: int, end: int) -> None:
    """Give a cube a hypothesis's coverage with one more span, its window slid to the first gap."""
    first_gap = previous["first_gap"]
    span_bits = (1 << (end - first_gap)) - (1 << (start - first_gap))
    window = previous["coverage_window"] | span_bits
    while window & 1:
        window >>= 1
        first_gap += 1
    cube["coverage_window"] = window
    cube["first_gap"] = first_gap
    cube["source_end"] = end


@inner_kernel
def _score_cube(scoring: PhraseScoring, previous: Record, cube: Record) -> None:
    """Give a cube that has its future cost the values and the priority that its cells share."""
    start = as_int64(scoring.options[cube["best_option"]]["start"])
    cube["distortion"] = -abs(start - previous["source_end"])
    cube["best_score"] = previous["score"]
    cube["priority"] = previous["score"] + cube["future_cost"]
    cube["priority"] += scoring.weights[DISTORTION] * cube["distortion"]
    if scoring.order_column != ABSENT:
        end = as_int64(cube["source_end"])
        cube["word_order"] = score_word_order(scoring.order_scores, previous, start, end)
        cube["priority"] += scoring.weights[scoring.order_column] * cube["word_order"]


@inner_kernel
def find_cubes(
    scoring: PhraseScoring, state: SearchState, best_options: Array, covered: int
) -> int:
    """Write the cubes that lead into the stack of so many covered words, and return their number.

    As in Moses, neither the jump to a phrase nor the one from its end back to the first gap may
    pass the distortion limit.
    """
    source_length, longest_phrase = best_options.shape
    distortion_weight = scoring.weights[DISTORTION]
    count = 0
    for phrase_length in range(1, min(covered, longest_phrase) + 1):
        earlier_stack = covered - phrase_length
        phrase_bits = (1 << phrase_length) - 1
        most_skipped = max(state.distortion_limit - phrase_length, 0)
        first_beam = state.stack_offsets[earlier_stack]
        for beam in range(first_beam, state.stack_offsets[earlier_stack + 1]):
            previous = state.hypotheses[state.beams[beam]]
            first_gap = previous["first_gap"]
            for start in range(first_gap, min(first_gap + most_skipped + 1, source_length)):
                option = best_options[start, phrase_length - 1]
                overlaps = (previous["coverage_window"] >> (start - first_gap)) & phrase_bits
                jump = abs(start - previous["source_end"])
                if option == NONE or overlaps or jump > state.distortion_limit:
                    continue
                cube = state.cubes[count]
                count += 1
                cube["best_previous"] = state.beams[beam]
                cube["best_option"] = option
                _cover(cube, previous, start, start + phrase_length)
                cube["future_cost"] = future_cost(state, cube, distortion_weight, source_length)
                _score_cube(scoring, previous, cube)
    return count


@inner_kernel
def _make_cell(
    scoring: PhraseScoring, state: SearchState, index: int, cube: int, previous: int, option: int
) -> float:
    """Write the cell of a cube that pairs a hypothesis with an option. Returns its priority."""
    cell = state.cells[index]
    cell["cube"] = cube
    cell["previous"] = previous
    cell["option"] = option
    lag = state.cubes[cube]["best_score"] - state.hypotheses[previous]["score"]
    cell["priority"] = state.cubes[cube]["priority"] - _LAG_WEIGHT * lag
    cell["priority"] += scoring.options[option]["estimate"]
    if scoring.has_reordering:
        cell["priority"] += find_orientations(
            scoring.options,
            scoring.weights,
            scoring.is_hierarchical,
            state.hypotheses[previous],
            state.cubes[cube],
            cell,
        )
    return cell["priority"]


@inner_kernel
def _enter_stack(scoring: PhraseScoring, state: SearchState, cell: Record, index: int) -> None:
    """Write a cell's hypothesis at an index, with the feature values that read no words."""
    cube = state.cubes[cell["cube"]]
    hypothesis = state.hypotheses[index]
    hypothesis["previous"] = cell["previous"]
    hypothesis["option"] = cell["option"]
    hypothesis["coverage_window"] = cube["coverage_window"]
    hypothesis["first_gap"] = cube["first_gap"]
    hypothesis["source_end"] = cube["source_end"]
    hypothesis["future_cost"] = cube["future_cost"]
    # A stack's hypotheses cover equally many words, so there the window implies the first gap.
    coverage = cube["coverage_window"] << POSITION_BITS
    hypothesis["recombination_key"] = hash_combine(coverage, as_int64(cube["source_end"]))

    values = state.feature_values[index]
    values[DISTORTION] = cube["distortion"]
    if scoring.order_column != ABSENT:
        values[scoring.order_column] = cube["word_order"]
    if scoring.has_reordering:
        add_reordering(
            scoring.options, scoring.is_hierarchical, state.hypotheses, cell, hypothesis, values
        )


@inner_kernel
def choose_hypotheses(
    scoring: PhraseScoring, state: SearchState, cube_count: int, stack_start: int
) -> int:
    """Write the hypotheses of the best cells, up to the pop limit. Returns the index after them.

    A cell is followed by the one with its beam's next hypothesis. Only a cell with the beam's best
    is also followed by the one with the next option, so that no cell is reached twice.
    """
    top = -np.inf
    for cube in range(cube_count):
        previous = as_int64(state.cubes[cube]["best_previous"])
        option = as_int64(state.cubes[cube]["best_option"])
        top = max(top, _make_cell(scoring, state, cube, cube, previous, option))
    clear_queue(state.queue)
    for cube in range(cube_count):
        enqueue(state.queue, top - state.cells[cube]["priority"], cube)

    free = cube_count  # the first cell that is not in use
    for index in range(stack_start, stack_start + state.pop_limit):
        chosen = dequeue(state.queue)
        if chosen == NONE:
            return index
        cell = state.cells[chosen]
        _enter_stack(scoring, state, cell, index)
        cube = as_int64(cell["cube"])
        previous = as_int64(cell["previous"])
        option = as_int64(cell["option"])
        next_option = as_int64(scoring.options[option]["next_for_span"])
        if previous == state.cubes[cube]["best_previous"] and next_option != NONE:
            priority = _make_cell(scoring, state, free, cube, previous, next_option)
            enqueue(state.queue, top - priority, free)
            free += 1
        next_previous = as_int64(state.hypotheses[previous]["next_in_beam"])
        if next_previous != NONE:
            priority = _make_cell(scoring, state, chosen, cube, next_previous, option)
            enqueue(state.queue, top - priority, chosen)
    return stack_start + state.pop_limit
