"""Each family of model in the search: it scores a node's option and moves the node's state on."""

import numpy as np

from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.symbols import END, UNKNOWN
from ...training.counted.trie import score_token
from ...training.sequences.operations import OSM_MEASURES, generate_operations
from .containers import Record, mix, wide
from .nodes import Memory, add, is_covered
from .problem import Problem


@inner_kernel
def _advance(cache: Array, column: int, trie: Array, state: int, token: int) -> tuple[float, int]:
    key = mix(mix(0, column), state << 32 | token)
    slot = cache[key & (len(cache) - 1)]
    if slot["key"] != key:
        slot["value"], slot["item"] = score_token(trie, state, token)
        slot["key"] = key
    return slot["value"], slot["item"]


@inner_kernel
def score_ngrams(problem: Problem, memory: Memory, node: Record, complete: bool) -> None:
    for index in range(len(problem.tables)):
        column, trie, tokens, scores_end = problem.tables[index]
        if column < 0:
            break
        total, state = 0.0, node["states"][index]
        start, end = tokens.offsets[node["option"]], tokens.offsets[node["option"] + 1]
        for at in range(start, end + (complete and scores_end)):
            token = tokens.values[at] if at < end else END
            log_p, state = _advance(memory.cache, column, trie, state, token)
            total += log_p
        add(problem, memory, node, column, total)
        node["states"][index], node["key"] = state, mix(node["key"], state)


@inner_kernel
def score_operations(problem: Problem, memory: Memory, node: Record) -> None:
    column, trie, steps, ids = problem.operations
    parent, option = memory.nodes[node["parent"]], node["option"]
    gap, cursor, end = wide(parent["gap"]), wide(parent["cursor"]), wide(parent["gap"])
    while parent["window"] >> (end - gap):
        end += 1
    for at in range(max(0, min(gap, cursor) - 1), max(end, node["end"]) + 1):
        memory.covered[at] = is_covered(parent, at)

    measures = memory.values[column + 1 : column + 1 + OSM_MEASURES]
    for at in range(OSM_MEASURES):
        node["score"] -= problem.weights[column + 1 + at] * measures[at]
    own = steps.values[steps.offsets[option] : steps.offsets[option + 1]]
    count, cursor = generate_operations(
        own, memory.covered, (gap, cursor, end), memory.operations, measures
    )
    for at in range(OSM_MEASURES):
        node["score"] += problem.weights[column + 1 + at] * measures[at]

    state = node["operations"]
    for at in range(count):
        token = ids[memory.operations[at]]
        log_p, state = _advance(memory.cache, column, trie, state, token)
        add(problem, memory, node, column, log_p)
        add(problem, memory, node, column + 1 + OSM_MEASURES, token == UNKNOWN)
    node["operations"], node["cursor"] = state, cursor
    node["key"] = mix(node["key"], state << 32 | cursor)


@inner_kernel
def _feed_forward(rows: Array, history: Array, row: int, output: Array, hidden: Array) -> float:
    total, last = np.float32(0), len(rows) - 1
    for x in range(len(output)):
        hidden[x] = rows[last, row, x] + rows[0, history[0], x]
    for position in range(1, last):
        earlier = rows[position, history[position]]
        for x in range(len(output)):
            hidden[x] += earlier[x]
    for x in range(len(output)):
        total += output[x] * max(hidden[x], np.float32(0))
    return total  # type: ignore[return-value]


@inner_kernel
def _hashed(key: int, history: Array, size: int) -> int:
    for position in range(size):
        key = mix(key, history[position])
    return key


@inner_kernel
def score_networks(problem: Problem, memory: Memory, node: Record) -> None:
    for index in range(len(problem.networks)):
        column, rows, output, bias, tokens = problem.networks[index]
        if column < 0:
            break
        history, size = node["histories"][index], len(rows) - 1
        for at in range(tokens.offsets[node["option"]], tokens.offsets[node["option"] + 1]):
            row, out = tokens.values[at, 1], tokens.values[at, 2]
            key = _hashed(mix(mix(0, column), row << 32 | out), history, size)
            slot = memory.cache[key & (len(memory.cache) - 1)]
            if slot["key"] != key:
                slot["value"] = _feed_forward(rows, history, row, output[out], memory.hidden)
                slot["key"] = key
            add(problem, memory, node, column, slot["value"] + bias[out])
            for position in range(size - 1):
                history[position] = history[position + 1]
            history[size - 1] = tokens.values[at, 0]
        node["key"] = _hashed(node["key"], history, size)
