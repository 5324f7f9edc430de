"""The rates at which source words bring about target words, one token at a time."""

from collections import Counter, defaultdict


def rates(pairs, iterations, link_weight, unseen_uses, starting_share):
    """`pairs` are source words, target words and links. Gives a rate for each two words."""
    uses = Counter(word for source, _, _ in pairs for word in source)
    counts = defaultdict(float)
    idle_counts = Counter(word for _, target, _ in pairs for word in target)
    for source, target, links in pairs:
        for i, cause in enumerate(source):
            for j, effect in enumerate(target):
                counts[cause, effect] += starting_share * (link_weight if (i, j) in links else 1)

    for _ in range(iterations):
        rate = {key: count / (uses[key[0]] + unseen_uses) for key, count in counts.items()}
        idle_rate = {word: count / uses.total() for word, count in idle_counts.items()}
        counts, idle_counts = defaultdict(float), defaultdict(float)
        for source, target, links in pairs:
            for j, effect in enumerate(target):
                parts = [
                    rate[cause, effect] * (link_weight if (i, j) in links else 1)
                    for i, cause in enumerate(source)
                ]
                idle = idle_rate[effect] * len(source)
                idle_counts[effect] += idle / (idle + sum(parts))
                for cause, part in zip(source, parts, strict=True):
                    counts[cause, effect] += part / (idle + sum(parts))
    return rate
