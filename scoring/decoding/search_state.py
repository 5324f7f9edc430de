"""A hypothesis, which is a partial translation, and the arrays that the search works in.

Hypotheses are rows of one array, and refer to each other by their index in it. Stack n holds those
that cover n source words. A beam is those of a stack that have the same coverage and whose last
phrases end at the same source word, so that the same spans may come next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import HASH_SLOT, HEAP_ENTRY, Heap, Record
from ...etl.runtime.kernels import inner_kernel
from ...schemas.limits import MAX_SEARCH_HISTORY, MAX_SEARCH_NETWORKS, MAX_SEARCH_NGRAM_MODELS
from ...schemas.ragged import Array
from ...schemas.settings import SearchSettings
from ...training.sequences.operations import MAX_OPERATIONS_PER_STEP, OSM_MEASURE_COUNT
from .problem import SearchProblem

EMPTY_HYPOTHESIS = 0  # the index of the hypothesis that has translated nothing
HYPOTHESIS = np.dtype(
    [
        ("score", np.float64),
        ("future_cost", np.float64),
        # A hash of all that the scores of its continuations depend on.
        ("recombination_key", np.int64),
        # The coverage: every word before the first gap, and a bit for each word from there on.
        ("coverage_window", np.int64),
        ("first_gap", np.int32),
        ("source_end", np.int32),  # the position after its last phrase's source
        ("previous", np.int32),  # the hypothesis that it extends
        ("option", np.int32),  # the translation option that it adds
        ("recombined", np.int32),  # the next best hypothesis with its recombination key, or NONE
        ("next_in_beam", np.int32),  # the next best of its beam with another key, or NONE
        # The reordering model's stack of blocks: the top block's source span, the hypothesis whose
        # top block lies under it, and a hash of all of them.
        ("block_start", np.int32),
        ("block_end", np.int32),
        ("block_below", np.int32),
        ("blocks_hash", np.int64),
        ("osm_cursor", np.int32),  # the source position that the operation sequence has reached
        ("osm_state", np.int32),
        ("ngram_states", np.int32, MAX_SEARCH_NGRAM_MODELS),
        ("network_histories", np.int32, (MAX_SEARCH_NETWORKS, MAX_SEARCH_HISTORY)),
    ],
    align=True,
)

POSITION_BITS = 16  # room for any source position, where a hash takes one beside a coverage window
_WINDOW_BITS = 63  # the sign bit is never used
_SCORE_CACHE_SLOTS = 1 << 15  # half a megabyte, which a core's own cache holds
_CUBE_NEIGHBOURS = 2  # candidates that each popped hypothesis may add
_SLOTS_PER_POP = 4  # a pop stores up to two keys, so the hash table stays under half full


class SearchState(NamedTuple):
    """The limits and the working arrays of a search, which the sentences of a batch use in turn.

    `words` in the shapes is the length of the batch's longest sentence.
    """

    pop_limit: int
    distortion_limit: int
    # HYPOTHESIS: the stacks in turn, and from `first_candidate` on those that may enter the next.
    hypotheses: Array
    first_candidate: int
    beams: Array  # int32: the best hypothesis of each beam, stack by stack
    stack_offsets: Array  # [words + 2]: where each stack starts in `beams`
    span_estimates: Array  # [words + 1, distortion limit + 1]: future costs by start and length
    tail_estimates: Array  # [words + 1]: the future cost from each start to the sentence's end
    heap: Heap  # of the candidates
    ranking: Array  # HEAP_ENTRY [pop limit]: the stack that is being filled, best first
    hash_table: Array  # HASH_SLOT
    score_cache: Array  # HASH_SLOT: the models' recent scores; a collision overwrites
    feature_values: Array  # float32 [columns]: extending a hypothesis adds to these
    hidden_layer: Array  # float32 [width of the widest network]
    osm_coverage: Array  # bool [words + 1]
    osm_operations: Array  # int32: the operations of one option
    osm_measures: Array  # [OSM_MEASURE_COUNT]: the supporting features of one option

    @classmethod
    def allocate(cls, problem: SearchProblem, settings: SearchSettings) -> SearchState:
        """A state with room for any sentence of the problem.

        Most of the room for candidates is never touched, and so costs nothing.
        """
        pop_limit = settings.pop_limit
        words = int(np.diff(problem.sentence_offsets).max(initial=0))
        longest_phrase = problem.best_options.shape[1]
        spans_per_beam = longest_phrase * (settings.distortion_limit + 1)
        most_in_stacks = 1 + pop_limit * words
        most_candidates = pop_limit * (spans_per_beam + _CUBE_NEIGHBOURS) + words
        widest_network = max(network.rows.shape[2] for network in problem.networks)
        most_osm_steps = problem.osm.steps.lengths.max(initial=0)
        return cls(
            pop_limit=pop_limit,
            distortion_limit=settings.distortion_limit,
            hypotheses=np.zeros(most_in_stacks + most_candidates, HYPOTHESIS),
            first_candidate=most_in_stacks,
            beams=np.empty(most_in_stacks, np.int32),
            stack_offsets=np.zeros(words + 2, np.int64),
            span_estimates=np.empty((words + 1, settings.distortion_limit + 1)),
            tail_estimates=np.empty(words + 1),
            heap=Heap(np.empty(most_candidates, HEAP_ENTRY), np.zeros(1, np.int64)),
            ranking=np.empty(pop_limit, HEAP_ENTRY),
            hash_table=np.empty(_SLOTS_PER_POP << pop_limit.bit_length(), HASH_SLOT),
            score_cache=np.zeros(_SCORE_CACHE_SLOTS, HASH_SLOT),
            feature_values=np.zeros(len(problem.weights), np.float32),
            hidden_layer=np.empty(widest_network, np.float32),
            osm_coverage=np.empty(words + 1, np.bool_),
            osm_operations=np.empty(MAX_OPERATIONS_PER_STEP * most_osm_steps, np.int32),
            osm_measures=np.empty(OSM_MEASURE_COUNT),
        )


@inner_kernel
def is_covered(hypothesis: Record, position: int) -> bool:
    """Whether the hypothesis has translated the source word at this position."""
    bit = position - hypothesis["first_gap"]
    return bit < 0 or (bit < _WINDOW_BITS and ((hypothesis["coverage_window"] >> bit) & 1) == 1)


@inner_kernel
def add_feature(
    problem: SearchProblem, state: SearchState, hypothesis: Record, column: int, value: float
) -> None:
    """Add a value to a feature's column, and its weighted value to the hypothesis's score."""
    state.feature_values[column] += value
    hypothesis["score"] += problem.weights[column] * value
