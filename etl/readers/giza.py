"""GIZA++'s `A3.final`, in either direction."""

import re

from ...schemas.ragged import Ragged
from ...schemas.sentences import Text
from ..text.spans import ByteSpans
from ..text.spelling import loose_spelling
from .blocks import LineBlock

_ENTRY = re.compile(r"(?<![^ ])([^ ]++) \(\{ ((?:\d{1,9} )*)\}\)(?: +|$)")


def is_giza(lines: ByteSpans) -> bool:
    return len(lines.start) > 0 and lines.string(0).startswith("# Sentence pair")


def parse_giza(block: LineBlock, source: Text, target: Text) -> Ragged:
    """Source-target links. Each record's words are checked against the pair, and tell its way."""
    lines = block.lines.stripped().strings()
    rows = []
    for record, pair in enumerate(zip(_loose(source), _loose(target), strict=True)):
        start = block.records[record]
        header, plain, listing = (*lines[start : start + 3], "", "")[:3]
        entries = _ENTRY.findall(listing)
        if not header.startswith("# Sentence pair") or not entries or _ENTRY.sub("", listing):
            block.reject(start, "malformed links", "expected the three lines of a GIZA++ record")
        listed = [loose_spelling(word) for word, _ in entries[1:]]
        counted = [loose_spelling(word) for word in plain.split(" ") if word]
        links = [
            (position, int(number) - 1)
            for position, (_, numbers) in enumerate(entries[1:])
            for number in numbers.split()
        ]
        if pair == (listed, counted):
            rows.append(links)
        elif pair == (counted, listed):
            rows.append([link[::-1] for link in links])
        else:
            detail = "these are not the pair's words; GIZA++ cuts sentences near 100 words"
            block.reject(start, "links differ from text", detail)
            rows.append([])
    return Ragged.from_lists(rows, width=2)


def _loose(text: Text) -> list[list[str]]:
    return Text(text.codes, [loose_spelling(word) for word in text.spellings]).to_lists()
