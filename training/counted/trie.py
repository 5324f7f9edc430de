"""A back-off n-gram model as one array of entries: a trie, laid out order by order.

An entry is an n-gram. Its children are the n-grams that extend it by one word on the right. They
are sorted by word, and run from its `children` to the next entry's. A last entry, the sentinel,
only closes that range.

Entry 0 is the empty context, and a unigram's entry is its word's id. Neither needs a search, so the
`children` of entry 0 is where the bigrams start.

A state, as in KenLM, is the entry of the longest context that can still affect a later word.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import Record, as_int64
from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.runtime.prefetching import prefetch
from ...etl.runtime.threads import ordered_map
from ...schemas.ragged import Array, chunk_bounds

ENTRY = np.dtype(
    [
        ("word", np.int32),  # the id of the n-gram's last word
        ("children", np.int32),  # the entry of its first child
        ("suffix", np.int32),  # the longest shorter entry that ends this one: where it backs off to
        ("log_p", np.float32),  # the natural log of p(word | the words before it)
        ("log_backoff", np.float32),  # the natural log of its back-off weight as a context
    ]
)

EMPTY_CONTEXT = 0
_FIRST_UNIGRAM = 1

# A search for the longest n-gram that is a word after some or all of a context.
_QUERY = np.dtype(
    [
        ("context", np.uint32),  # it is shortened until it has the word for a child
        ("word", np.int32),
        ("entry", np.uint32),  # where the word is thought to be, and at last the n-gram
        ("first_child", np.uint32),  # the context's
        ("last_child", np.uint32),
        ("children_per_id", np.float32),
        ("log_backoff", np.float64),  # the sum over the contexts that lacked the word
    ],
    align=True,
)
QUERIES_AT_ONCE = 128  # the memory that so many ask for fits a core's nearest cache

EntryRange = tuple[int, int]  # a first entry, and the one after the last


class Queries(NamedTuple):
    """Room for the queries that `find_longest_ngrams` answers together."""

    records: Array  # the caller sets `context` and `word`, and reads `entry` and `log_backoff`
    unanswered: Array  # uint32: indices of `records`

    @classmethod
    def allocate(cls) -> Queries:
        """Room for QUERIES_AT_ONCE."""
        return cls(np.empty(QUERIES_AT_ONCE, _QUERY), np.empty(QUERIES_AT_ONCE, np.uint32))


def order_ranges(trie: Array, order: int) -> list[EntryRange]:
    """The range of entries that holds the n-grams of each order, from 1 up to `order`."""
    starts = [_FIRST_UNIGRAM]
    for _ in range(order):
        starts.append(int(trie["children"][starts[-1]]))
    return list(pairwise(starts))


def ngrams_by_order(trie: Array, order: int) -> list[int]:
    """The number of n-grams of each order, from 1 up to `order`."""
    return [end - start for start, end in order_ranges(trie, order)]


def run_in_chunks(work: Callable[[int, int], None], entries: EntryRange) -> None:
    """Call `work(start, end)` for consecutive chunks of a range of entries, on several threads."""
    for _ in ordered_map(lambda chunk: work(*chunk), chunk_bounds(*entries)):
        pass


def link_suffixes(trie: Array, ranges: Sequence[EntryRange]) -> None:
    """Set the `suffix` of every entry above the unigrams, given the range of each order."""

    def link_chunk(start: int, end: int) -> None:
        """Link the children of some contexts, in room that no other thread uses."""
        _link_children_to_suffixes(trie, start, end, Queries.allocate())

    for contexts in ranges[:-1]:
        run_in_chunks(link_chunk, contexts)


@inner_kernel
def _move_guess(trie: Array, query: Record, entry: int, ids_away: int) -> None:
    """Guess where a query's word is, so many ids from an entry's, and start to load that place.

    A stored table numbers its words by their hashes, so a context's children spread evenly over the
    ids. An interpolation search then lands near the word, and reads less memory than a binary one.
    """
    entry += as_int64(query["children_per_id"] * np.float32(ids_away))
    entry = max(as_int64(query["first_child"]), min(entry, as_int64(query["last_child"])))
    query["entry"] = entry
    prefetch(trie, entry - 1)
    prefetch(trie, entry + 2)


@inner_kernel
def _make_first_guess(trie: Array, query: Record) -> None:
    """Give a query the range of its context's children, and a first guess among them."""
    context = query["context"]
    first = trie[context]["children"]
    last = trie[context + 1]["children"] - 1
    if context == EMPTY_CONTEXT:
        first = last = query["word"]
    query["first_child"] = first
    query["last_child"] = last
    id_count = trie[EMPTY_CONTEXT]["children"]
    query["children_per_id"] = np.float32(last - first + 1) / np.float32(id_count)
    _move_guess(trie, query, as_int64(first), as_int64(query["word"]))


