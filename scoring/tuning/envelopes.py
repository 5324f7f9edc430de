"""The upper envelopes of MERT's line search (Och 2003).

Along a direction, each hypothesis's score is a line: `score + step * slope`. The upper envelope of
a sentence's lines says which hypothesis is best at each step.
"""

from typing import NamedTuple

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, kernel
from ...schemas.ragged import Array


class Breakpoints(NamedTuple):
    """The steps at which some sentence's best hypothesis changes."""

    steps: Array  # [breakpoints]
    best_before: Array  # [breakpoints]: the hypothesis that is best just before the step
    best_after: Array  # [breakpoints]


def upper_envelopes(scores: Array, slopes: Array, offsets: Array) -> tuple[Array, Breakpoints]:
    """Each sentence's best hypothesis far to the left, and all their breakpoints sorted by step.

    `offsets` says where each sentence starts among the hypotheses.
    """
    leftmost = np.empty(len(offsets) - 1, np.int64)
    unsorted = Breakpoints(
        steps=np.empty(len(scores)),
        best_before=np.empty(len(scores), np.int64),
        best_after=np.empty(len(scores), np.int64),
    )
    count = _trace_envelopes(scores, slopes, offsets, leftmost, unsorted)
    order = np.argsort(unsorted.steps[:count])
    return leftmost, Breakpoints._make(column[order] for column in unsorted)


@kernel
def _crossing(scores: Array, slopes: Array, flatter: int, steeper: int) -> float:
    """The step at which the steeper of two lines overtakes the flatter."""
    slope_gap = np.float64(slopes[steeper]) - slopes[flatter]
    return (np.float64(scores[flatter]) - scores[steeper]) / slope_gap


@kernel
def _extreme_lines(scores: Array, slopes: Array) -> tuple[int, int, int]:
    """Of one sentence's lines, the best far to the left, at step 0, and far to the right."""
    flattest = highest = steepest = 0
    least_slope = slopes[0]
    greatest_slope = slopes[0]
    highest_score = scores[0]
    for line in range(len(scores)):
        slope = slopes[line]
        if slope <= least_slope and (slope < least_slope or scores[line] > scores[flattest]):
            flattest = line
            least_slope = slope
        if slope >= greatest_slope and (slope > greatest_slope or scores[line] > scores[steepest]):
            steepest = line
            greatest_slope = slope
        if scores[line] > highest_score:
            highest = line
            highest_score = scores[line]
    return flattest, highest, steepest


@kernel
def _find_contenders(
    scores: Array, slopes: Array, flattest: int, highest: int, steepest: int, contenders: Array
) -> int:
    """Write the lines that may lie on the envelope between its two ends, and return their number.

    The three given lines are on the envelope. Any other that is must pass above one of their two
    crossings, which rules out most.
    """
    after_flattest = highest if slopes[highest] > slopes[flattest] else steepest
    before_steepest = highest if slopes[highest] < slopes[steepest] else flattest
    left_step = _crossing(scores, slopes, flattest, after_flattest)
    right_step = _crossing(scores, slopes, before_steepest, steepest)
    left_height = scores[flattest] + left_step * slopes[flattest]
    right_height = scores[steepest] + right_step * slopes[steepest]
    contenders[0] = highest
    count = 1
    for line in range(len(scores)):
        above_left = scores[line] + left_step * slopes[line] > left_height
        above_right = scores[line] + right_step * slopes[line] > right_height
        if above_left | above_right:
            contenders[count] = line
            count += 1
    return count


@kernel
def _next_on_envelope(
    scores: Array, slopes: Array, current: int, steepest: int, contenders: Array, count: int
) -> tuple[float, int, int]:
    """The step at which the current line is first overtaken, and the line that overtakes it.

    Of the first `count` contenders only the steeper stay, and their number is returned last.
    """
    step = _crossing(scores, slopes, current, steepest)
    successor = steepest
    steeper_count = 0
    for index in range(count):
        line = contenders[index]
        if slopes[line] > slopes[current]:
            contenders[steeper_count] = line
            steeper_count += 1
            crossing = _crossing(scores, slopes, current, line)
            if crossing < step or (crossing == step and slopes[line] > slopes[successor]):
                step = crossing
                successor = line
    return step, successor, steeper_count


@allocating_kernel
def _trace_envelopes(
    all_scores: Array, all_slopes: Array, offsets: Array, leftmost: Array, breakpoints: Breakpoints
) -> int:
    """Follow each sentence's envelope from its flattest line to its steepest.

    Fills `leftmost` and `breakpoints`, and returns the number of breakpoints.
    """
    count = 0
    contenders = np.empty(len(all_scores) + 1, np.int64)
    for sentence in range(len(leftmost)):
        start = offsets[sentence]
        scores = all_scores[start : offsets[sentence + 1]]
        slopes = all_slopes[start : offsets[sentence + 1]]
        flattest, highest, steepest = _extreme_lines(scores, slopes)
        leftmost[sentence] = start + flattest
        if flattest == steepest:
            continue
        contender_count = _find_contenders(scores, slopes, flattest, highest, steepest, contenders)
        current = flattest
        while current != steepest:
            step, successor, contender_count = _next_on_envelope(
                scores, slopes, current, steepest, contenders, contender_count
            )
            breakpoints.steps[count] = step
            breakpoints.best_before[count] = start + current
            breakpoints.best_after[count] = start + successor
            count += 1
            current = steepest if slopes[successor] == slopes[steepest] else successor
    return count
