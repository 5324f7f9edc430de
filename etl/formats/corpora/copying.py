"""Copies some of a corpus file's records into a file of the same format and encoding.

Records are copied as they are spelt, so their other columns, comments and metadata stay. So does
all that belongs to no record, such as a header.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import compress
from typing import IO, NamedTuple
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ....schemas.errors import DbicsError, InputError
from ....schemas.ragged import Array
from . import tmx, xliff
from .characters import open_text
from .files import CorpusFile
from .po import PO_ENCODING
from .sides import side_lines
from .xml_stream import XML_ENCODING, allowed_text

_XML_UNITS = {"TMX": tmx.UNITS, "XLIFF": xliff.UNITS}
_ENCODING_DECLARATIONS = {"TMX": XML_ENCODING, "XLIFF": XML_ENCODING, "PO": PO_ENCODING}
_TAG = re.compile(r"<(?P<closes>/?)(?:[^\s:/>!?]+:)?(?P<name>[^\s:/>!?]+)")


class ChosenRecords(NamedTuple):
    """Which records of a file are to be copied."""

    places: Array  # [records], ascending: as `CorpusEntry` gives them
    is_chosen: Array  # bool [records]


def copy_records(file: CorpusFile, encoding: str, records: ChosenRecords, out: IO[bytes]) -> None:
    """Write a file again, with only the chosen records."""
    if file.format == "Parquet":
        _copy_rows(file, records.is_chosen, out)
        return
    with open_text(file, encoding, _ENCODING_DECLARATIONS.get(file.format)) as text:
        if file.format in _XML_UNITS:
            pieces = _chosen_markup(_markup(file, encoding), _XML_UNITS[file.format], records)
        else:
            pieces = _chosen_lines(text, records)
        writer = codecs.getwriter(text.encoding)(out, "surrogateescape")
        for piece in pieces:
            writer.write(piece)


def copy_sides_as_tsv(
    source: CorpusFile, target: CorpusFile, encoding: str, records: ChosenRecords, out: IO[bytes]
) -> None:
    """Write the chosen lines of two text files side by side, in UTF-8. A tab becomes a space."""
    pairs = zip(side_lines(source, encoding), side_lines(target, encoding), strict=True)
    for pair in compress(pairs, records.is_chosen):
        row = "\t".join(side.replace("\t", " ") for side in pair)
        out.write(f"{row}\n".encode(errors="surrogateescape"))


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


def _copy_rows(file: CorpusFile, is_chosen: Array, out: IO[bytes]) -> None:
    """Copy the rows of a Parquet file that a mask marks, with its own schema and metadata."""
    try:
        with (
            file.on_disk() as path,
            pq.ParquetFile(path) as table,
            pq.ParquetWriter(out, table.schema_arrow, compression="zstd") as writer,
        ):
            start = 0
            for rows in table.iter_batches():
                writer.write_batch(rows.filter(is_chosen[start : start + len(rows)]))
                start += len(rows)
    except pa.ArrowException as error:
        raise DbicsError(f"{file} is damaged, or is not Parquet: {error}") from error
