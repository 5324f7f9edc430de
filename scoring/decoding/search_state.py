"""A hypothesis, which is a partial translation, and the arrays that the search works in.

Hypotheses are rows of one array, and refer to each other by their index in it. Stack n holds those
that cover n source words. A beam is those of a stack that have the same coverage and whose last
phrases end at the same source word, so that the same spans may come next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...etl.runtime.aligned_arrays import aligned_zeros
from ...etl.runtime.containers import HASH_SLOT, RANKED_ITEM, BucketQueue, Memo, Record
from ...etl.runtime.kernels import inner_kernel
from ...schemas.limits import MAX_SEARCH_HISTORY, MAX_SEARCH_NETWORKS, MAX_SEARCH_NGRAM_MODELS
from ...schemas.ragged import Array
from ...schemas.settings import SearchSettings
from ...training.counted.walks import WALK, Walker
from ...training.sequences.operations import MAX_OPERATIONS_PER_STEP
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
        ("previous", np.uint32),  # the hypothesis that it extends
        ("option", np.uint32),  # the translation option that it adds
        ("recombined", np.int32),  # the next best hypothesis with its recombination key, or NONE
        ("next_in_beam", np.int32),  # the next best of its beam with another key, or NONE
        # The reordering model's stack of blocks: a hash of them all, the top block's source span,
        # and the hypothesis whose top block lies under it.
        ("blocks_hash", np.int64),
        ("block_start", np.int32),
        ("block_end", np.int32),
        ("block_below", np.uint32),
        ("osm_cursor", np.int32),  # the source position that the operation sequence has reached
        ("osm_state", np.int32),
        ("ngram_states", np.int32, MAX_SEARCH_NGRAM_MODELS),
        ("network_histories", np.int32, (MAX_SEARCH_NETWORKS, MAX_SEARCH_HISTORY)),
    ],
    align=True,
)

# A beam paired with the options of one span, and all that its cells have in common.
CUBE = np.dtype(
    [
        ("best_previous", np.uint32),  # the best hypothesis of the beam
        ("best_option", np.uint32),
        ("best_score", np.float64),  # that hypothesis's
        # As its hypotheses will have them:
        ("coverage_window", np.int64),
        ("first_gap", np.int32),
        ("source_end", np.int32),
        ("future_cost", np.float64),
        ("distortion", np.float32),
        ("word_order", np.float32),
        ("priority", np.float64),  # the best score, the future cost, and those two values weighted
    ],
    align=True,
)
# One hypothesis and one option of a cube, which may become a hypothesis of the next stack.
CELL = np.dtype(
    [
        ("priority", np.float64),
        ("cube", np.uint32),
        ("previous", np.uint32),
        ("option", np.uint32),
        # The orientations between the last option and this, as columns of their `reordering`.
        ("backward", np.uint8),
        ("forward", np.uint8),
    ],
    align=True,
)

POSITION_BITS = 16  # room for any source position, where a hash takes one beside a coverage window
_WINDOW_BITS = 63  # the sign bit is never used
_SLOTS_PER_HYPOTHESIS = 4  # each stores up to two keys, so the hash table stays under half full


class Stack(NamedTuple):
    """The hypotheses that are being scored: a range of the state's."""

    hypotheses: Array
    feature_values: Array
    start: int
    end: int
    is_complete: bool  # whether they cover the whole sentence


class ModelArrays(NamedTuple):
    """The arrays in which the models score a stack."""

    walks: Array  # WALK [pop limit]
    walker: Walker
    coverage: Array  # bool [words + 1]: of one hypothesis, as the OSM reads it
    osm_tokens: Array  # int32: the operations of the stack's options
    network_scores: Memo  # of recent tokens
    hidden_layer: Array  # float32 [width of the widest network]

    @classmethod
    def allocate(cls, problem: SearchProblem, pop_limit: int, words: int) -> ModelArrays:
        """Arrays with room for any stack of sentences of up to so many words."""
        most_operations = MAX_OPERATIONS_PER_STEP * problem.osm.steps.lengths.max(initial=0)
        return cls(
            walks=np.empty(pop_limit, WALK),
            walker=Walker.allocate(),
            coverage=np.empty(words + 1, np.bool_),
            osm_tokens=np.empty(pop_limit * most_operations, np.int32),
            network_scores=Memo.allocate(),
            hidden_layer=aligned_zeros(max(network.rows.shape[2] for network in problem.networks)),
        )


class SearchState(NamedTuple):
    """The limits and the working arrays of a search, which the sentences of a batch use in turn.

    `words` in the shapes is the length of the batch's longest sentence.
    """

    pop_limit: int
    distortion_limit: int
    hypotheses: Array  # HYPOTHESIS: the stacks in turn
    # float32 [hypotheses, columns]: what each one's last option adds by standing where it does.
    feature_values: Array
    beams: Array  # int32: the best hypothesis of each beam, stack by stack
    stack_offsets: Array  # [words + 2]: where each stack starts in `beams`
    span_estimates: Array  # [words + 1, distortion limit + 1]: future costs by start and length
    tail_estimates: Array  # [words + 1]: the future cost from each start to the sentence's end
    cubes: Array  # CUBE: those that lead into the stack that is being filled
    cells: Array  # CELL: those of its cubes that wait in the queue
    queue: BucketQueue
    ranking: Array  # RANKED_ITEM [pop limit]: that stack's hypotheses, best first
    hash_table: Array  # HASH_SLOT
    models: ModelArrays

    @classmethod
    def allocate(cls, problem: SearchProblem, settings: SearchSettings) -> SearchState:
        """A state with room for any sentence of the problem.

        Most of the room for cubes and cells is never touched, and so costs nothing.
        """
        pop_limit = settings.pop_limit
        words = int(np.diff(problem.sentence_offsets).max(initial=0))
        longest_phrase = problem.best_options.shape[1]
        most_hypotheses = 1 + pop_limit * words
        most_cubes = pop_limit * longest_phrase * (settings.distortion_limit + 1)
        most_cells = most_cubes + pop_limit  # two may take the place of one that enters the stack
        return cls(
            pop_limit=pop_limit,
            distortion_limit=settings.distortion_limit,
            hypotheses=np.zeros(most_hypotheses, HYPOTHESIS),
            feature_values=np.zeros((most_hypotheses, len(problem.weights)), np.float32),
            beams=np.empty(most_hypotheses, np.int32),
            stack_offsets=np.zeros(words + 2, np.int64),
            span_estimates=np.empty((words + 1, settings.distortion_limit + 1)),
            tail_estimates=np.empty(words + 1),
            cubes=np.empty(most_cubes, CUBE),
            cells=np.empty(most_cells, CELL),
            queue=BucketQueue.allocate(most_cells),
            ranking=np.empty(pop_limit, RANKED_ITEM),
            hash_table=np.empty(_SLOTS_PER_HYPOTHESIS << (pop_limit - 1).bit_length(), HASH_SLOT),
            models=ModelArrays.allocate(problem, pop_limit, words),
        )


@inner_kernel
def is_covered(hypothesis: Record, position: int) -> bool:
    """Whether a hypothesis, or each of a cube's, has translated the source word at a position."""
    bit = position - hypothesis["first_gap"]
    return bit < 0 or (bit < _WINDOW_BITS and ((hypothesis["coverage_window"] >> bit) & 1) == 1)
