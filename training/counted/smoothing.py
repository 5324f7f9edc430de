"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), as KenLM estimates it.

    p(w | h) = (a(hw) − D(a(hw))) / Σ a(h·) + γ(h) p(w | h without its first word)

where a is the adjusted count, and γ(h) is the mass that discounts and pruning take from h.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...etl.runtime.kernels import kernel
from ...etl.runtime.runners.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, chunk_bounds
from ...schemas.symbols import START
from .trie import link_suffixes, order_starts

_FALLBACK = [0.5, 1.0, 1.5]


class _Order(NamedTuple):
    discounts: Array  # for an adjusted count of 0, 1, 2, and 3 or more
    threshold: int  # an n-gram seen at most so often is pruned


def parse_thresholds(text: str, order: int) -> list[int]:
    """One for each order. The last one given holds for the higher orders."""
    words = text.replace(",", " ").split()
    given = [int(word) for word in words if word.isdecimal() and len(word) < 10]
    if len(given) != len(words) or given != sorted(given) or given[:1] != [0] or len(given) > order:
        raise DbicsError(
            f"prune must be up to {order} counts that start at 0 and never fall, "
            f"as in '0 0 1', not {text!r}"
        )
    return given + given[-1:] * (order - len(given))


def discounts_for(frequencies: Sequence[int]) -> list[float]:
    """D1, D2 and D3+, from how many n-grams have an adjusted count of 1, 2, 3 and 4."""
    n = [0, *frequencies]
    if 0 in n[1:4]:
        return _FALLBACK
    y = n[1] / (n[1] + 2 * n[2])
    found = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
    return found if all(0 <= d <= k for k, d in enumerate(found, 1)) else _FALLBACK


def smooth(trie: Array, counts: Array, thresholds: Sequence[int]) -> list[list[float]]:
    """Fill in the trie's suffixes, probabilities and back-offs. Returns each order's discounts."""
    orders = list(pairwise(order_starts(trie, len(thresholds))))
    link_orders(trie, orders)
    _adjust(trie, counts)
    discounts = []
    for start, end in orders:
        parts = (np.minimum(counts["adjusted"][a:b], 5) for a, b in chunk_bounds(start, end))
        frequencies = sum((np.bincount(part, minlength=6) for part in parts), np.zeros(6, int))
        discounts.append(discounts_for(frequencies[1:5].tolist()))
    rules = [_Order(np.array([0, *d]), t) for d, t in zip(discounts, thresholds, strict=True)]
    _interpolate_unigrams(trie[slice(*orders[0])], counts["adjusted"][slice(*orders[0])], rules[0])
    trie["log_p"][START] = 0
    for contexts, rule in zip(orders, rules[1:], strict=False):
        _in_chunks(_interpolate, (trie, counts, rule), *contexts)
    return discounts


def link_orders(trie: Array, orders: Sequence[tuple[int, int]]) -> None:
    for contexts in orders[:-1]:
        _in_chunks(link_suffixes, (trie,), *contexts)


def pruned(trie: Array, counts: Array, thresholds: Sequence[int]) -> tuple[int, Iterator[Array]]:
    """The number of entries that stay, and those entries in pieces. It overwrites the counts."""
    if not any(thresholds):
        return len(trie), (trie[start:end] for start, end in chunk_bounds(0, len(trie)))
    places, rows = counts["adjusted"], int(trie["children"][0])  # each entry's new index
    places[:rows] = np.arange(rows)
    orders = pairwise(order_starts(trie, len(thresholds))[1:])
    for (first, last), threshold in zip(orders, thresholds[1:], strict=True):
        for start, end in chunk_bounds(first, last):
            stays = counts["raw"][start:end] > threshold
            places[start:end] = rows + np.cumsum(stays) - stays
            rows += int(stays.sum())
    places[-1] = rows

    def pieces() -> Iterator[Array]:
        for start, end in chunk_bounds(0, len(trie)):
            stays = np.diff(places[start : end + 1], append=rows + 1)[: end - start] > 0
            piece = trie[start:end][stays]
            piece["children"], piece["suffix"] = places[piece["children"]], places[piece["suffix"]]
            yield piece

    return rows + 1, pieces()


def _in_chunks(work: Callable[..., None], arguments: tuple[Any, ...], start: int, end: int) -> None:
    for _ in ordered_map(lambda chunk: work(*arguments, *chunk), chunk_bounds(start, end)):
        pass


def _interpolate_unigrams(entries: Array, adjusted: Array, rule: _Order) -> None:
    """The uniform distribution is over every id but <s>."""
    taken = rule.discounts[np.minimum(adjusted, 3)]
    p = (adjusted - taken + taken.sum() / (len(entries) - 1)) / adjusted.sum()
    entries["log_p"] = np.log(np.maximum(p, 1e-99))


@kernel
def _adjust(trie: Array, counts: Array) -> None:
    """Count distinct left neighbours. What has none is of the top order or starts with <s>."""
    for entry in range(trie[0]["children"], len(trie) - 1):
        counts[trie[entry]["suffix"]]["adjusted"] += 1
    for entry in range(len(trie)):
        if counts[entry]["adjusted"] == 0 and entry != START:
            counts[entry]["adjusted"] = counts[entry]["raw"]


@kernel
def _interpolate(trie: Array, counts: Array, rule: _Order, start: int, end: int) -> None:
    """For these contexts and their children."""
    for context in range(start, end):
        children = range(trie[context]["children"], trie[context + 1]["children"])
        total = taken = 0.0
        for entry in children:
            count = counts[entry]["adjusted"]
            stays = counts[entry]["raw"] > rule.threshold
            total += count
            taken += rule.discounts[min(count, 3)] if stays else count
        if total:
            trie[context]["log_backoff"] = np.log(np.float32(max(taken / total, 1e-37)))
        for entry in children:
            count, lower = counts[entry]["adjusted"], np.exp(trie[trie[entry]["suffix"]]["log_p"])
            p = (count - rule.discounts[min(count, 3)] + taken * lower) / total
            trie[entry]["log_p"] = np.log(np.float32(p))
