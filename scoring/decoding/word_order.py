"""A model of the order of source word pairs, in the search.

A pair's order is settled as soon as one of its words is translated, so that is when it is scored.
"""

from ...etl.runtime.containers import Record
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.search import KEPT, SWAPPED


@inner_kernel
def score_word_order(scores: Array, previous: Record, start: int, end: int) -> float:
    """The score of each word of a span with each word that is still to be translated after it.

    The span follows the hypothesis `previous`. `scores` is `SearchOrder.scores` for the sentence.
    """
    reach = scores.shape[1]
    first_gap = previous["first_gap"]
    uncovered = ~previous["coverage_window"]  # a bit for each word from the first gap on
    uncovered_after = uncovered >> (end - first_gap)
    total = 0.0
    for word in range(start, end):
        for left in range(max(first_gap, word - reach), start):
            total += scores[left, word - left - 1, SWAPPED] * (uncovered >> (left - first_gap) & 1)
        after_span = scores[word, end - word - 1 :]
        for right in range(len(after_span)):
            total += after_span[right, KEPT] * (uncovered_after >> right & 1)
    return total
