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

from ...etl.runtime.distinct import FIBONACCI_MULTIPLIER
from ...etl.runtime.kernels import inner_kernel, kernel
from ...etl.runtime.threads import ordered_map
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
_FEW_CHILDREN = 16  # among so many, a first guess is already within a few entries

_PREFIX = np.dtype([("state", np.int64), ("log_p", np.float64)])  # after a row's first words
# A step's key holds a state and a word. No word has id 0, so an unused slot matches no step.
_STEP = np.dtype([("key", np.uint64), ("next_state", np.int64), ("log_p", np.float64)])
_RECENT_STEP_BITS = 12  # room for the distinct steps of one sentence's hypotheses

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

    A stored table numbers its words by their hashes, so a context's children spread evenly over the
    ids. An interpolation search then lands near the word, and reads less memory than a binary one.
    Unsigned indices spare Numba's test for negative ones.
    """
    if context == EMPTY_CONTEXT:
        return word
    first = np.int64(trie[np.uint64(context)]["children"])
    last = np.int64(trie[np.uint64(context + 1)]["children"]) - 1
    if last < first:
        return _NO_CHILD
    children_per_id = np.float32(last - first + 1) / np.float32(trie[EMPTY_CONTEXT]["children"])
    entry = min(first + np.int64(children_per_id * np.float32(word)), last)
    if last - first > _FEW_CHILDREN:
        ids_away = word - trie[np.uint64(entry)]["word"]
        entry = max(first, min(entry + np.int64(children_per_id * np.float32(ids_away)), last))
    while entry < last and trie[np.uint64(entry)]["word"] < word:
        entry += 1
    while entry > first and trie[np.uint64(entry)]["word"] > word:
        entry -= 1
    return entry if trie[np.uint64(entry)]["word"] == word else _NO_CHILD  # type: ignore[return-value]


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


def score_rows(trie: Array, ids: Ragged, first_state: int, with_end: bool) -> Array:
    """The log probability of each row of ids after a state, with that of </s> if `with_end`.

    The rows of an n-best list differ in few words. So a row reuses the prefix that it shares with
    the row before, and after that most of its steps are among the recent ones.
    """
    longest = ids.lengths.max(initial=0)
    prefixes = np.zeros(longest + 1, _PREFIX)
    prefixes["state"] = first_state
    recent_steps = np.zeros(1 << _RECENT_STEP_BITS, _STEP)
    totals = np.empty(ids.row_count)
    _score_rows(trie, ids, with_end, prefixes, recent_steps, totals)
    return totals


@inner_kernel
def _take_step(trie: Array, recent_steps: Array, state: int, word: int) -> tuple[float, int]:
    """What `score_token` gives. It stays in `recent_steps` until another needs its slot."""
    key = (np.uint64(state) << np.uint64(32)) | np.uint64(word)
    slot = (key * np.uint64(FIBONACCI_MULTIPLIER)) >> np.uint64(64 - _RECENT_STEP_BITS)
    step = recent_steps[slot]
    if step["key"] != key:
        step["key"] = key
        step["log_p"], step["next_state"] = score_token(trie, state, word)
    return step["log_p"], step["next_state"]


@kernel
def _score_rows(
    trie: Array, ids: Ragged, with_end: bool, prefixes: Array, recent_steps: Array, totals: Array
) -> None:
    """Write each row's log probability into `totals`. `prefixes` are the last row's, by length."""
    previous_words = ids.values[:0]
    for row in range(len(totals)):
        words = ids.values[ids.offsets[row] : ids.offsets[row + 1]]
        shared = _shared_prefix_length(words, previous_words)
        state = prefixes[shared]["state"]
        total = prefixes[shared]["log_p"]
        for position in range(shared, len(words)):
            log_p, state = _take_step(trie, recent_steps, state, words[position])
            total += log_p
            prefixes[position + 1]["state"] = state
            prefixes[position + 1]["log_p"] = total
        if with_end:
            log_p, _ = _take_step(trie, recent_steps, state, END)
            total += log_p
        totals[row] = total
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
