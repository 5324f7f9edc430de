"""A model of the order of source word pairs, in the search.

A pair's order is settled as soon as one of its words is translated, so that is when it is scored.
"""

from ...etl.runtime.containers import Record
from ...etl.runtime.kernels import inner_kernel
from ...schemas.search import KEPT, SWAPPED
from .problem import SearchProblem
from .search_state import SearchState, add_feature, is_covered


@inner_kernel
def score_word_order(problem: SearchProblem, state: SearchState, hypothesis: Record) -> None:
    """Score each word of the hypothesis's last option with each that is still to be translated."""
    column, all_scores = problem.word_order
    option = problem.options[hypothesis["option"]]
    scores = all_scores[problem.sentence_offsets[option["sentence"]] :]
    reach = scores.shape[1]
    total = 0.0
    for word in range(option["start"], option["end"]):
        for left in range(max(hypothesis["first_gap"], word - reach), option["start"]):
            if not is_covered(hypothesis, left):
                total += scores[left, word - left - 1, SWAPPED]
        for right in range(option["end"], word + reach + 1):
            if not is_covered(hypothesis, right):
                total += scores[word, right - word - 1, KEPT]
    add_feature(problem, state, hypothesis, column, total)
