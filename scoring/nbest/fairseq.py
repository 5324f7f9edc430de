"""Reads fairseq-generate's log as an n-best list in Marian's layout."""

import math
import re
from dataclasses import dataclass
from itertools import takewhile

from ...etl.formats.lines.blocks import LineBlock
from ...schemas.errors import InputError

# Such as `H-12<tab>-0.5<tab>the text`. H is a hypothesis, and A is its alignment.
_LOG_ENTRY = re.compile(r"(?P<kind>[STHDPA])-(?P<sentence>\d+)\t(?P<content>.*)", re.DOTALL)
_LINK = re.compile("[0-9]+(?:-[0-9]+)?")
_PROBED_LINES = 1000  # the log may open with many lines of settings
_LINES_TO_LINKS = 100  # from a hypothesis: its other lines, and any messages that broke in


@dataclass
class _LoggedHypothesis:
    """A hypothesis from an `H-` line, and the links of the `A-` line after it if there is one."""

    line_number: int
    sentence: str  # its id
    score: float  # natural log
    text: str
    links: str | None = None

    def as_nbest_line(self) -> str:
        """Its line as Marian would write it, with the links before the features."""
        score = f"{self.score:.7g}"
        fields = [self.sentence, self.text]
        if self.links is not None:
            fields.append(self.links)
        fields += [f"Fairseq0= {score}", score]
        return " ||| ".join(fields) + "\n"


def is_fairseq(block: LineBlock) -> bool:
    """Whether a file's first block is from fairseq-generate's log."""
    lines = block.lines.take(slice(_PROBED_LINES)).strings()
    return any(_LOG_ENTRY.match(line) for line in lines)


def as_nbest(block: LineBlock, following: LineBlock | None) -> LineBlock | None:
    """A block of the log as n-best lines, or None if it has no hypothesis.

    Each hypothesis keeps the number of its `H-` line, for messages: the other lines become blank.
    The links of the last one may open the `following` block.
    """
    block.require_utf8()
    lines = block.lines.strings()
    if following:
        later_lines = following.lines.take(slice(_LINES_TO_LINKS)).strings()
        lines += takewhile(lambda line: not line.startswith("H-"), later_lines)

    found: list[_LoggedHypothesis] = []
    for line_number, line in enumerate(lines, block.first_line):
        entry = _LOG_ENTRY.fullmatch(line)
        if entry is None:
            continue
        if entry["kind"] == "H":
            found.append(_parse_hypothesis(entry, block.path, line_number))
        elif entry["kind"] == "A" and found and found[-1].sentence == entry["sentence"]:
            found[-1].links = _as_pharaoh(entry["content"], block.path, line_number)
    return _as_block(block.path, found) if found else None


def _parse_hypothesis(entry: re.Match[str], path: str, line_number: int) -> _LoggedHypothesis:
    """The hypothesis of an `H-` line, whose score fairseq gives in base 2."""
    score, _, text = entry["content"].partition("\t")
    try:
        natural_log = float(score) * math.log(2)
    except ValueError:
        raise InputError(path, line_number, "malformed hypothesis", f"score {score!r}") from None
    return _LoggedHypothesis(line_number, entry["sentence"], natural_log, text)


def _as_pharaoh(alignment: str, path: str, line_number: int) -> str:
    """An `A-` line's links as `i-j` pairs.

    It has those; or for each target token its source position, or a row of probabilities. A row
    gives a link to its likeliest source token, but never to the last, which ends the sentence.
    """
    links = []
    for target_position, item in enumerate(alignment.split()):
        if _LINK.fullmatch(item):
            links.append(item if "-" in item else f"{item}-{target_position}")
            continue
        try:
            of_words = [float(probability) for probability in item.split(",")][:-1]
        except ValueError:
            detail = "expected i-j pairs, source positions, or rows of probabilities"
            raise InputError(path, line_number, "malformed links", detail) from None
        if of_words:
            links.append(f"{of_words.index(max(of_words))}-{target_position}")
    return " ".join(links)


def _as_block(path: str, hypotheses: list[_LoggedHypothesis]) -> LineBlock:
    """A block with each hypothesis's n-best line at its own line number, and blanks between."""
    first_line = hypotheses[0].line_number
    lines = ["\n"] * (hypotheses[-1].line_number - first_line + 1)
    for hypothesis in hypotheses:
        lines[hypothesis.line_number - first_line] = hypothesis.as_nbest_line()
    return LineBlock.of_lines(path, first_line, "".join(lines).encode())
