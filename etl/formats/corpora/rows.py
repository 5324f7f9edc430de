"""The rows of a TSV or CSV file, each with its line, and the separator of their cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ....schemas.errors import InputError
from ....schemas.limits import MAX_LINE_BYTES

SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?[,;\t]*', re.IGNORECASE)  # as Excel reads it

_SEPARATORS = ("\t", ";", ",")  # the rarer in text, the earlier, which settles a tie
_OPEN_CELL = r' *"(?:[^"]++|"")*+'  # a quoted cell up to its closing mark
_QUOTED_CELL = rf'{_OPEN_CELL}" *'
_SPARKS_INNER_MARK = re.compile(r'\\"(?![,;\t]\S|$)', re.MULTILINE)  # not the end of "C:\"


class Row(NamedTuple):
    """One row of a table."""

    line: int  # where it starts, from 1
    text: str  # as it is spelt, without its last line end
    cells: list[str]


def read_rows(name: str, lines: Iterable[str], separator: str, is_quoted: bool) -> Iterator[Row]:
    """The rows in a file's lines. Unless the file `is_quoted`, every quotation mark is text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    numbered_lines = enumerate(lines, 1)
    for number, line in numbered_lines:
        if is_quoted and '"' in line:
            later_lines = (text for _, text in numbered_lines)
            yield _quoted_row(name, number, chain([line], later_lines), separator)
        else:
            yield Row(number, line, line.split(separator))


def find_separator(lines: Sequence[str]) -> str:
    """A CSV file's separator: the declared one, or that which cuts the most lines alike.

    `csv.Sniffer` does not serve, since the punctuation of prose often misleads it.
    """
    if lines and (declared := SEPARATOR_LINE.fullmatch(lines[0])):
        return declared[1]
    text = _SPARKS_INNER_MARK.sub("", "\n".join(lines))
    unquoted_lines = re.sub(rf"(?<![^,;\t\n]){_QUOTED_CELL}", "", text).split("\n")
    agreeing_lines = {}
    for separator in _SEPARATORS:
        counts = Counter(line.count(separator) for line in unquoted_lines if separator in line)
        agreeing_lines[separator] = max(counts.values(), default=0)
    return max(_SEPARATORS, key=agreeing_lines.__getitem__)


def _quoted_row(name: str, number: int, lines: Iterator[str], separator: str) -> Row:
    """The row that starts some lines. It takes further ones only while a quoted cell is open."""
    taken: list[str] = []

    def take_lines() -> Iterator[str]:
        """The lines with their ends, noted as they are taken. A blank one ends the file."""
        for line in chain(lines, [""]):
            taken.append(line)
            yield f"{line}\n"

    try:
        rows = csv.reader(take_lines(), delimiter=separator, skipinitialspace=True, strict=True)
        cells: list[str] | None = next(rows)
    except csv.Error:
        cells = _typed_cells(taken[0], separator) if len(taken) == 1 else None
    if cells is None:
        detail = 'a cell starts with " but does not end with one; inside it, write ""'
        raise InputError(name, number, "unclosed quote", detail)
    return Row(number, "\n".join(taken), cells)


def _typed_cells(line: str, separator: str) -> list[str] | None:
    """The cells of a line that is not strict CSV, or None if it leaves a quoted cell open.

    Marks that do not wrap a whole cell are text, as in `"Save" button`.
    """
    cell = rf"({_QUOTED_CELL})(?={separator}|\Z)|({_OPEN_CELL}\Z)|([^{separator}]*)"
    cells = []
    for quoted, unclosed, bare in re.findall(f"{separator}(?:{cell})", separator + line):
        if unclosed:
            return None
        cells.append(quoted.strip()[1:-1].replace('""', '"') if quoted else bare)
    return cells
