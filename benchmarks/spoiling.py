"""Spoils English-French pairs in seven ways, on their text, for the benchmark of filtering.

It shares no code with the examples that the scorer makes for itself.
"""

import json
import random
import re

from benchmarks.translation import file
from tests.plain import files

KINDS = [
    "misaligned",
    "cut short",
    "padded",
    "untranslated",
    "wrong language",
    "other numbers",
    "other placeholders",
]
OTHER_LANGUAGES = ["German", "Romanian"]  # t5-small translates into both
PLACEHOLDERS = ["%s", "%d", "%(name)s", "%(count)d", "{0}", "{1}", "{name}", "{path}"]
NUMBER = re.compile(r"\b\d+\b")
LENGTH_NEIGHBOURS = 20  # a misaligned pair gets one of the targets that are nearest in length


def pairs_of(part):
    sides = (files.lines(file(f"{part}.{language}")) for language in ("en", "fr"))
    return list(zip(*sides, strict=True))


def in_other_languages(sources, work):
    """Each source as t5-small translates it into German or Romanian. They are kept in `work`."""
    path = work / "other-languages.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    missing = sorted(set(sources) - known.keys())
    if missing:
        from benchmarks.t5 import MOST_TOKENS, T5

        t5 = T5(work)
        inputs = []
        for number, source in enumerate(missing):
            prompt = f"translate English to {OTHER_LANGUAGES[number % 2]}: {source}"
            inputs.append([*t5.pieces.encode(prompt, out_type=str), "</s>"])
        results = t5.model.translate_batch(
            inputs, beam_size=1, max_batch_size=32, max_decoding_length=MOST_TOKENS
        )
        for source, result in zip(missing, results, strict=True):
            known[source] = t5.pieces.decode(result.hypotheses[0])
        path.write_text(json.dumps(known))
    return [known[source] for source in sources]


def can_spoil(kind, pair):
    source, target = pair
    if kind == "cut short":
        return len(target.split()) >= 4
    if kind == "other numbers":
        return bool(set(NUMBER.findall(source)) & set(NUMBER.findall(target)))
    return True


def spoil(kind, pairs, corpus, work):
    """Each of the pairs, spoilt in one way. Stray targets are taken from `corpus`."""
    draw = random.Random(kind)
    if kind == "wrong language":
        sources = [source for source, _ in pairs]
        return list(zip(sources, in_other_languages(sources, work), strict=True))
    targets = sorted({target for _, target in corpus}, key=lambda text: (len(text), text))
    ranks = {target: rank for rank, target in enumerate(targets)}
    spoilt = []
    for source, target in pairs:
        if kind == "misaligned":
            start = max(ranks[target] - LENGTH_NEIGHBOURS // 2, 0)
            near = targets[start : start + LENGTH_NEIGHBOURS]
            target = draw.choice([other for other in near if other != target])
        elif kind == "cut short":
            target = cut_short(target, draw)
        elif kind == "padded":
            target = " ".join(draw.sample([target, draw.choice(targets)], 2))
        elif kind == "untranslated":
            target = source
        elif kind == "other numbers":
            target = with_other_number(source, target, draw)
        else:
            source, target = with_other_placeholder(source, target, draw)
        spoilt.append((source, target))
    return spoilt


def cut_short(target, draw):
    """The first 30% to 70% of the words. Half the time they keep the final stop."""
    words = target.split()
    start = " ".join(words[: round(len(words) * draw.uniform(0.3, 0.7))])
    keeps_stop = target[-1] in ".:?!" and draw.random() < 0.5
    return start + target[-1] if keeps_stop else start


def with_other_number(source, target, draw):
    shared = set(NUMBER.findall(source))
    number = draw.choice([match for match in NUMBER.finditer(target) if match[0] in shared])
    other = int(number[0]) + draw.randint(1, 9)
    return f"{target[: number.start()]}{other}{target[number.end() :]}"


def with_other_placeholder(source, target, draw):
    """The manuals have few placeholders, so the source gets one. The target has another or none."""
    first, second = draw.sample(PLACEHOLDERS, 2)
    place = draw.random()
    if draw.random() < 0.5:
        target = with_word(target, second, place)
    return with_word(source, first, place), target


def with_word(text, word, place):
    words = text.split(" ")
    words.insert(int(place * len(words)), word)
    return " ".join(words)


def spoilt_sets(part, work):
    """For each kind, every pair of a part that can be spoilt in that way, spoilt."""
    pairs = pairs_of(part)
    suitable = {kind: [pair for pair in pairs if can_spoil(kind, pair)] for kind in KINDS}
    return {kind: spoil(kind, suitable[kind], pairs, work) for kind in KINDS}


def spoilt_train(share, work):
    """`train` with a share of its pairs spoilt, as many in each way, and each pair's kind or ""."""
    corpus = pairs_of("train")
    pairs = list(corpus)
    kinds = [""] * len(pairs)
    order = random.Random(0).sample(range(len(pairs)), len(pairs))
    for kind in reversed(KINDS):  # few pairs have a number, so that kind chooses early
        free = [row for row in order if not kinds[row] and can_spoil(kind, corpus[row])]
        rows = free[: round(share * len(pairs) / len(KINDS))]
        spoilt = spoil(kind, [corpus[row] for row in rows], corpus, work)
        for row, pair in zip(rows, spoilt, strict=True):
            pairs[row] = pair
            kinds[row] = kind
    return pairs, kinds
