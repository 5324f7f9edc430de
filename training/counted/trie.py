"""A back-off n-gram model as one array of entries: a trie, laid out order by order.

An entry is an n-gram. Its children are the n-grams that extend it by one word on the right. They
are sorted by word, and run from its `children` to the next entry's. A last entry, the sentinel,
only closes that range.

Entry 0 is the empty context, and a unigram's entry is its word's id. Neither needs a search, so the
`children` of entry 0 is where the bigrams start.

A state, as in KenLM, is the entry of the longest context that can still affect a later word.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, inner_kernel, kernel
from ...etl.runtime.runners.threads import ordered_map
from ...schemas.ragged import Array, Ragged, chunk_bounds
from ...schemas.symbols import END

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
_NO_CHILD = 0  # the empty context is nobody's child

EntryRange = tuple[int, int]  # a first entry, and the one after the last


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
    for contexts in ranges[:-1]:
        run_in_chunks(partial(_link_children_to_suffixes, trie), contexts)


@inner_kernel
def _find_child(trie: Array, context: int, word: int) -> int:
    """The entry that extends a context by a word, or _NO_CHILD.

    The binary search has no branch on its comparison, and its unsigned indices spare Numba's test
    for negative ones.
    """
    if context == EMPTY_CONTEXT:
        return word
    low = np.uint64(trie[np.uint64(context)]["children"])
    size = np.uint64(trie[np.uint64(context + 1)]["children"]) - low
    while size > 1:
        half = size >> np.uint64(1)
        low = low + half if trie[low + half]["word"] <= word else low
        size -= half
    if size and trie[low]["word"] == word:
        return np.int64(low)  # type: ignore[return-value]
    return _NO_CHILD


@inner_kernel
def _state_after(trie: Array, entry: int) -> int:
    """The state after an n-gram: its longest suffix that has children or a back-off weight."""
    while entry != EMPTY_CONTEXT:
        has_children = trie[entry]["children"] != trie[entry + 1]["children"]
        if has_children or trie[entry]["log_backoff"] != 0:
            break
        entry = trie[entry]["suffix"]
    return entry


@kernel
def score_token(trie: Array, state: int, word: int) -> tuple[float, int]:
    """The log probability of a word after a state, backing off as needed, and the next state."""
    log_p = 0.0
    entry = _find_child(trie, state, word)
    while entry == _NO_CHILD:
        log_p += trie[state]["log_backoff"]
        state = trie[state]["suffix"]
        entry = _find_child(trie, state, word)
    log_p += trie[entry]["log_p"]
    return log_p, _state_after(trie, entry)


@inner_kernel
def _shared_prefix_length(words: Array, other_words: Array) -> int:
    """How many words two sequences have in common at their start."""
    limit = min(len(words), len(other_words))
    length = 0
    while length < limit and words[length] == other_words[length]:
        length += 1
    return length


@allocating_kernel
def score_rows(trie: Array, ids: Ragged, first_state: int, with_end: bool, totals: Array) -> None:
    """Write the log probability of each row of ids into `totals`, with that of </s> if `with_end`.

    A row reuses the prefix that it shares with the row before, which in an n-best list is most of
    it.
    """
    longest = np.diff(ids.offsets).max() if len(totals) else 0
    # The state and the log probability after each prefix of the last row, by its length.
    prefix_states = np.full(longest + 1, first_state)
    prefix_log_p = np.zeros(longest + 1)
    previous_words = ids.values[:0]
    for row in range(len(totals)):
        words = ids.values[ids.offsets[row] : ids.offsets[row + 1]]
        for position in range(_shared_prefix_length(words, previous_words), len(words)):
            log_p, state = score_token(trie, prefix_states[position], words[position])
            prefix_states[position + 1] = state
            prefix_log_p[position + 1] = prefix_log_p[position] + log_p
        end_log_p = 0.0
        if with_end:
            end_log_p, _ = score_token(trie, prefix_states[len(words)], END)
        totals[row] = prefix_log_p[len(words)] + end_log_p
        previous_words = words


@kernel
def _link_children_to_suffixes(trie: Array, start: int, end: int) -> None:
    """Set the `suffix` of the children of a range of entries, whose own suffixes must be set."""
    for context in range(start, end):
        for entry in range(trie[context]["children"], trie[context + 1]["children"]):
            shorter_context = context
            suffix = _NO_CHILD
            while suffix == _NO_CHILD:  # an imported model may lack the next shorter n-gram
                shorter_context = trie[shorter_context]["suffix"]
                suffix = _find_child(trie, shorter_context, trie[entry]["word"])
            trie[entry]["suffix"] = suffix
