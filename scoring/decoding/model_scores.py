"""How each kind of model scores the hypotheses of a stack.

Each function scores a hypothesis's last option after the model's state in the previous hypothesis.
It writes the model's feature values, gives the hypothesis the state that follows, and adds that to
its recombination key.
"""

import numpy as np

from ...etl.runtime.containers import (
    Record,
    as_int64,
    find_entry,
    hash_combine,
    make_room,
    pack_pair,
)
from ...etl.runtime.kernels import inner_kernel
from ...schemas.limits import MAX_SEARCH_HISTORY
from ...schemas.ragged import Array
from ...schemas.search import (
    HISTORY_ROW,
    OUTPUT_ROW,
    PREDICTED_ROW,
    SearchNetwork,
    SearchNgrams,
    SearchOperations,
)
from ...schemas.symbols import UNKNOWN
from ...training.counted.walks import walk_rows
from ...training.sequences.operations import OSM_MEASURE_COUNT, generate_operations
from ..features.layers.hidden_rows import feed_forward
from .search_state import ModelArrays, Stack, is_covered


@inner_kernel
def _start_walk(walk: Record, ngram_state: int, start: int, end: int) -> None:
    """Make a walk from an n-gram state, over the tokens between two positions."""
    walk["log_p"] = 0
    walk["state"] = ngram_state
    walk["position"] = start
    walk["end"] = end


@inner_kernel
def score_ngrams(model: SearchNgrams, number: int, stack: Stack, arrays: ModelArrays) -> None:
    """Score a stack with the n-gram model of this number, and </s> too if the stack is complete."""
    column, trie, tokens, scores_end = model
    hypotheses = stack.hypotheses[stack.start : stack.end]
    walks = arrays.walks[: len(hypotheses)]
    for index, hypothesis in enumerate(hypotheses):
        ngram_state = stack.hypotheses[hypothesis["previous"]]["ngram_states"][number]
        option = hypothesis["option"]
        _start_walk(walks[index], ngram_state, tokens.offsets[option], tokens.offsets[option + 1])

    with_end = stack.is_complete and scores_end
    walk_rows(trie, hash_combine(0, column), tokens.values, with_end, walks, arrays.walker)
    for index, hypothesis in enumerate(hypotheses):
        stack.feature_values[stack.start + index, column] = walks[index]["log_p"]
        hypothesis["ngram_states"][number] = walks[index]["state"]
        key = hypothesis["recombination_key"]
        hypothesis["recombination_key"] = hash_combine(key, as_int64(walks[index]["state"]))


@inner_kernel
def _unpack_coverage(previous: Record, source_end: int, coverage: Array) -> tuple[int, int, int]:
    """Write a hypothesis's coverage as booleans, wherever the OSM may look at the next phrase.

    That phrase ends at `source_end`. Returns where the operation sequence stands: the first gap,
    the cursor, and the position after the last covered word.
    """
    first_gap = as_int64(previous["first_gap"])
    cursor = as_int64(previous["osm_cursor"])
    covered_end = first_gap
    while previous["coverage_window"] >> (covered_end - first_gap):
        covered_end += 1
    leftmost = max(0, min(first_gap, cursor) - 1)
    for position in range(leftmost, max(covered_end, source_end) + 1):
        coverage[position] = is_covered(previous, position)
    return first_gap, cursor, covered_end


@inner_kernel
def _write_operations(
    osm: SearchOperations, stack: Stack, index: int, coverage: Array, tokens: Array
) -> int:
    """Write the ids of the operations that generate a hypothesis's last option, and count them.

    The hypothesis gets its cursor, and all the OSM's values but the log probability.
    """
    hypothesis = stack.hypotheses[index]
    previous = stack.hypotheses[hypothesis["previous"]]
    place = _unpack_coverage(previous, hypothesis["source_end"], coverage)
    option = hypothesis["option"]
    steps = osm.steps.values[osm.steps.offsets[option] : osm.steps.offsets[option + 1]]
    values = stack.feature_values[index, osm.column + 1 :]  # the measures, then the unknown count
    for column in range(OSM_MEASURE_COUNT + 1):
        values[column] = 0
    count, hypothesis["osm_cursor"] = generate_operations(steps, coverage, place, tokens, values)
    for operation in range(count):
        tokens[operation] = osm.ids[tokens[operation]]
        values[OSM_MEASURE_COUNT] += tokens[operation] == UNKNOWN
    return count


