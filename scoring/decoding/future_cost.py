"""The future cost: an estimate of the score that a hypothesis has still to gain.

It lets the search compare hypotheses that cover different words. Despite its name it is a
score, and higher is better.
"""

import numpy as np

from ...etl.runtime.containers import NONE, Record, as_int64
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from .search_state import SearchState


@inner_kernel
def estimate_spans(options: Array, state: SearchState, best_options: Array) -> None:
    """Fill the state's future costs of a sentence's spans: the best sum of options' estimates.

    `best_options` is the sentence's rows of `problem.best_options`. Only short spans and those that
    end the sentence are needed, since no gap is longer than the distortion limit.
    """
    spans = state.span_estimates  # [start, length]
    tails = state.tail_estimates  # [start]
    source_length = len(best_options)
    spans[source_length, 0] = 0
    tails[source_length] = 0
    for start in range(source_length - 1, -1, -1):
        tails[start] = -np.inf
        spans[start, 0] = 0
        for span_length in range(1, spans.shape[1]):
            spans[start, span_length] = -np.inf
        longest_span = min(spans.shape[1] - 1, source_length - start)
        for phrase_length in range(1, best_options.shape[1] + 1):
            option = best_options[start, phrase_length - 1]
            if option == NONE:
                continue
            estimate = options[option]["estimate"]
            phrase_end = start + phrase_length
            tails[start] = max(tails[start], estimate + tails[phrase_end])
            for span_length in range(phrase_length, longest_span + 1):
                rest = spans[phrase_end, span_length - phrase_length]
                spans[start, span_length] = max(spans[start, span_length], estimate + rest)


@inner_kernel
def future_cost(
    state: SearchState, cube: Record, distortion_weight: float, source_length: int
) -> float:
    """A cube's future cost: its uncovered spans' estimates, less the distortion to come.

    The least distortion is a jump to the first gap, and then one over each covered word after it
    (Moore and Quirk 2007).
    """
    window = cube["coverage_window"]
    gap_start = as_int64(cube["first_gap"])
    distortion = abs(cube["source_end"] - gap_start) if gap_start < source_length else 0
    gap_estimates = 0.0
    position = gap_start
    while window:
        if window & 1:
            gap_estimates += state.span_estimates[gap_start, position - gap_start]
            gap_start = position + 1
            distortion += 1
        window >>= 1
        position += 1
    return gap_estimates + state.tail_estimates[gap_start] - distortion * max(distortion_weight, 0)
