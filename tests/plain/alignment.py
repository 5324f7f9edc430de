"""The alignment HMM by enumeration, and grow-diag-final-and over sets."""

from itertools import product

import numpy as np


def hmm_posteriors(emissions, jump, null_share):
    """`emissions` is [emitted words, 1 + emitting words], NULL first. `jump` weighs a distance."""
    steps, size = emissions.shape

    def move(start, end):
        return (1 - null_share) * jump(end - start) / sum(jump(to - start) for to in range(1, size))

    posteriors = np.zeros_like(emissions)
    for path in product(range(size), repeat=steps):
        weight, position = 1.0, 0
        for step, choice in enumerate(path):
            weight *= emissions[step, choice] * (move(position, choice) if choice else null_share)
            position = choice or position
        posteriors[range(steps), path] += weight * move(position, size)
    return posteriors / posteriors.sum(axis=1, keepdims=True)


def symmetrise(forward, reverse, method):
    simple = {
        "forward": forward,
        "reverse": reverse,
        "union": forward | reverse,
        "intersection": forward & reverse,
    }
    if method in simple:
        return simple[method]
    kept = forward & reverse

    def free_words(i, j):
        return all(i != a for a, _ in kept) + all(j != b for _, b in kept)

    size = None
    while size != len(kept):
        size = len(kept)
        for i, j in sorted((forward | reverse) - kept):
            if free_words(i, j) and any(max(abs(i - a), abs(j - b)) == 1 for a, b in kept):
                kept.add((i, j))
    if "final" in method:
        for link in sorted(forward) + sorted(reverse):
            if free_words(*link) >= (2 if method.endswith("and") else 1):
                kept.add(link)
    return kept
