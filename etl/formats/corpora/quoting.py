"""How a TSV or CSV file quotes its cells: not at all, as spreadsheets do, or as Spark does."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator

from ....schemas.errors import InputError
from .rows import Row, read_rows

Lines = Callable[[], Iterator[str]]  # reads a file's lines afresh

_BACKSLASH_ESCAPE = re.compile(r'\\(["\\])')


def table_rows(name: str, lines: Lines, separator: str) -> Iterator[Row]:
    """The rows of a file, by the quoting that the whole of it shows."""
    if _escapes_with_backslashes(lines, separator):
        return read_rows(name, _with_doubled_marks(lines(), separator), separator, is_quoted=True)
    is_quoted = separator != "\t" or _is_quoted_tsv(name, lines())
    return read_rows(name, lines(), separator, is_quoted)


def _escapes_with_backslashes(lines: Lines, separator: str) -> bool:
    """Whether a file escapes the marks in its cells as Spark does: it then reads further."""
    if not any('\\"' in line for line in lines()):
        return False
    as_sparks = _first_faulty_line(_with_doubled_marks(lines(), separator), separator)
    return as_sparks > _first_faulty_line(lines(), separator)


def _first_faulty_line(lines: Iterable[str], separator: str) -> float:
    """The line of the first row that is not strict CSV, or infinity."""
    rows = csv.reader(lines, delimiter=separator, strict=True)
    next_start = 1
    try:
        for _ in rows:
            next_start = rows.line_num + 1
    except csv.Error:
        return next_start
    return math.inf


def _with_doubled_marks(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Spark's lines in CSV's own quoting.

    The `escapechar` of `csv` does not serve: outside a quoted cell, Spark's backslash is text.
    """
    quoted_cell = re.compile(rf'((?<![^{separator}])")((?:[^"\\]++|\\.?)*+)("?)')
    is_open = False  # whether the line before ended inside a quoted cell
    for line in lines:
        reopening = '"' if is_open else ""
        parts = quoted_cell.split(reopening + line)  # bare text; a mark, its cell, a mark; ...
        parts[2::4] = [_BACKSLASH_ESCAPE.sub(_as_csv, cell) for cell in parts[2::4]]
        is_open = len(parts) > 1 and not parts[-2]
        yield "".join(parts).removeprefix(reopening)


def _as_csv(escape: re.Match[str]) -> str:
    """How CSV writes the character that a backslash escapes."""
    return escape[1].replace('"', '""')


def _is_quoted_tsv(name: str, lines: Iterable[str]) -> bool:
    """Whether a TSV file has CSV's quoting, as spreadsheets write it, or only literal marks.

    It has if no mark stands outside a quoted cell, and the quoting has a purpose: a quoted cell
    holds a mark, a tab or a line break, or every cell but the numbers is quoted. A quotation that
    runs over whole rows is no such cell, and a file that has both is refused.
    """
    is_needed = False
    is_everywhere = True
    quotation_line = 0
    width = 0  # of the last row without marks
    try:
        for row in read_rows(name, lines, "\t", is_quoted=True):
            if '"' not in row.text:
                is_title = len(row.cells) == 1
                is_everywhere = is_everywhere and (is_title or not row.text.strip())
                width = len(row.cells)
                continue
            bare = "".join(cell for cell in row.cells if _quoted(cell) not in row.text)
            if '"' in bare or (len(row.cells) == 1 and "\t" in row.text):
                return False
            if _joins_rows(row, width):
                quotation_line = quotation_line or row.line
            elif any(character in "".join(row.cells) for character in '"\t\n'):
                is_needed = True
            is_everywhere = is_everywhere and not any(map(str.isalpha, bare))
    except InputError:
        return False
    if quotation_line and is_needed and not is_everywhere:
        detail = 'the " that starts a cell may be text, or may join rows; save the table as CSV'
        raise InputError(name, quotation_line, "ambiguous quoting", detail)
    return is_needed or is_everywhere


def _joins_rows(row: Row, width: int) -> bool:
    """Whether a quoted cell looks like the text from one row of its table to a later one."""
    if "\n" not in row.text:
        return False
    first, *_, last = (line.split("\t") for line in row.text.split("\n"))
    if len(first) != len(last) or min(sum(map(bool, cells)) for cells in (first, last)) < 2:
        return False
    return len(first) == width or any("\t" in cell and "\n" in cell for cell in row.cells)


def _quoted(cell: str) -> str:
    """A cell's text as CSV quotes it."""
    return '"' + cell.replace('"', '""') + '"'