@inner_kernel
def _finds_child(trie: Array, query: Record) -> bool:
    """Whether a query's context has its word for a child. If so, its guess moves to that entry."""
    entry = as_int64(query["entry"])
    while entry < query["last_child"] and trie[entry]["word"] < query["word"]:
        entry += 1
    while entry > query["first_child"] and trie[entry]["word"] > query["word"]:
        entry -= 1
    query["entry"] = entry
    return trie[entry]["word"] == query["word"] and entry <= query["last_child"]


@inner_kernel
def find_longest_ngrams(trie: Array, queries: Queries, count: int) -> None:
    """Answer the first `count` queries, backing off as needed.

    A trie is far larger than the caches, and each read of it depends on the one before. So every
    query makes one read in turn, and asks for the memory of its next while the others make theirs.
    """
    records, unanswered = queries
    for index in range(count):
        unanswered[index] = index
        records[index]["log_backoff"] = 0
    while count:
        waiting = unanswered[:count]
        for index in waiting:
            _make_first_guess(trie, records[index])
        for index in waiting:
            query = records[index]
            ids_away = query["word"] - trie[query["entry"]]["word"]
            _move_guess(trie, query, as_int64(query["entry"]), ids_away)
        count = 0
        for index in waiting:
            query = records[index]
            if _finds_child(trie, query):
                shorter = trie[query["entry"]]["suffix"]
            else:
                query["log_backoff"] += trie[query["context"]]["log_backoff"]
                shorter = trie[query["context"]]["suffix"]
                query["context"] = shorter
                unanswered[count] = index
                count += 1
            prefetch(trie, as_int64(shorter))
            prefetch(trie, as_int64(shorter) + 2)


@inner_kernel
def state_after(trie: Array, entry: int) -> int:
    """The state after an n-gram: its longest suffix that has children or a back-off weight."""
    while entry != EMPTY_CONTEXT:
        has_children = trie[entry]["children"] != trie[entry + 1]["children"]
        if has_children or trie[entry]["log_backoff"] != 0:
            break
        entry = as_int64(trie[entry]["suffix"])
    return entry


@kernel
def _link_children_to_suffixes(trie: Array, start: int, end: int, queries: Queries) -> None:
    """Set the `suffix` of the children of a range of entries, whose own suffixes must be set.

    It may be shorter by several words, since an imported model may lack an n-gram's next shorter.
    """
    context = start
    children_end = trie[end]["children"]
    for first in range(trie[start]["children"], children_end, QUERIES_AT_ONCE):
        count = min(QUERIES_AT_ONCE, children_end - first)
        for index in range(count):
            while trie[context + 1]["children"] <= first + index:
                context += 1
            queries.records[index]["context"] = trie[context]["suffix"]
            queries.records[index]["word"] = trie[first + index]["word"]
            prefetch(trie, as_int64(trie[context]["suffix"]))
        find_longest_ngrams(trie, queries, count)
        for index in range(count):
            trie[first + index]["suffix"] = queries.records[index]["entry"]
