"""Fills one sentence's stacks by cube pruning (Huang and Chiang 2007).

Stack n holds nodes that cover n source words. A cube pairs the nodes of one coverage and end,
best first, with the options of one span, best first. Each cube's corner waits in a heap. The best
node there enters the stack, and its two neighbours in its cube take its place.
"""

import numpy as np

from ...etl.runtime.kernels import inner_kernel, vector_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import START
from .columns import DISTORTION
from .containers import Record, clear, mix, pop, push, replace, wide
from .model_scores import score_networks, score_ngrams, score_operations
from .nodes import ROOT, Memory, add
from .problem import Problem
from .reordering import score_reordering


@inner_kernel
def extend(problem: Problem, memory: Memory, words: int, parent: int, option: int, at: int) -> None:
    """Make node `at` from its parent and an option. All complete nodes have one key."""
    memory.nodes[at] = memory.nodes[parent]
    node, phrase = memory.nodes[at], problem.options[option]
    start, end, gap = phrase["start"], phrase["end"], node["gap"]
    window = node["window"] | (1 << (end - gap)) - (1 << (start - gap))
    while window & 1:
        window, gap = window >> 1, gap + 1
    add(problem, memory, node, DISTORTION, -abs(start - node["end"]))
    node["score"] += phrase["score"]
    node["parent"], node["option"] = parent, option
    node["window"], node["gap"], node["end"] = window, gap, end
    node["key"] = mix(window << 16, end)

    if problem.reorders:
        score_reordering(problem, memory, node)
    score_ngrams(problem, memory, node, gap == words)
    if problem.operations.column >= 0:
        score_operations(problem, memory, node)
    score_networks(problem, memory, node)
    if gap == words:
        node["key"] = 1


@inner_kernel
def _estimate_spans(problem: Problem, memory: Memory, best: Array) -> None:
    """The future costs. A gap inside the window is never longer than the distortion limit."""
    spans, tails, words = memory.spans, memory.tails, len(best)
    tails[words] = spans[words, 0] = 0
    for start in range(words - 1, -1, -1):
        tails[start], spans[start, 0] = -np.inf, 0
        for size in range(1, spans.shape[1]):
            spans[start, size] = -np.inf
        for length in range(1, best.shape[1] + 1):
            if best[start, length - 1] >= 0:
                estimate = problem.options[best[start, length - 1]]["estimate"]
                tails[start] = max(tails[start], estimate + tails[start + length])
                for size in range(length, min(spans.shape[1], words - start + 1)):
                    rest = spans[start + length, size - length]
                    spans[start, size] = max(spans[start, size], estimate + rest)


@inner_kernel
def _future(problem: Problem, memory: Memory, node: Record, words: int) -> float:
    """With the least distortion that is still to come (Moore and Quirk 2007)."""
    window, start, total = node["window"], wide(node["gap"]), 0.0
    jumps = abs(node["end"] - start) if start < words else 0
    at = start
    while window:
        if window & 1:
            total, start, jumps = total + memory.spans[start, at - start], at + 1, jumps + 1
        window, at = window >> 1, at + 1
    return total + memory.tails[start] - jumps * max(problem.weights[DISTORTION], 0)


@vector_kernel
def _offer(problem: Problem, memory: Memory, words: int, parent: int, option: int, at: int) -> None:
    extend(problem, memory, words, parent, option, at)
    node = memory.nodes[at]
    push(memory.heap, node["score"] + _future(problem, memory, node, words), at)


@inner_kernel
def _offer_corners(problem: Problem, memory: Memory, best: Array, stack: int) -> int:
    """Returns the next free node.

    As in Moses, neither the jump to a phrase nor the one from it to the first gap may be too long.
    """
    free, limit, words = memory.spare, memory.distortion_limit, len(best)
    for length in range(1, min(stack, best.shape[1]) + 1):
        for at in range(memory.stacks[stack - length], memory.stacks[stack - length + 1]):
            parent = wide(memory.leaders[at])
            gap, window = memory.nodes[parent]["gap"], memory.nodes[parent]["window"]
            for start in range(gap, min(gap + max(limit - length, 0) + 1, words)):
                option = wide(best[start, length - 1])
                overlaps = window >> (start - gap) & (1 << length) - 1
                jump = abs(start - memory.nodes[parent]["end"])
                if option >= 0 and not overlaps and jump <= limit:
                    _offer(problem, memory, words, parent, option, free)
                    free += 1
    return free


@inner_kernel
def _take_best(problem: Problem, memory: Memory, words: int, kept: int, free: int) -> int:
    """Move nodes from the heap to a stack that starts at `kept`. Returns where it ends."""
    clear(memory.slots)
    for _ in range(memory.pop_limit):
        if not memory.heap.size[0]:
            break
        memory.nodes[kept] = memory.nodes[pop(memory.heap)]
        parent = wide(memory.nodes[kept]["parent"])
        option = wide(memory.nodes[kept]["option"])
        kept += 1
        for beside in (
            (wide(memory.nodes[parent]["worse"]), option),
            (parent, wide(problem.options[option]["worse"])),
        ):
            if min(beside) >= 0 and replace(memory.slots, mix(beside[0] << 32, beside[1]), 0) < 0:
                _offer(problem, memory, words, beside[0], beside[1], free)
                free += 1
    return kept


@inner_kernel
def _recombine(memory: Memory, stack: int, start: int, end: int) -> None:
    """Chain the stack's nodes behind the best of their key, and those behind their leader."""
    nodes, leaders = memory.nodes, memory.stacks[stack]
    memory.heap.size[0] = 0
    for at in range(start, end):
        push(memory.heap, nodes[at]["score"], at)
    clear(memory.slots)
    for _ in range(start, end):
        at = pop(memory.heap)
        node = nodes[at]
        node["rival"] = node["worse"] = -1
        better = replace(memory.slots, node["key"], at)
        if better >= 0:
            nodes[better]["rival"] = at
            continue
        better = replace(memory.slots, mix(~node["window"] << 16, node["end"]), at)
        if better >= 0:
            nodes[better]["worse"] = at
        else:
            memory.leaders[leaders], leaders = at, leaders + 1
    memory.stacks[stack + 1] = leaders


@vector_kernel
def search(problem: Problem, memory: Memory, best: Array) -> int:
    """The best complete node, given the sentence's rows of `problem.best`."""
    root, words, kept = memory.nodes[ROOT], len(best), ROOT + 1
    root["rival"] = root["worse"] = -1
    root["operations"] = START
    for index in range(len(problem.tables)):
        root["states"][index] = START
    memory.leaders[0], memory.stacks[1] = ROOT, 1
    _estimate_spans(problem, memory, best)
    for stack in range(1, words + 1):
        free = _offer_corners(problem, memory, best, stack)
        start, kept = kept, _take_best(problem, memory, words, kept, free)
        _recombine(memory, stack, start, kept)
    return memory.leaders[memory.stacks[words]]
