"""The hierarchical reordering model in the search (Galley and Manning 2008), as Moses has it.

Each phrase has two orientations: backward to what was translated before it, and forward to the
phrase after it. The backward one is taken to a block: a run of source words that the latest phrases
cover without a gap. A shift-reduce parser keeps those blocks on a stack.

In Moses's word-based and phrase-based models each block is one phrase, and a phrase's forward
orientation is the next one's backward orientation.
"""

from ...etl.runtime.containers import Record, hash_combine, pack_pair
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import LEFT, MONOTONE, ORIENTATIONS, RIGHT, SWAP
from .columns import REORDERING
from .problem import SearchProblem
from .search_state import EMPTY_HYPOTHESIS, SearchState, add_feature, is_covered


@inner_kernel
def _backward_orientation(previous: Record, option: Record) -> int:
    """The orientation of an option to the top block of the hypothesis that it extends."""
    if option["start"] == previous["block_end"]:
        return MONOTONE
    if option["end"] == previous["block_start"]:
        return SWAP
    return RIGHT if option["start"] > previous["block_start"] else LEFT


@inner_kernel
def _forward_orientation(hypothesis: Record, last_option: Record, option: Record) -> int:
    """The orientation of the last option to the one that the hypothesis adds after it.

    They count as adjacent if the word beside the last option is still uncovered, since the gap
    between them may yet be filled in order.
    """
    if option["start"] >= last_option["end"]:
        touches = option["start"] == last_option["end"]
        return MONOTONE if touches or not is_covered(hypothesis, last_option["end"]) else RIGHT
    touches = option["end"] == last_option["start"]
    return SWAP if touches or not is_covered(hypothesis, last_option["start"] - 1) else LEFT


@inner_kernel
def _shift_reduce(hypotheses: Array, hypothesis: Record, start: int, end: int) -> None:
    """Put a source span on the hypothesis's stack of blocks, merged with those that it touches."""
    below = hypothesis["previous"]
    while below != EMPTY_HYPOTHESIS:
        block = hypotheses[below]
        if start != block["block_end"] and end != block["block_start"]:
            break
        start = min(start, block["block_start"])
        end = max(end, block["block_end"])
        below = block["block_below"]
    hypothesis["block_start"] = start
    hypothesis["block_end"] = end
    hypothesis["block_below"] = below
    hash_below = hypotheses[below]["blocks_hash"]
    hypothesis["blocks_hash"] = hash_combine(hash_below, pack_pair(start, end))


@inner_kernel
def score_reordering(problem: SearchProblem, state: SearchState, hypothesis: Record) -> None:
    """Score both orientations between the hypothesis's last option and what precedes it.

    The reordering state joins the recombination key. The last phrase of a sentence has no forward
    orientation.
    """
    option = problem.options[hypothesis["option"]]
    previous = state.hypotheses[hypothesis["previous"]]
    backward = _backward_orientation(previous, option)
    if problem.is_hierarchical:
        _shift_reduce(state.hypotheses, hypothesis, option["start"], option["end"])
    else:
        hypothesis["block_start"] = option["start"]
        hypothesis["block_end"] = option["end"]
    add_feature(problem, state, hypothesis, REORDERING + backward, option["reordering"][backward])
    if hypothesis["previous"] != EMPTY_HYPOTHESIS:
        last_option = problem.options[previous["option"]]
        forward = ORIENTATIONS + backward
        if problem.is_hierarchical:
            forward = ORIENTATIONS + _forward_orientation(hypothesis, last_option, option)
        log_p = last_option["reordering"][forward]
        add_feature(problem, state, hypothesis, REORDERING + forward, log_p)
    key = hypothesis["recombination_key"] ^ hypothesis["blocks_hash"]
    option_state = pack_pair(option["reordering_state"], option["start"])
    hypothesis["recombination_key"] = hash_combine(key, option_state)
