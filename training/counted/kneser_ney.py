"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as KenLM estimates it.

    p(w | h) = (a(hw) − D(a(hw))) / Σ a(h·) + γ(h) p(w | h without its first word)

The adjusted count a of an n-gram is the number of distinct words that precede it. Each order has
three discounts D, for adjusted counts of 1, of 2, and of 3 or more. The back-off weight γ(h) is the
share of Σ a(h·) that discounts and pruning take from the context h.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...etl.runtime.containers import as_int64
from ...etl.runtime.kernels import kernel
from ...etl.runtime.prefetching import prefetch
from ...schemas.ragged import Array, chunk_bounds
from ...schemas.symbols import START
from .trie import EMPTY_CONTEXT, EntryRange, link_suffixes, order_ranges, run_in_chunks

_TOP_DISCOUNT = 3  # adjusted counts from this one up share the discount D3+
_FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # as lmplz's --discount_fallback
_LOOK_AHEAD = 24  # entries: a suffix may lie anywhere, so it is asked for so long before its use

# Floors that keep logarithms finite. The second must fit a float32.
_LEAST_UNIGRAM_PROBABILITY = 1e-99
_LEAST_BACKOFF_WEIGHT = 1e-37


class _Discounting(NamedTuple):
    """What the n-grams of one order give up to the next lower order."""

    discounts: Array  # D for an adjusted count of 0, 1, 2, and 3 or more
    prune_threshold: int  # an n-gram whose raw count is at most this gives up its whole count


def smooth(trie: Array, counts: Array, prune_thresholds: Sequence[int]) -> list[list[float]]:
    """Fill in a trie's suffixes, probabilities and back-off weights from its raw counts.

    `counts` has the COUNTS of each entry, and receives the adjusted ones. There is a threshold for
    each order. Returns D1, D2 and D3+ of each order.
    """
    ranges = order_ranges(trie, len(prune_thresholds))
    link_suffixes(trie, ranges)
    _adjust_counts(trie, counts)
    adjusted_counts = counts["adjusted"]

    discounts_by_order = []
    discountings = []
    for entries, threshold in zip(ranges, prune_thresholds, strict=True):
        discounts = _estimate_discounts(_counts_of_counts(adjusted_counts, entries))
        discounts_by_order.append(discounts)
        discountings.append(_Discounting(np.array([0, *discounts]), threshold))

    # Each order is interpolated with the one below it, so they are done from the bottom up.
    unigrams = slice(*ranges[0])
    _interpolate_unigrams(trie[unigrams], adjusted_counts[unigrams], discountings[0].discounts)
    trie["log_p"][START] = 0  # <s> is never predicted
    for contexts, discounting in zip(ranges[:-1], discountings[1:], strict=True):
        run_in_chunks(partial(_interpolate_children, trie, counts, discounting), contexts)
    return discounts_by_order


def _counts_of_counts(adjusted_counts: Array, entries: EntryRange) -> list[int]:
    """The counts of counts n[0] to n[4]: n[k] of these entries have an adjusted count of k."""
    overflow = _TOP_DISCOUNT + 2  # one bin for the counts that no discount depends on
    histogram = np.zeros(overflow + 1, int)
    for start, end in chunk_bounds(*entries):
        capped_counts = np.minimum(adjusted_counts[start:end], overflow)
        histogram += np.bincount(capped_counts, minlength=len(histogram))
    return histogram[:overflow].tolist()


def _estimate_discounts(n: Sequence[int]) -> list[float]:
    """The discounts D1, D2 and D3+ of one order, from its counts of counts n[0] to n[4].

        D(k) = k − (k + 1) Y n[k + 1] / n[k],   where Y = n[1] / (n[1] + 2 n[2])

    A small or artificial corpus may leave a D(k) undefined, or outside 0 to k. The order then gets
    fixed discounts.
    """
    if 0 in (n[1], n[2], n[3]):
        return list(_FALLBACK_DISCOUNTS)
    y = n[1] / (n[1] + 2 * n[2])
    discounts = []
    for k in range(1, _TOP_DISCOUNT + 1):
        discount = k - (k + 1) * y * n[k + 1] / n[k]
        if not 0 <= discount <= k:
            return list(_FALLBACK_DISCOUNTS)
        discounts.append(discount)
    return discounts


def _interpolate_unigrams(unigrams: Array, adjusted_counts: Array, discounts: Array) -> None:
    """Set the unigrams' probabilities, interpolated with the uniform distribution.

    That distribution is over every unigram but <s>, and is all that an unseen <unk> gets.
    """
    discount_of_unigram = discounts[np.minimum(adjusted_counts, _TOP_DISCOUNT)]
    uniform_share = discount_of_unigram.sum() / (len(unigrams) - 1)
    probabilities = (adjusted_counts - discount_of_unigram + uniform_share) / adjusted_counts.sum()
    unigrams["log_p"] = np.log(np.maximum(probabilities, _LEAST_UNIGRAM_PROBABILITY))


@kernel
def _adjust_counts(trie: Array, counts: Array) -> None:
    """Set each entry's adjusted count to the number of distinct words that precede its n-gram.

    An n-gram that no word precedes is of the highest order or starts with <s>, and keeps its raw
    count. The unigram <s> itself keeps 0.
    """
    first_bigram = trie[EMPTY_CONTEXT]["children"]
    sentinel = len(trie) - 1
    for entry in range(first_bigram, sentinel):
        counts[trie[entry]["suffix"]]["adjusted"] += 1
    for entry in range(len(trie)):
        if counts[entry]["adjusted"] == 0 and entry != START:
            counts[entry]["adjusted"] = counts[entry]["raw"]


@kernel
def _interpolate_children(
    trie: Array, counts: Array, discounting: _Discounting, start: int, end: int
) -> None:
    """Set the back-off weight γ(h) of a range of contexts, and p(w | h) of their children.

    `discounting` is that of the children's order. Their suffixes' probabilities must be set.
    """
    for context in range(start, end):
        children = range(trie[context]["children"], trie[context + 1]["children"])
        total = 0.0  # Σ a(h·)
        backoff_mass = 0.0  # what discounts and pruning take from that sum
        for entry in children:
            count = counts[entry]["adjusted"]
            is_kept = counts[entry]["raw"] > discounting.prune_threshold
            total += count
            backoff_mass += discounting.discounts[min(count, _TOP_DISCOUNT)] if is_kept else count
        if total:
            backoff_weight = max(backoff_mass / total, _LEAST_BACKOFF_WEIGHT)
            trie[context]["log_backoff"] = np.log(np.float32(backoff_weight))

        for entry in children:
            count = counts[entry]["adjusted"]
            discounted_count = count - discounting.discounts[min(count, _TOP_DISCOUNT)]
            prefetch(trie, as_int64(trie[min(entry + _LOOK_AHEAD, len(trie) - 1)]["suffix"]))
            lower_order_probability = np.exp(trie[trie[entry]["suffix"]]["log_p"])
            probability = (discounted_count + backoff_mass * lower_order_probability) / total
            trie[entry]["log_p"] = np.log(np.float32(probability))
