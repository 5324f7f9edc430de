"""fairseq-generate's log, rewritten as a list in Marian's layout."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ...etl.readers.blocks import LineBlock
from ...schemas.errors import InputError

_ENTRY = re.compile(r"([STHDPA])-(\d+)\t(.*)", re.DOTALL)


@dataclass
class _Hypothesis:
    line: int
    sentence: str
    score: float  # natural log
    text: str
    links: str | None = None

    def __str__(self) -> str:
        links = "" if self.links is None else f" ||| {self.links}"
        score = f"{self.score:.7g}"
        return f"{self.sentence} ||| {self.text}{links} ||| Fairseq0= {score} ||| {score}\n"


def is_fairseq(block: LineBlock) -> bool:
    """Its log may open with many lines of settings."""
    return any(map(_ENTRY.match, block.lines.take(slice(1000)).strings()))


def as_nbest(blocks: Iterable[LineBlock]) -> Iterator[LineBlock]:
    """Each hypothesis keeps the line number of its `H-` line: the others become blank."""
    waiting: list[_Hypothesis] = []
    for block in blocks:
        block.require_utf8()
        for number, line in enumerate(block.lines.strings(), block.first_line):
            entry = _ENTRY.fullmatch(line)
            if entry and entry[1] == "H":
                score, _, text = entry[3].partition("\t")
                waiting.append(_Hypothesis(number, entry[2], _natural(score, block, number), text))
            elif entry and entry[1] == "A" and waiting and waiting[-1].sentence == entry[2]:
                links = enumerate(entry[3].split())
                waiting[-1].links = " ".join(k if "-" in k else f"{k}-{j}" for j, k in links)
        if len(waiting) > 1:  # the last one's links may be in the next block
            yield _block(block.path, waiting[:-1])
            del waiting[:-1]
    if waiting:
        yield _block(block.path, waiting)


def _natural(score: str, block: LineBlock, line: int) -> float:
    try:
        return float(score) * math.log(2)
    except ValueError:
        raise InputError(block.path, line, "malformed hypothesis", f"score {score!r}") from None


def _block(path: str, hypotheses: list[_Hypothesis]) -> LineBlock:
    first = hypotheses[0].line
    lines = ["\n"] * (hypotheses[-1].line - first + 1)
    for hypothesis in hypotheses:
        lines[hypothesis.line - first] = str(hypothesis)
    return LineBlock.of_lines(path, first, "".join(lines).encode())