@inner_kernel
def score_operations(osm: SearchOperations, stack: Stack, arrays: ModelArrays) -> None:
    """Score a stack with the OSM."""
    hypotheses = stack.hypotheses[stack.start : stack.end]
    walks = arrays.walks[: len(hypotheses)]
    tokens = arrays.osm_tokens
    end = 0
    for index, hypothesis in enumerate(hypotheses):
        start = end
        end += _write_operations(osm, stack, stack.start + index, arrays.coverage, tokens[start:])
        _start_walk(walks[index], stack.hypotheses[hypothesis["previous"]]["osm_state"], start, end)

    with_end = bool(np.False_)  # for a plain False, Numba would compile `walk_rows` again
    walk_rows(osm.trie, hash_combine(0, osm.column), tokens, with_end, walks, arrays.walker)
    for index, hypothesis in enumerate(hypotheses):
        stack.feature_values[stack.start + index, osm.column] = walks[index]["log_p"]
        hypothesis["osm_state"] = walks[index]["state"]
        osm_state = pack_pair(hypothesis["osm_state"], hypothesis["osm_cursor"])
        hypothesis["recombination_key"] = hash_combine(hypothesis["recombination_key"], osm_state)


@inner_kernel
def _hash_history(key: int, history: Array) -> int:
    """The hash of a key together with a network's history, whose unused places hold 0."""
    for position in range(0, MAX_SEARCH_HISTORY, 2):
        key = hash_combine(key, pack_pair(history[position], history[position + 1]))
    return key


@inner_kernel
def _score_token(network: SearchNetwork, history: Array, token: int, arrays: ModelArrays) -> float:
    """A network's score for one of its tokens after a history, from the memo if that has it."""
    predicted_row = network.tokens.values[token, PREDICTED_ROW]
    output_row = network.tokens.values[token, OUTPUT_ROW]
    key = hash_combine(hash_combine(0, network.column), pack_pair(predicted_row, output_row))
    memo = arrays.network_scores
    first_new = make_room(memo, 1)
    entry = find_entry(memo, _hash_history(key, history))
    if entry == first_new:
        score = feed_forward(network, history, predicted_row, output_row, arrays.hidden_layer)
        memo.entries[entry]["value"] = score + network.bias[output_row]
    return memo.entries[entry]["value"]


@inner_kernel
def score_network(network: SearchNetwork, number: int, stack: Stack, arrays: ModelArrays) -> None:
    """Score a stack with the feed-forward network of this number."""
    tokens = network.tokens
    history_length = len(network.rows) - 1
    for index in range(stack.start, stack.end):
        hypothesis = stack.hypotheses[index]
        previous = stack.hypotheses[hypothesis["previous"]]
        history = hypothesis["network_histories"][number]  # oldest first
        for position in range(MAX_SEARCH_HISTORY):
            history[position] = previous["network_histories"][number, position]
        option = hypothesis["option"]
        total = 0.0
        for token in range(tokens.offsets[option], tokens.offsets[option + 1]):
            total += _score_token(network, history, token, arrays)
            for position in range(MAX_SEARCH_HISTORY - 1):
                history[position] = history[position + 1]
            history[history_length - 1] = tokens.values[token, HISTORY_ROW]
        stack.feature_values[index, network.column] = total
        hypothesis["recombination_key"] = _hash_history(hypothesis["recombination_key"], history)
