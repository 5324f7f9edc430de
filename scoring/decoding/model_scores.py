"""How each kind of model scores a hypothesis in the search.

The hypothesis comes with the model states of the one that it extends. Each function scores its
last option, moves those states past the option, and adds them to its recombination key.
"""

from ...etl.runtime.containers import Record, as_int64, hash_combine, pack_pair
from ...etl.runtime.kernels import inner_kernel
from ...schemas.ragged import Array
from ...schemas.search import HISTORY_ROW, OUTPUT_ROW, PREDICTED_ROW
from ...schemas.symbols import END, UNKNOWN
from ...training.counted.trie import score_token
from ...training.sequences.operations import OSM_MEASURE_COUNT, generate_operations
from ..features.layers.hidden_rows import feed_forward
from .problem import ABSENT, SearchProblem
from .search_state import SearchState, add_feature, is_covered


@inner_kernel
def _score_token_cached(
    cache: Array, column: int, trie: Array, ngram_state: int, token: int
) -> tuple[float, int]:
    """A token's log probability after an n-gram state, and the state that follows it.

    All models share the cache, and their columns tell their entries apart.
    """
    key = hash_combine(hash_combine(0, column), pack_pair(ngram_state, token))
    slot = cache[key & (len(cache) - 1)]
    if slot["key"] != key:
        slot["value"], slot["item"] = score_token(trie, ngram_state, token)
        slot["key"] = key
    return slot["value"], slot["item"]


@inner_kernel
def score_ngrams(
    problem: SearchProblem, state: SearchState, hypothesis: Record, is_complete: bool
) -> None:
    """Score the hypothesis's last option with each n-gram model, and </s> if it is complete."""
    for index in range(len(problem.ngram_models)):
        column, trie, tokens, scores_end = problem.ngram_models[index]
        if column == ABSENT:
            break
        start = tokens.offsets[hypothesis["option"]]
        end = tokens.offsets[hypothesis["option"] + 1]
        scored_end = end + 1 if is_complete and scores_end else end
        ngram_state = hypothesis["ngram_states"][index]
        total = 0.0
        for position in range(start, scored_end):
            token = tokens.values[position] if position < end else END
            log_p, ngram_state = _score_token_cached(
                state.score_cache, column, trie, ngram_state, token
            )
            total += log_p
        add_feature(problem, state, hypothesis, column, total)
        hypothesis["ngram_states"][index] = ngram_state
        hypothesis["recombination_key"] = hash_combine(hypothesis["recombination_key"], ngram_state)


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
def score_operations(problem: SearchProblem, state: SearchState, hypothesis: Record) -> None:
    """Score the operations that generate the hypothesis's last option, with the OSM."""
    column, trie, steps, token_ids = problem.osm
    first_measure = column + 1
    unknown_column = first_measure + OSM_MEASURE_COUNT
    previous = state.hypotheses[hypothesis["previous"]]
    place = _unpack_coverage(previous, hypothesis["source_end"], state.osm_coverage)
    option = hypothesis["option"]
    option_steps = steps.values[steps.offsets[option] : steps.offsets[option + 1]]

    measures = state.osm_measures
    for measure in range(OSM_MEASURE_COUNT):
        measures[measure] = 0.0
    operation_count, cursor = generate_operations(
        option_steps, state.osm_coverage, place, state.osm_operations, measures
    )
    for measure in range(OSM_MEASURE_COUNT):
        add_feature(problem, state, hypothesis, first_measure + measure, measures[measure])

    osm_state = hypothesis["osm_state"]
    for operation in range(operation_count):
        token = token_ids[state.osm_operations[operation]]
        log_p, osm_state = _score_token_cached(state.score_cache, column, trie, osm_state, token)
        add_feature(problem, state, hypothesis, column, log_p)
        add_feature(problem, state, hypothesis, unknown_column, token == UNKNOWN)
    hypothesis["osm_state"] = osm_state
    hypothesis["osm_cursor"] = cursor
    key = hypothesis["recombination_key"]
    hypothesis["recombination_key"] = hash_combine(key, pack_pair(osm_state, cursor))


@inner_kernel
def _hash_history(key: int, history: Array, history_length: int) -> int:
    """The hash of a key together with a network's history."""
    for position in range(history_length):
        key = hash_combine(key, history[position])
    return key


@inner_kernel
def score_networks(problem: SearchProblem, state: SearchState, hypothesis: Record) -> None:
    """Score the tokens of the hypothesis's last option with each feed-forward network."""
    for index in range(len(problem.networks)):
        network = problem.networks[index]
        column, rows, _, bias, tokens, _ = network
        if column == ABSENT:
            break
        history = hypothesis["network_histories"][index]  # oldest first
        history_length = len(rows) - 1
        option = hypothesis["option"]
        for token in range(tokens.offsets[option], tokens.offsets[option + 1]):
            predicted_row = tokens.values[token, PREDICTED_ROW]
            output_row = tokens.values[token, OUTPUT_ROW]
            key = hash_combine(hash_combine(0, column), pack_pair(predicted_row, output_row))
            key = _hash_history(key, history, history_length)
            slot = state.score_cache[key & (len(state.score_cache) - 1)]
            if slot["key"] != key:
                slot["value"] = feed_forward(
                    network, history, predicted_row, output_row, state.hidden_layer
                )
                slot["key"] = key
            add_feature(problem, state, hypothesis, column, slot["value"] + bias[output_row])
            for position in range(history_length - 1):
                history[position] = history[position + 1]
            history[history_length - 1] = tokens.values[token, HISTORY_ROW]
        key = hypothesis["recombination_key"]
        hypothesis["recombination_key"] = _hash_history(key, history, history_length)
