"""Copies some of a corpus file's records into a file of the same format and encoding.

Records are copied as they are spelt, so their other columns, comments and metadata stay. So does
all that belongs to no record, such as a header.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from typing import IO, NamedTuple
from xml.parsers import expat

import numpy as np

from ....schemas.errors import InputError
from ....schemas.ragged import Array
from ..encodings import Declaration, Encoding
from .files import CorpusFile
from .xml_stream import XML_ENCODING, allowed_text

_TAG = re.compile(r"<(?P<closes>/?)(?:[^\s:/>!?]+:)?(?P<name>[^\s:/>!?]+)")


class ChosenRecords(NamedTuple):
    """Which records of a file are to be copied."""

    places: Array  # [records], ascending: as `CorpusEntry` gives them
    is_chosen: Array  # bool [records]


def copy_lines(
    file: CorpusFile,
    codec: str,
    records: ChosenRecords,
    out: IO[bytes],
    declaration: Declaration | None = None,
) -> None:
    """Write a file again with only the chosen records, whose places are their first lines."""
    with file.open_text(codec, declaration) as (text, encoding):
        _write(_chosen_lines(text, records), encoding, out)


def copy_units(
    unit_names: Collection[str],
    file: CorpusFile,
    codec: str,
    records: ChosenRecords,
    out: IO[bytes],
) -> None:
    """Write an XML file again with only the chosen records: the elements of these names."""
    with file.open_text(codec, XML_ENCODING) as (_, encoding):
        _write(_chosen_markup(_markup(file, codec), unit_names, records), encoding, out)


def _write(pieces: Iterable[str], encoding: Encoding, out: IO[bytes]) -> None:
    """Write text as its file was saved, with any bytes that could not be decoded."""
    out.write(encoding.byte_order_mark)
    for encoded in codecs.iterencode(pieces, encoding.codec, "surrogateescape"):
        out.write(encoded)


def _chosen_lines(lines: Iterable[str], records: ChosenRecords) -> Iterator[str]:
    """The lines to copy. A record has those from its own first line to the next record's."""
    upcoming = zip(records.places, records.is_chosen, strict=True)
    next_start, is_next_chosen = next(upcoming, (0, True))
    is_chosen = True
    for number, line in enumerate(lines, start=1):
        if number == next_start:
            is_chosen = is_next_chosen
            next_start, is_next_chosen = next(upcoming, (0, True))
        if is_chosen:
            yield line


def _chosen_markup(
    markup: Iterable[str], unit_names: Collection[str], records: ChosenRecords
) -> Iterator[str]:
    """The tags and text to copy. A unit that is not chosen takes its indentation along."""
    is_skipped = np.zeros(records.places.max(initial=0) + 1, bool)  # by place
    is_skipped[records.places] = ~records.is_chosen
    place = 0
    is_skipping = False
    in_cdata = False
    blanks = ""
    for token in markup:
        if token.isspace():
            blanks += token
            continue
        tag = None if in_cdata else _TAG.match(token)
        in_cdata = token == "<![CDATA[" or (in_cdata and token != "]]>")
        unit_tag = tag if tag and tag["name"] in unit_names else None
        if unit_tag and not unit_tag["closes"]:
            place += 1
            is_skipping = place < len(is_skipped) and is_skipped[place]
        if not is_skipping:
            yield blanks + token
        blanks = ""
        if unit_tag and (unit_tag["closes"] or token.endswith("/>")):
            is_skipping = False
    yield blanks


def _markup(file: CorpusFile, encoding: str) -> Iterator[str]:
    """An XML file cut into its tags, comments and runs of text, each as it is spelt."""
    tokens: list[str] = []
    parser = expat.ParserCreate("utf-8")
    parser.DefaultHandler = tokens.append  # with no other handler it gets all, and expands nothing
    try:
        for chunk in allowed_text(file, encoding):
            parser.Parse(chunk)
            yield from tokens
            tokens.clear()
        parser.Parse("", True)
    except expat.ExpatError as error:
        detail = expat.ErrorString(error.code)
        raise InputError(str(file), error.lineno, "malformed XML", detail) from error
    yield from tokens
