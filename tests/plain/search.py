"""Every derivation of a sentence, with the features that Moses gives it."""

from math import log

from tests.plain.phrases import LEFT, MONOTONE, RIGHT, SWAP


def derivations(words, table, limit, covered=frozenset(), last=0):
    """Lists of (start, end, target), from the pairs of `phrases.tables`."""
    gap = min(set(range(len(words) + 1)) - covered)
    if gap == len(words):
        yield []
    for start in range(gap, len(words)):
        for end in range(start + 1, len(words) + 1):
            span = set(range(start, end))
            if span & covered or abs(start - last) > limit or (start > gap and end - gap > limit):
                continue
            for target in [e for f, e in table if f == " ".join(words[start:end])]:
                for rest in derivations(words, table, limit, covered | span, end):
                    yield [(start, end, target), *rest]


def orientation(kind, is_monotone, is_swap, is_rightward):
    """Which of a direction's scores applies."""
    if kind == "leftright":
        return 0 if is_rightward else 1
    if is_monotone or kind == "monotonicity":
        return MONOTONE if is_monotone else 1
    if is_swap or kind == "msd":
        return SWAP if is_swap else 2
    return RIGHT if is_rightward else LEFT


def features(words, table, derivation, model="hier-mslr-bidirectional-fe"):
    blocks_are, kind, direction, _ = model.split("-")
    some_scores, _, _, some_turns = next(iter(table.values()))
    reordering, translation, distortion = [0.0] * len(some_turns), [0.0] * len(some_scores), 0
    first_forward = len(some_turns) // 2 if direction == "bidirectional" else 0
    blocks, covered, last = [], set(), None
    for start, end, target in derivation:
        scores, _, _, turns = table[" ".join(words[start:end]), target]
        translation = [total + log(score) for total, score in zip(translation, scores, strict=True)]
        distortion -= abs(start - (last[1] if last else 0))
        covered |= set(range(start, end))

        left, right = blocks[-1] if blocks else (-1, 0)
        back = orientation(kind, start == right, end == left, start >= right)
        if direction != "forward":
            reordering[back] += log(turns[back])
        block = start, end
        while blocks_are == "hier" and blocks and {*block} & {*blocks[-1]}:
            block = min(block[0], blocks[-1][0]), max(block[1], blocks.pop()[1])
        blocks.append(block)

        if last and direction != "backward":
            is_rightward = start >= last[1]
            is_monotone = is_rightward and (start == last[1] or last[1] not in covered)
            is_swap = not is_rightward and (end == last[0] or last[0] - 1 not in covered)
            onward = orientation(kind, is_monotone, is_swap, is_rightward)
            onward = first_forward + (onward if blocks_are == "hier" else back)
            reordering[onward] += log(last[2][onward])
        last = start, end, turns
    return {
        "LexicalReordering0": reordering,
        "Distortion0": [distortion],
        "WordPenalty0": [-sum(len(target.split()) for _, _, target in derivation)],
        "PhrasePenalty0": [len(derivation)],
        "TranslationModel0": translation,
    }
