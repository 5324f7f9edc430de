"""The hierarchical reordering model in the search (Galley and Manning 2008), as Moses has it."""

from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import LEFT, MONOTONE, ORIENTATIONS, RIGHT, SWAP
from .columns import REORDERING
from .containers import Record, mix
from .nodes import ROOT, Memory, add, is_covered
from .problem import Problem


@inner_kernel
def _shift_reduce(nodes: Array, node: Record, start: int, end: int) -> int:
    """Put a span on the stack, merged with what it touches. Gives its orientation to the top."""
    top = node["parent"]
    if start == nodes[top]["block_end"]:
        orientation = MONOTONE
    elif end == nodes[top]["block_start"]:
        orientation = SWAP
    else:
        orientation = RIGHT if start > nodes[top]["block_start"] else LEFT
    while top != ROOT and (start == nodes[top]["block_end"] or end == nodes[top]["block_start"]):
        start, end = min(start, nodes[top]["block_start"]), max(end, nodes[top]["block_end"])
        top = nodes[top]["below"]
    node["block_start"], node["block_end"], node["below"] = start, end, top
    node["blocks"] = mix(nodes[top]["blocks"], start << 32 | end)
    return orientation


@inner_kernel
def _onward(node: Record, last: Record, option: Record) -> int:
    """The last phrase's orientation to this one: a gap between them may yet be filled in order."""
    if option["start"] >= last["end"]:
        joins = option["start"] == last["end"] or not is_covered(node, last["end"])
        return MONOTONE if joins else RIGHT
    joins = option["end"] == last["start"] or not is_covered(node, last["start"] - 1)
    return SWAP if joins else LEFT


@inner_kernel
def score_reordering(problem: Problem, memory: Memory, node: Record) -> None:
    """The last phrase of a sentence has no orientation to a next one."""
    option = problem.options[node["option"]]
    back = _shift_reduce(memory.nodes, node, option["start"], option["end"])
    add(problem, memory, node, REORDERING + back, option["reordering"][back])
    if node["parent"] != ROOT:
        last = problem.options[memory.nodes[node["parent"]]["option"]]
        onward = ORIENTATIONS + _onward(node, last, option)
        add(problem, memory, node, REORDERING + onward, last["reordering"][onward])
    node["key"] = mix(node["key"] ^ node["blocks"], option["outlook"] << 32 | option["start"])
