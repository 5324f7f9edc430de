"""An n-gram model as one array: a trie, laid out order by order.

Entry 0 is the empty context, and a unigram's entry is its id. An entry's children, sorted by
word, run from its `children` to the next entry's; a last entry only closes that range. A state
is the entry of the longest context that can still matter.
"""

import numpy as np

from ...etl.runtime.kernels import allocating_kernel, inner_kernel, kernel
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import END

ENTRY = np.dtype(
    [
        ("word", np.int32),
        ("children", np.int32),
        ("suffix", np.int32),  # the longest entry that ends this one
        ("log_p", np.float32),  # natural logs
        ("log_backoff", np.float32),
    ]
)


def order_starts(trie: Array, order: int) -> list[int]:
    """The first entry of each order, and then the end."""
    starts = [1]
    for _ in range(order):
        starts.append(int(trie["children"][starts[-1]]))
    return starts


@inner_kernel
def child(trie: Array, context: int, word: int) -> int:
    """The entry that adds this word to the context, or 0."""
    if context == 0:
        return word
    at = np.uint64(trie[np.uint64(context)]["children"])
    size = np.uint64(trie[np.uint64(context + 1)]["children"]) - at
    while size > 1:
        half = size >> np.uint64(1)
        at = at + half if trie[at + half]["word"] <= word else at
        size -= half
    return np.int64(at) if size and trie[at]["word"] == word else 0  # type: ignore[return-value]


@kernel
def score_token(trie: Array, state: int, word: int) -> tuple[float, int]:
    """The word's log probability after a state, and the next state."""
    log_p, entry = 0.0, child(trie, state, word)
    while not entry:
        log_p += trie[state]["log_backoff"]
        state = trie[state]["suffix"]
        entry = child(trie, state, word)
    log_p += trie[entry]["log_p"]
    while entry and trie[entry]["children"] == trie[entry + 1]["children"]:
        if trie[entry]["log_backoff"]:
            break
        entry = trie[entry]["suffix"]
    return log_p, entry


@allocating_kernel
def score_rows(trie: Array, ids: Ragged, start: int, with_end: bool, totals: Array) -> None:
    """A row starts from what it shares with the one before, which in a list is most of it."""
    longest = np.diff(ids.offsets).max() if len(totals) else 0
    states, sums = np.full(longest + 1, start), np.zeros(longest + 1)
    previous = ids.values[:0]
    for row in range(len(totals)):
        words, shared = ids.values[ids.offsets[row] : ids.offsets[row + 1]], 0
        while shared < min(len(words), len(previous)) and words[shared] == previous[shared]:
            shared += 1
        for at in range(shared, len(words)):
            log_p, states[at + 1] = score_token(trie, states[at], words[at])
            sums[at + 1] = sums[at] + log_p
        end = score_token(trie, states[len(words)], END)[0] if with_end else 0.0
        totals[row], previous = sums[len(words)] + end, words


@kernel
def link_suffixes(trie: Array, start: int, end: int) -> None:
    """For the children of these entries, whose own suffixes must be set."""
    for context in range(start, end):
        for entry in range(trie[context]["children"], trie[context + 1]["children"]):
            shorter, found = context, 0
            while not found:
                shorter = trie[shorter]["suffix"]
                found = child(trie, shorter, trie[entry]["word"])
            trie[entry]["suffix"] = found
