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


def features(words, table, derivation):
    reordering, translation, distortion = [0.0] * 8, [0.0] * 4, 0
    blocks, covered, last = [], set(), None
    for start, end, target in derivation:
        scores, _, _, turns = table[" ".join(words[start:end]), target]
        translation = [total + log(score) for total, score in zip(translation, scores, strict=True)]
        distortion -= abs(start - (last[1] if last else 0))
        covered |= set(range(start, end))

        left, right = blocks[-1] if blocks else (-1, 0)
        back = MONOTONE if start == right else SWAP if end == left else RIGHT
        back = LEFT if end < left else back
        reordering[back] += log(turns[back])
        block = start, end
        while blocks and (block[0] == blocks[-1][1] or block[1] == blocks[-1][0]):
            block = min(block[0], blocks[-1][0]), max(block[1], blocks.pop()[1])
        blocks.append(block)

        if last and start >= last[1]:
            onward = MONOTONE if start == last[1] or last[1] not in covered else RIGHT
        elif last:
            onward = SWAP if end == last[0] or last[0] - 1 not in covered else LEFT
        if last:
            reordering[4 + onward] += log(last[2][4 + onward])
        last = start, end, turns
    return {
        "LexicalReordering0": reordering,
        "Distortion0": [distortion],
        "WordPenalty0": [-sum(len(target.split()) for _, _, target in derivation)],
        "PhrasePenalty0": [len(derivation)],
        "TranslationModel0": translation,
    }
