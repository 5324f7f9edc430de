"""Reads GIZA++'s `A3.final`, in either direction.

A record has three lines: a header, one sentence as plain words, and the other sentence with each
word followed by the positions, from 1, of the plain words that it is linked to.

    # Sentence pair (1) source length 2 target length 2 alignment score : 0.01
    the house
    NULL ({ }) das ({ 1 }) haus ({ 2 })
"""

import re
from typing import NamedTuple

from ....schemas.ragged import Ragged
from ....schemas.sentences import Text
from ..escapes import loose_spelling
from ..lines.blocks import LineBlock
from ..lines.spans import ByteSpans

_HEADER = "# Sentence pair"
_RECORD_LINES = 3
_LINKED_WORD = re.compile(
    r"(?<![^ ])(?P<word>[^ ]++) \(\{ (?P<positions>(?:\d{1,9} )*)\}\)(?: +|$)"
)


class _GizaRecord(NamedTuple):
    """One sentence pair as GIZA++ wrote it, with its words in their loose spellings."""

    linked_words: list[str]  # of the third line, without NULL
    plain_words: list[str]  # of the second line
    links: list[tuple[int, int]]  # a linked word's position, and a plain word's, from 0


def is_giza(lines: ByteSpans) -> bool:
    """Whether these lines open with the header of a GIZA++ record."""
    return len(lines.start) > 0 and lines.string(0).startswith(_HEADER)


def parse_giza(block: LineBlock, source: Text, target: Text) -> Ragged:
    """The links [links, 2] of each record of a block, as a source and a target position.

    A record's words tell in which direction GIZA++ ran. If they are not those of its sentence pair
    in either direction, it gets no links, and a fault is noted in the block.
    """
    lines = block.lines.stripped().strings()
    pairs = zip(_loose_sentences(source), _loose_sentences(target), strict=True)
    links_by_pair = []
    for pair_index, (source_words, target_words) in enumerate(pairs):
        first_line = block.records[pair_index]
        record = _read_record(block, lines, first_line)
        if record.linked_words == source_words and record.plain_words == target_words:
            links_by_pair.append(record.links)
        elif record.plain_words == source_words and record.linked_words == target_words:
            links_by_pair.append([(plain, linked) for linked, plain in record.links])
        else:
            detail = "these are not the pair's words; GIZA++ cuts sentences near 100 words"
            block.note_fault(first_line, "links differ from text", detail)
            links_by_pair.append([])
    return Ragged.from_lists(links_by_pair, width=2)


def _read_record(block: LineBlock, lines: list[str], first_line: int) -> _GizaRecord:
    """The record that starts at `lines[first_line]`. A malformed one is noted in the block."""
    record_lines = lines[first_line : first_line + _RECORD_LINES]
    record_lines += [""] * (_RECORD_LINES - len(record_lines))  # the file may end too soon
    header, plain_line, linked_line = record_lines
    entries = _LINKED_WORD.findall(linked_line)
    unmatched_text = _LINKED_WORD.sub("", linked_line)
    if not header.startswith(_HEADER) or not entries or unmatched_text:
        block.note_fault(
            first_line, "malformed links", "expected the three lines of a GIZA++ record"
        )

    linked_words = []
    links = []
    for position, (word, plain_positions) in enumerate(entries[1:]):  # the first entry is NULL's
        linked_words.append(loose_spelling(word))
        for plain_position in plain_positions.split():
            links.append((position, int(plain_position) - 1))
    plain_words = [loose_spelling(word) for word in plain_line.split(" ") if word]
    return _GizaRecord(linked_words, plain_words, links)


def _loose_sentences(text: Text) -> list[list[str]]:
    """A text's sentences as lists of their words' loose spellings."""
    return Text(text.codes, [loose_spelling(word) for word in text.spellings]).to_lists()
