"""`swaps` as the manual describes it: one pair of words at a time, from its weights."""

import numpy as np

from tests.plain.best import PlainBest

REACH, DEEPEST, LARGEST = 24, 3, 8


def way_up(heads, word):
    """The word and its ancestors. The sentence's end stands above the roots."""
    way = [word]
    while way[-1] < len(heads):
        way.append(heads[way[-1]] - 1 if heads[way[-1]] else len(heads))
    return way


class PlainSwaps(PlainBest):
    def log_odds(self, sentence):
        """By pair of positions."""
        states, heads = self.encode(sentence, parents=None), sentence.heads
        shapes = self.weights["shapes"]
        roles = [self.linear("roles", state).reshape(-1, shapes.shape[1]) for state in states]
        odds = {}
        for left in range(len(sentence.words)):
            for right in range(left + 1, min(left + REACH + 1, len(sentence.words))):
                tokens, rows = [left, right], [right - left - 1]
                if heads is not None:
                    ways = [way_up(heads, left), way_up(heads, right)]
                    family = next(word for word in ways[0] if word in ways[1])
                    for side, way in enumerate(ways):
                        depth = way.index(family)
                        member = way[max(depth - 1, 0)]
                        size = sum(member in way_up(heads, word) for word in range(len(heads)))
                        place = min(depth, DEEPEST) * LARGEST + min(size, LARGEST) - 1
                        rows.append(REACH + side * (DEEPEST + 1) * LARGEST + place)
                        tokens.append(member)
                    tokens.append(family)
                hidden = shapes[rows].sum(0) + sum(roles[x][role] for role, x in enumerate(tokens))
                odds[left, right] = self.linear("output", np.maximum(hidden, 0)).item()
        return odds


def shown_orders(pairs, links, spans=()):
    """Whether each pair is swapped, if its phrases or links show that. `spans` are in turn."""
    phrase = {word: number for number, span in enumerate(spans) for word in range(*span)}
    place = {word: np.mean([j for i, j in links if i == word]) for word, _ in links}
    orders = {}
    for left, right in pairs:
        if phrase.get(left) != phrase.get(right):
            orders[left, right] = phrase[left] > phrase[right]
        elif {left, right} <= place.keys() and place[left] != place[right]:
            orders[left, right] = place[left] > place[right]
    return orders


def score(odds, links, spans=()):
    orders = shown_orders(odds, links, spans)
    return sum(min(odds[pair] if swapped else -odds[pair], 0) for pair, swapped in orders.items())
