"""The hierarchical reordering model in the search (Galley and Manning 2008), as Moses has it.

Each phrase has two orientations: backward to what was translated before it, and forward to the
phrase after it. The backward one is taken to a block: a run of source words that the latest phrases
cover without a gap. A shift-reduce parser keeps those blocks on a stack.

In Moses's word-based and phrase-based models each block is one phrase, and a phrase's forward
orientation is the next one's backward orientation.
"""

from ...etl.phrase_tables.columns import REORDERING_WIDTH
from ...etl.runtime.containers import Record, as_int64, hash_combine, pack_pair
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import LEFT, MONOTONE, ORIENTATIONS, RIGHT, SWAP
from .columns import REORDERING
from .search_state import EMPTY_HYPOTHESIS, is_covered


@inner_kernel
def _backward_orientation(previous: Record, option: Record) -> int:
    """The orientation of an option to the top block of the hypothesis that it extends."""
    if option["start"] == previous["block_end"]:
        return MONOTONE
    if option["end"] == previous["block_start"]:
        return SWAP
    return RIGHT if option["start"] > previous["block_start"] else LEFT


@inner_kernel
def _forward_orientation(cube: Record, last_option: Record, option: Record) -> int:
    """The orientation of the last option to the one that a cube adds after it.

    They count as adjacent if the word beside the last option is still uncovered, since the gap
    between them may yet be filled in order.
    """
    if option["start"] >= last_option["end"]:
        touches = option["start"] == last_option["end"]
        return MONOTONE if touches or not is_covered(cube, last_option["end"]) else RIGHT
    touches = option["end"] == last_option["start"]
    return SWAP if touches or not is_covered(cube, last_option["start"] - 1) else LEFT


@inner_kernel
def _shift_reduce(hypotheses: Array, hypothesis: Record, start: int, end: int) -> None:
    """Put a source span on the hypothesis's stack of blocks, merged with those that it touches."""
    below = as_int64(hypothesis["previous"])
    while below != EMPTY_HYPOTHESIS:
        block = hypotheses[below]
        if start != block["block_end"] and end != block["block_start"]:
            break
        start = min(start, block["block_start"])
        end = max(end, block["block_end"])
        below = as_int64(block["block_below"])
    hypothesis["block_start"] = start
    hypothesis["block_end"] = end
    hypothesis["block_below"] = below
    hash_below = hypotheses[below]["blocks_hash"]
    hypothesis["blocks_hash"] = hash_combine(hash_below, pack_pair(start, end))


@inner_kernel
def find_orientations(
    options: Array,
    weights: Array,
    is_hierarchical: bool,
    previous: Record,
    cube: Record,
    cell: Record,
) -> float:
    """Give a cell both orientations between its option and what precedes it, and weigh them.

    The first phrase of a sentence follows no other, and the last has no forward orientation.
    """
    option = options[cell["option"]]
    backward = _backward_orientation(previous, option)
    cell["backward"] = backward
    score = weights[REORDERING + backward] * option["reordering"][backward]
    if cell["previous"] != EMPTY_HYPOTHESIS:
        last_option = options[previous["option"]]
        forward = ORIENTATIONS + backward
        if is_hierarchical:
            forward = ORIENTATIONS + _forward_orientation(cube, last_option, option)
        cell["forward"] = forward
        score += weights[REORDERING + forward] * last_option["reordering"][forward]
    return score


@inner_kernel
def add_reordering(
    options: Array,
    is_hierarchical: bool,
    hypotheses: Array,
    cell: Record,
    hypothesis: Record,
    values: Array,
) -> None:
    """Give a cell's hypothesis the values of its orientations, and its reordering state.

    That state joins the recombination key.
    """
    option = options[cell["option"]]
    for orientation in range(REORDERING_WIDTH):
        values[REORDERING + orientation] = 0
    values[REORDERING + cell["backward"]] = option["reordering"][cell["backward"]]
    if cell["previous"] != EMPTY_HYPOTHESIS:
        last_option = options[hypotheses[cell["previous"]]["option"]]
        values[REORDERING + cell["forward"]] = last_option["reordering"][cell["forward"]]

    if is_hierarchical:
        _shift_reduce(hypotheses, hypothesis, option["start"], option["end"])
    else:
        hypothesis["block_start"] = option["start"]
        hypothesis["block_end"] = option["end"]
    key = hypothesis["recombination_key"] ^ hypothesis["blocks_hash"]
    option_state = pack_pair(option["reordering_state"], option["start"])
    hypothesis["recombination_key"] = hash_combine(key, option_state)
