"""Reads pairs from JSONL: from two keys, or from two of Hugging Face's `translation` object."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import InputError
from ..encodings import encoding_fault
from ..message_context import MessageContext
from .characters import is_unicode
from .columns import TRANSLATION_COLUMN, choose_columns
from .files import CorpusFile
from .found_pair import FoundPair
from .omissions import Omissions

CONTEXT_KEY = "message_context"  # under which a learnt pair has its `MessageContext`

_SAMPLE_LINES = 200  # whose keys are the table's columns
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # a number is text, as it is spelt


def read_jsonl(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a file with a JSON object on each line. A null or missing value is empty."""
    rows = _read_rows(file, settings.encoding, omissions)
    sample = list(islice(rows, _SAMPLE_LINES))
    if not sample:
        return
    keys = list(dict.fromkeys(key for _, row in sample for key in row))
    columns = choose_columns(file, keys, settings)
    for number, row in chain(sample, rows):
        source = _as_text(row.get(keys[columns.source]))
        target = _as_text(row.get(keys[columns.target]))
        if source is None or target is None:
            detail = "the source or the target is a list, an object or half a surrogate pair"
            omissions.reject(InputError(str(file), number, "not text", detail), number)
        else:
            marks = [_as_text(row.get(keys[column])) or "" for column in columns.marks]
            pair = columns.pair(number, [source, target, *marks])
            context = MessageContext.from_json(row.get(CONTEXT_KEY))
            yield pair._replace(context=context) if context else pair


def _read_rows(
    file: CorpusFile, encoding: str, omissions: Omissions
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The number and the values of each filled line. One without an object is a fault."""
    name = str(file)
    for number, line in enumerate(file.lines(encoding), 1):
        if fault := encoding_fault(name, number, line):
            omissions.reject(fault, number)
        elif not line.strip():
            omissions.note_blank_line(number)
        elif (row := _parse_row(line.strip())) is not None:
            yield number, row
        else:
            detail = "expected one whole object on each line"
            omissions.reject(InputError(name, number, "malformed JSON", detail), number)


def _parse_row(line: str) -> dict[str, Any] | None:
    """A line's object, with the languages of its `translation` as keys. None if it holds none."""
    try:
        row = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(row, dict):
        return None
    if isinstance(row.get(TRANSLATION_COLUMN), dict):
        row.update(row.pop(TRANSLATION_COLUMN))
    return row


def _as_text(value: Any) -> str | None:
    """A value as text, or None if it is not one that text can stand for."""
    if isinstance(value, str):
        return value if value.isascii() or is_unicode(value) else None
    if isinstance(value, list | dict):
        return None
    return json.dumps(value) if isinstance(value, bool) else ""
