"""1.46M real pairs, as many as Chen et al. have, and three domains to test on. All are raw text.

The pairs are the benchmark's `train` and `more`, and then subtitles from tvsub (Wang et al. 2018).
"""

import re
from collections import defaultdict
from itertools import chain, islice

from benchmarks import corpus
from tests import settings
from tests.plain import files
from tests.writing import write

PAIRS = 1_460_000
BENCHMARK_PAIRS = 203_358  # the first of them, which are `train`
TENTH = 10

_REFERENCE = re.compile(r'<DOC [^>]*sysid="(?P<name>[^"]+)"|<seg id=\d+>(?P<text>.*)</seg>')
_NOT_A_WORD = re.compile(r"\W+")


def raw_sides(work):
    """The files of the Chinese and the English side, which are written if they are missing."""
    sides = [work / f"whole/raw.{language}" for language in ("zh", "en")]
    if not all(side.exists() for side in sides):
        pairs = chain(_given_pairs("train"), _given_pairs("more"), _subtitle_pairs())
        for side, lines in zip(sides, zip(*islice(pairs, PAIRS), strict=True), strict=True):
            side.parent.mkdir(parents=True, exist_ok=True)
            write(side, "".join(f"{line}\n" for line in lines))
    return sides


def every_tenth(path, out):
    return write(out, "".join(f"{line}\n" for line in islice(files.lines(path), 0, None, TENTH)))


def domains(work):
    """For each domain, the raw source and the tokenised references of its dev and test sets."""

    def given(name):
        return corpus.file(f"{name}.raw.zh"), [corpus.file(f"{name}.en")]

    parts = ("dev", "test")
    return {
        "manuals": {part: given(part) for part in parts},
        "news": {part: given(f"news-{part}") for part in parts},
        "subtitles": {part: (_subtitle_source(part), _references(work, part)) for part in parts},
    }


def _given_pairs(name):
    sides = (files.lines(corpus.file(f"{name}.raw.{language}")) for language in ("zh", "en"))
    return zip(*sides, strict=True)


def _subtitles(path):
    return settings.folder("DBICS_SUBTITLES") / "data" / path


def _subtitle_source(part):
    return _subtitles(f"orignal/{part}/{part}.orignal.zh")


def _subtitle_pairs():
    """The distinct pairs, episode by episode, but for those whose source is in dev or test."""
    held_out = chain.from_iterable(files.lines(_subtitle_source(part)) for part in ("dev", "test"))
    held_out_words = {_NOT_A_WORD.sub("", line) for line in held_out}
    episodes = _subtitles("orignal/train/separated").glob("*.zh")
    numbers = sorted(int(path.stem) for path in episodes if path.stem.isdigit())
    seen = set()
    for number in numbers:
        sides = (_subtitles(f"orignal/train/separated/{number}.{side}") for side in ("zh", "en"))
        for source, target in zip(*map(files.lines, sides), strict=True):
            pair = source.strip(), target.strip()
            if all(pair) and pair not in seen and _NOT_A_WORD.sub("", source) not in held_out_words:
                seen.add(pair)
                yield pair


def _references(work, part):
    """A file for each translator of a subtitles' set, whose SGML holds them all."""
    translations = defaultdict(list)
    for found in _REFERENCE.finditer(_subtitles(f"processed/{part}/{part}_trg.sgm").read_text()):
        if found["name"]:
            lines = translations[found["name"]]
        else:
            lines.append(f"{found['text'].strip()}\n")
    return [
        write(work / f"whole/subtitles.{part}.{name}", "".join(lines))
        for name, lines in translations.items()
    ]
