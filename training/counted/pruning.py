"""Count pruning, as lmplz's `--prune`: an n-gram goes if its raw count is at most a threshold.

Thresholds never fall as the order rises, so an n-gram that stays keeps its context and its suffix.
Smoothing has already given the mass of the pruned n-grams to the back-off weights.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from upath import UPath

from ...etl.runtime.files.arrays import save_array
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, chunk_bounds
from .trie import ENTRY, order_ranges

_MAX_THRESHOLD_DIGITS = 9  # so that it fits the 32 bits of a count


def parse_thresholds(text: str, order: int) -> list[int]:
    """A pruning threshold for each order, from a list such as "0 0 1".

    The last one given holds for the higher orders. The first must be 0: unigrams are not pruned.
    """
    fields = text.replace(",", " ").split()
    are_counts = all(field.isdecimal() and len(field) <= _MAX_THRESHOLD_DIGITS for field in fields)
    thresholds = [int(field) for field in fields] if are_counts else []
    if not 1 <= len(thresholds) <= order or thresholds[0] != 0 or thresholds != sorted(thresholds):
        raise DbicsError(
            f"prune must be up to {order} counts that start at 0 and never fall, "
            f"as in '0 0 1', not {text!r}"
        )
    return thresholds + [thresholds[-1]] * (order - len(thresholds))


def save_pruned_trie(path: UPath, trie: Array, counts: Array, thresholds: Sequence[int]) -> None:
    """Write a trie without the n-grams whose raw counts are at most their order's threshold.

    `counts` has the COUNTS of each entry. Its adjusted counts are overwritten, to save memory.
    """
    if not any(thresholds):
        chunks = (trie[start:end] for start, end in chunk_bounds(0, len(trie)))
        save_array(path, ENTRY, len(trie), chunks)
        return
    new_indices = counts["adjusted"]
    kept_count = _renumber_entries(trie, counts["raw"], thresholds, new_indices)
    save_array(path, ENTRY, kept_count, _kept_entries(trie, new_indices, kept_count))


def _renumber_entries(
    trie: Array, raw_counts: Array, thresholds: Sequence[int], new_indices: Array
) -> int:
    """Write into `new_indices` how many entries are kept before each entry of the trie.

    For an entry that is kept, that is its index in the pruned trie. Returns how many are kept, the
    sentinel included.
    """
    ranges = order_ranges(trie, len(thresholds))
    _, kept_count = ranges[0]  # the empty context and every unigram
    new_indices[:kept_count] = np.arange(kept_count)
    for entries, threshold in zip(ranges[1:], thresholds[1:], strict=True):
        for start, end in chunk_bounds(*entries):
            is_kept = raw_counts[start:end] > threshold
            new_indices[start:end] = kept_count + np.cumsum(is_kept) - is_kept
            kept_count += int(is_kept.sum())
    new_indices[-1] = kept_count  # the sentinel
    return kept_count + 1


def _kept_entries(trie: Array, new_indices: Array, kept_count: int) -> Iterator[Array]:
    """The entries of the pruned trie in chunks, with their `children` and `suffix` renumbered.

    `new_indices` has the number of entries that are kept before each, so it rises after a kept one.
    """
    for start, end in chunk_bounds(0, len(trie)):
        index_after = new_indices[end] if end < len(trie) else kept_count
        is_kept = np.diff(new_indices[start:end], append=index_after) > 0
        entries = trie[start:end][is_kept]
        entries["children"] = new_indices[entries["children"]]
        entries["suffix"] = new_indices[entries["suffix"]]
        yield entries
