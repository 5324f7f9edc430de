"""The first round of EM, the HMM by enumeration and by matrices, and grow-diag-final-and."""

from collections import Counter
from itertools import product

import numpy as np


def first_round(pairs, null, min_association):
    """The expected count of each (source word, target word) when all links are equally likely."""
    counts, source_masses, target_masses = Counter(), Counter(), Counter()
    for source, target in pairs:
        forward, reverse = 1 / (len(source) + 1), 1 / (len(target) + 1)
        for f, e in product(source, target):
            counts[f, e] += forward * reverse
        for f in source:
            counts[f, null] += reverse
            source_masses[f] += forward * reverse
        for e in target:
            counts[null, e] += forward
            target_masses[e] += forward * reverse
    return {
        (f, e): count
        for (f, e), count in counts.items()
        if null in (f, e) or count**2 / (source_masses[f] * target_masses[e]) >= min_association
    }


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


def forward_backward(emissions, jump, null_share):
    """What `hmm_posteriors` gives, for longer sentences, and the expected jumps by distance."""
    steps, size = emissions.shape
    weights = np.array([[jump(k - i) for k in range(size + 1)] for i in range(size)], float)
    moves = (1 - null_share) * weights / weights[:, 1:size].sum(axis=1, keepdims=True)
    moves[:, 0] = 0
    jumping = [moves[:, :size] * row for row in emissions]  # [from, to] for each step
    staying = [np.eye(size) * null_share * row[0] for row in emissions]

    alpha, beta = [np.eye(size)[0]], [moves[:, size]]
    for step in range(steps):
        alpha.append(alpha[-1] @ (jumping[step] + staying[step]))
        beta.insert(0, (jumping[-1 - step] + staying[-1 - step]) @ beta[0])
    total = alpha[-1] @ beta[-1]

    posteriors, jumps = np.zeros_like(emissions), Counter()
    for step in range(steps):
        taken = alpha[step][:, None] * jumping[step] * beta[step + 1] / total
        posteriors[step] = taken.sum(axis=0)
        posteriors[step, 0] = alpha[step] @ staying[step] @ beta[step + 1] / total
        for distance in range(1 - size, size):
            jumps[distance] += np.trace(taken, distance)
    return posteriors, jumps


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
