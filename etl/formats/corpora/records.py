"""Cuts a TSV or CSV file into records: the text of one row, which may span several lines.

Polars reads cells, but it knows no line numbers and takes every quotation mark for CSV quoting.
So it is given whole records, in which a mark that is part of the text has been quoted.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....schemas.errors import InputError
from ....schemas.limits import MAX_LINE_BYTES

_INSIDE_QUOTES = r'(?:[^"]++|"")*+'  # a quoted cell's text, in which a mark is doubled
_CLOSING_QUOTE = re.compile(rf'{_INSIDE_QUOTES}"')
_BLOCK_CHARACTERS = 1 << 21  # given to Polars at once, which bounds the memory


class Record(NamedTuple):
    """One row of a table as text, without its line end."""

    line: int  # where it starts, from 1
    text: str


def in_blocks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Consecutive records in lists of a few megabytes."""
    block = []
    characters = 0
    for record in records:
        block.append(record)
        characters += len(record.text)
        if characters >= _BLOCK_CHARACTERS:
            yield block
            block = []
            characters = 0
    if block:
        yield block


class Quoting:
    """The rules of CSV quoting, for cells with a given separator between them."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        # A cell is quoted if it is wholly within marks. Otherwise its marks are text.
        quoted = rf' *"(?P<quoted>{_INSIDE_QUOTES})" *(?={separator}|\Z)'
        self._cell = re.compile(rf"{separator}(?:{quoted}|(?P<bare>[^{separator}]*))")
        opening = rf' *"{_INSIDE_QUOTES}\Z'
        self._unclosed = re.compile(
            rf"(?:(?!{opening})(?>{quoted}|[^{separator}]*){separator})*+{opening}"
        )

    def records(self, path: str, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
        """The records in a file's numbered lines. A quoted cell that never ends is refused."""
        lines = iter(lines)
        for first_line, text in lines:
            parts = [text]
            length = len(text)
            is_open = '"' in text and bool(self._unclosed.match(text))
            while is_open:
                _, line = next(lines, (0, None))
                if line is None or length > MAX_LINE_BYTES or not self._continues_cell(line):
                    detail = 'a cell starts with " but does not end with one; inside it, write ""'
                    raise InputError(path, first_line, "unclosed quote", detail)
                parts.append(line)
                length += len(line) + 1
                is_open = bool(self._unclosed.match(f'"{line}'))
            yield Record(first_line, "\n".join(parts))

    def cells(self, record: str) -> list[re.Match[str]]:
        """A record's cells. Each has its text in one of the groups `quoted` and `bare`."""
        # With a separator in front, an empty first cell is found as any other is.
        return list(self._cell.finditer(self._separator + record))

    def strictly_quoted(self, record: str) -> str:
        """A record in which every cell is quoted, if any holds a quotation mark."""
        if '"' not in record:
            return record
        texts = [
            cell["quoted"] or (cell["bare"] or "").replace('"', '""') for cell in self.cells(record)
        ]
        return self._separator.join(f'"{text}"' for text in texts)

    def _continues_cell(self, line: str) -> bool:
        """Whether a line can follow within a quoted cell: it stays inside, or ends the cell."""
        closing = _CLOSING_QUOTE.match(line)
        return not closing or line[closing.end() :].lstrip(" ")[:1] in ("", self._separator)


def is_quoted_tsv(lines: Iterable[tuple[int, str]]) -> bool:
    """Whether a TSV file has CSV's quoting, as spreadsheets write it, or only literal marks.

    It has if no mark stands outside a quoted cell, and the quoting has a purpose: a quoted cell
    holds a mark, a tab or a line break, or every cell but the numbers is quoted.
    """
    quoting = Quoting("\t")
    is_needed = False
    is_everywhere = True
    try:
        for record in quoting.records("", lines):
            if '"' not in record.text:
                is_everywhere = is_everywhere and not record.text.strip()
                continue
            cells = quoting.cells(record.text)
            bare = "".join(cell["bare"] or "" for cell in cells)
            quoted = "".join(cell["quoted"] or "" for cell in cells)
            if '"' in bare or ("\t" in quoted and len(cells) == 1):
                return False
            is_needed = is_needed or any(character in quoted for character in '"\t\n')
            is_everywhere = is_everywhere and not any(map(str.isalpha, bare))
    except InputError:
        return False
    return is_needed or is_everywhere
