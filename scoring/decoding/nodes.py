"""A partial translation, and the memory that the search of one batch works in."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...etl.runtime.kernels import inner_kernel
from ...schemas.limits import MAX_SEARCH_HISTORY, MAX_SEARCH_NETWORKS, MAX_SEARCH_TABLES
from ...schemas.ragged import Array
from ...schemas.settings import SearchSettings
from ...training.sequences.operations import MAX_OPERATIONS_PER_STEP
from .containers import QUEUED, SLOT, Heap, Record
from .problem import Problem

ROOT = 0  # the node that has translated nothing
NODE = np.dtype(
    [
        ("score", np.float64),
        ("key", np.int64),  # a hash of all that its continuations' scores depend on
        # The coverage: every word before the first gap, and a bit for each word from there on.
        ("window", np.int64),
        ("gap", np.int32),
        ("end", np.int32),  # of its last phrase's source
        ("parent", np.int32),
        ("option", np.int32),
        ("rival", np.int32),  # the next best node with the same key, or -1
        ("worse", np.int32),  # the next best with another key but the same coverage and end, or -1
        # The top of the stack of merged source spans, the node that holds the next, and their hash.
        ("block_start", np.int32),
        ("block_end", np.int32),
        ("below", np.int32),
        ("blocks", np.int64),
        ("cursor", np.int32),  # of the operation sequence
        ("operations", np.int32),  # its state
        ("states", np.int32, MAX_SEARCH_TABLES),
        ("histories", np.int32, (MAX_SEARCH_NETWORKS, MAX_SEARCH_HISTORY)),
    ],
    align=True,
)

_CACHE_SLOTS = 1 << 15


class Memory(NamedTuple):
    pop_limit: int
    distortion_limit: int
    nodes: Array  # NODE: the stacks in turn, and from `spare` on those that wait to enter one
    spare: int
    leaders: Array  # the best node of each coverage and end, stack by stack
    stacks: Array  # [words + 2]: offsets into the leaders
    spans: Array  # [words + 1, limit + 1]: the best estimate for the span of each start and length
    tails: Array  # [words + 1]: and for the rest of the sentence
    heap: Heap
    slots: Array  # SLOT
    cache: Array  # SLOT: recent results of the models
    values: Array  # float32 [columns]: extending a node adds to these
    hidden: Array  # float32 [widest network]
    covered: Array  # bool [words + 1]
    operations: Array  # int32: those of one option

    @classmethod
    def allocate(cls, problem: Problem, settings: SearchSettings) -> Memory:
        """Most of the room for waiting nodes is never touched, and so costs nothing."""
        pops, limit = settings.pop_limit, settings.distortion_limit
        words = int(np.diff(problem.sentences).max())
        kept, waiting = 1 + pops * words, pops * (problem.best.shape[1] * (limit + 1) + 2) + words
        steps = problem.operations.steps.lengths.max(initial=0)
        return cls(
            pop_limit=pops,
            distortion_limit=limit,
            nodes=np.zeros(kept + waiting, NODE),
            spare=kept,
            leaders=np.empty(kept, np.int32),
            stacks=np.zeros(words + 2, np.int64),
            spans=np.empty((words + 1, limit + 1)),
            tails=np.empty(words + 1),
            heap=Heap(np.empty(waiting, QUEUED), np.zeros(1, np.int64)),
            slots=np.empty(4 << pops.bit_length(), SLOT),
            cache=np.zeros(_CACHE_SLOTS, SLOT),
            values=np.zeros(len(problem.weights), np.float32),
            hidden=np.empty(max(net.rows.shape[2] for net in problem.networks), np.float32),
            covered=np.empty(words + 1, np.bool_),
            operations=np.empty(MAX_OPERATIONS_PER_STEP * steps, np.int32),
        )


@inner_kernel
def is_covered(node: Record, position: int) -> bool:
    offset = position - node["gap"]
    return offset < 0 or (offset < 63 and node["window"] >> offset & 1 == 1)


@inner_kernel
def add(problem: Problem, memory: Memory, node: Record, column: int, value: float) -> None:
    """Add to one of the node's features."""
    memory.values[column] += value
    node["score"] += problem.weights[column] * value
