"""Interpolated modified Kneser-Ney over dictionaries, as docs/how-it-works/models.md states it."""

import math
from collections import Counter, defaultdict

START, END, UNKNOWN = ("start",), ("end",), ("unknown",)  # no word is a tuple


def discounts(counts):
    n = Counter(counts)
    if not (n[1] and n[2] and n[3]):
        return [0, 0.5, 1, 1.5]
    found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
    return [0, *found] if all(0 <= d <= k for k, d in enumerate(found, 1)) else [0, 0.5, 1, 1.5]


class KneserNey:
    def __init__(self, sentences, thresholds):
        """An n-gram of order k is pruned if it is seen at most `thresholds[k - 1]` times."""
        self.order, self.thresholds = len(thresholds), thresholds
        self.raw = Counter(
            padded[at : at + size]
            for padded in ((START, *words, END) for words in sentences)
            for size in range(1, self.order + 1)
            for at in range(len(padded) - size + 1)
        )
        del self.raw[START,]
        neighbours = Counter(gram[1:] for gram in self.raw)
        self.after, by_order = defaultdict(dict), defaultdict(list)
        for gram, count in self.raw.items():
            adjusted = count if len(gram) == self.order or gram[0] == START else neighbours[gram]
            self.after[gram[:-1]][gram[-1]] = adjusted
            by_order[len(gram)].append(adjusted)
        self.discounts = [discounts(by_order[size + 1]) for size in range(self.order)]
        self.words = {*self.after[()], UNKNOWN}

    def p(self, word, context):
        lower = self.p(word, context[1:]) if context else 1 / len(self.words)
        counts = self.after.get(context)
        if not counts:
            return lower
        kept = {
            other: count - self.discounts[len(context)][min(count, 3)]
            for other, count in counts.items()
            if self.raw[*context, other] > self.thresholds[len(context)]
        }
        total = sum(counts.values())
        return (kept.get(word, 0) + (total - sum(kept.values())) * lower) / total

    def score(self, words, with_end=True):
        """The sentence's natural log probability."""
        known = (word if word in self.words else UNKNOWN for word in words)
        padded = (START, *known, *[END] * with_end)
        return sum(
            math.log(max(self.p(padded[at], padded[max(0, at - self.order + 1) : at]), 1e-37))
            for at in range(1, len(padded))
        )
