"""Scores rows of tokens with a trie, many rows side by side.

A walk is one row's way through the trie, and a step takes it past one token. Each step needs the
state that the one before it left, but the steps of different walks can be looked up together. Walks
often take the same steps, as the hypotheses of a stack or of an n-best list do, so a memo keeps the
recent ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import Memo, as_int64, find_entry, make_room, pack_pair
from ...etl.runtime.kernels import inner_kernel, kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import END
from .trie import QUERIES_AT_ONCE, Queries, find_longest_ngrams, state_after

WALK = np.dtype(
    [
        ("log_p", np.float64),  # of the tokens that it has passed
        ("position", np.uint64),  # of its next token, among those of all rows
        ("end", np.uint64),  # the position after its last token
        ("state", np.uint32),
        ("step", np.uint32),  # the memo's entry for the step that it is taking
    ],
    align=True,
)


class Walker(NamedTuple):
    """The arrays that `walk_rows` works in. Several tries may share them."""

    steps: Memo  # by a state and a token: the log probability, and the next state
    queries: Queries  # of the steps that the memo lacks
    unfinished: Array  # uint32: the walks that have a step left

    @classmethod
    def allocate(cls) -> Walker:
        """A walker that remembers no step."""
        return cls(Memo.allocate(), Queries.allocate(), np.empty(QUERIES_AT_ONCE, np.uint32))


def score_rows(trie: Array, ids: Ragged, first_state: int, with_end: bool) -> Array:
    """The log probability of each row of ids after a state, with that of </s> if `with_end`."""
    walks = np.zeros(ids.row_count, WALK)
    walks["position"] = ids.offsets[:-1]
    walks["end"] = ids.offsets[1:]
    walks["state"] = first_state
    tokens = np.require(ids.values, np.int32, ["C", "W"])  # one type, so one compiled kernel
    walk_rows(trie, 0, tokens, with_end, walks, Walker.allocate())
    return walks["log_p"].copy()


@inner_kernel
def _find_steps(
    trie: Array, trie_key: int, tokens: Array, walks: Array, count: int, walker: Walker
) -> None:
    """Give each of the first `count` unfinished walks the memo's entry for its next step."""
    memo, queries, unfinished = walker
    first_new = make_room(memo, count)
    for index in range(count):
        walk = walks[unfinished[index]]
        token = as_int64(tokens[walk["position"]]) if walk["position"] < walk["end"] else END
        query = queries.records[memo.size[0] - first_new]  # reused unless the step is new
        query["context"] = walk["state"]
        query["word"] = token
        walk["step"] = find_entry(memo, trie_key ^ pack_pair(as_int64(walk["state"]), token))

    new_count = memo.size[0] - first_new
    find_longest_ngrams(trie, queries, new_count)
    for index in range(new_count):
        query = queries.records[index]
        step = memo.entries[first_new + index]
        step["value"] = query["log_backoff"] + trie[query["entry"]]["log_p"]
        step["item"] = state_after(trie, as_int64(query["entry"]))


@kernel
def walk_rows(
    trie: Array, trie_key: int, tokens: Array, with_end: bool, walks: Array, walker: Walker
) -> None:
    """Take each WALK to the end of its tokens, and past </s> if `with_end`.

    Tries that share a walker tell their steps apart by `trie_key`, a hash.
    """
    unfinished = walker.unfinished
    end_steps = np.uint64(with_end)
    next_walk = 0
    count = 0
    while count or next_walk < len(walks):
        while count < len(unfinished) and next_walk < len(walks):
            unfinished[count] = next_walk
            count += walks[next_walk]["position"] < walks[next_walk]["end"] + end_steps
            next_walk += 1
        _find_steps(trie, trie_key, tokens, walks, count, walker)

        stepping = unfinished[:count]
        count = 0
        for index in stepping:
            walk = walks[index]
            step = walker.steps.entries[walk["step"]]
            walk["log_p"] += step["value"]
            walk["state"] = step["item"]
            walk["position"] += np.uint64(1)
            unfinished[count] = index
            count += walk["position"] < walk["end"] + end_steps
