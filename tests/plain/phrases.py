"""Phrase extraction and scoring, pair by pair."""

from collections import Counter, defaultdict
from itertools import combinations_with_replacement, product
from math import prod
from statistics import mean

MONOTONE, SWAP, LEFT, RIGHT = range(4)


def boxes(size, length, links):
    """Each consistent pair of spans: first and last source position, first and last target."""
    spans = (combinations_with_replacement(range(words), 2) for words in (size, length))
    for (a, b), (c, d) in product(*spans):
        sides = [(a <= i <= b, c <= j <= d) for i, j in links]
        if (True, True) in sides and all(source == target for source, target in sides):
            yield a, b, c, d


def orientation(box, others, links, size, following):
    a, b, c, d = box
    row, near, far, way = (d + 1, b + 1, a - 1, 1) if following else (c - 1, a - 1, b + 1, -1)
    starts, ends = ({other[side] for other in others if other[3] == row} for side in (0, 1))
    along, against = (starts, ends) if following else (ends, starts)
    linked = {i for i, j in links if j == row} & {near, far}
    if linked == {near} or near in along:
        return MONOTONE
    if linked == {far} or far in against:
        return SWAP
    if any((i - near) * way > 0 for i in along - {size - 1}):
        return RIGHT
    return LEFT if any((i - far) * way < 0 for i in against - {size - 1}) else RIGHT


def lexical_weight(words, given, links, table):
    """`table` counts (word, given word), and None is NULL."""

    def w(word, other):
        return table[word, other] / sum(n for (_, seen), n in table.items() if seen == other)

    linked = ([given[j] for i, j in links if i == at] or [None] for at in range(len(words)))
    return prod(mean(w(word, x) for x in xs) for word, xs in zip(words, linked, strict=True))


def good_turing(counts):
    n, shares = Counter(counts), [0.01]
    for count in range(1, 9):
        share = (count + 1) / count * (n[count + 1] + 0.1) / (n[count] + 0.1)
        shares.append(max(min(share, 1), shares[-1]))
    return lambda count: count * shares[count] if count < 9 else count


def tables(pairs, longest):
    """For each pair of phrases: its scores, links, counts and reordering probabilities."""
    seen, words = defaultdict(list), Counter()
    for source, target, links in pairs:
        links = set(links)
        words.update((source[i], target[j]) for i, j in links)
        words.update((f, None) for i, f in enumerate(source) if all(i != x for x, _ in links))
        words.update((None, e) for j, e in enumerate(target) if all(j != y for _, y in links))
        found = list(boxes(len(source), len(target), links))
        bordered = links | {(-1, -1), (len(source), len(target))}
        for a, b, c, d in (box for box in found if max(box[1] - box[0], box[3] - box[2]) < longest):
            inner = [sorted(i - a for i, j in links if j == at) for at in range(c, d + 1)]
            turns = [orientation((a, b, c, d), found, bordered, len(source), x) for x in (0, 1)]
            seen[tuple(source[a : b + 1]), tuple(target[c : d + 1])].append((inner, turns))

    smoothed, backwards = good_turing(map(len, seen.values())), Counter()
    backwards.update({(e, f): count for (f, e), count in words.items()})
    for (f, e), occurrences in seen.items():
        variants = [inner for inner, _ in occurrences]
        inner = max(variants, key=lambda variant: (variants.count(variant), variant))
        links = [(i, j) for j, linked in enumerate(inner) for i in linked]
        joint = len(occurrences)
        of_e, of_f = (sum(len(seen[x]) for x in seen if x[k] == (f, e)[k]) for k in (1, 0))
        scores = [smoothed(joint) / of_e, lexical_weight(f, e, links, words)]
        scores += [
            smoothed(joint) / of_f,
            lexical_weight(e, f, [x[::-1] for x in links], backwards),
        ]
        reordering = [
            (sum(turns[side] == turn for _, turns in occurrences) + 0.5) / (joint + 2)
            for side, turn in product(range(2), range(4))
        ]
        yield (" ".join(f), " ".join(e)), (scores, links, [of_e, of_f, joint], reordering)
