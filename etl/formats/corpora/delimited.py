"""Reads pairs from TSV and CSV files, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, InputError
from ..encodings import encoding_fault
from .characters import without_controls
from .columns import Columns, choose_columns, is_header
from .files import CorpusFile, format_suffix
from .found_pair import FoundPair
from .omissions import EMPTY_SIDE, TITLE, Omissions
from .quoting import table_rows
from .rows import SEPARATOR_LINE, Row, find_separator

_SAMPLE_ROWS = 200  # from which the separator and the number of columns are told
_COMMENTED_TERM_CELLS = 3  # a source term, its target and a comment
_HASHTAG = re.compile(r"#(?:\w|\Z)")  # or the heading of a column of numbers

Sample = Sequence[list[str]]  # the cells of a table's first rows, stripped


class _Layout(NamedTuple):
    """Where a table's pairs are."""

    title_rows: int
    start: int  # the first row after the titles and the header
    width: int
    columns: Columns


def read_tsv(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a TSV file."""
    return _read_table(file, "\t", settings, omissions)


def read_csv(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a CSV file, which is separated by commas, semicolons or tabs."""
    first_lines = list(islice(file.lines(settings.encoding), _SAMPLE_ROWS))
    return _read_table(file, find_separator(first_lines), settings, omissions)


def _read_table(
    file: CorpusFile, separator: str, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a table. A row with more cells than the table has is a fault."""
    name = str(file)
    all_rows = table_rows(name, partial(file.lines, settings.encoding), separator)
    rows = _filled_rows(name, all_rows, omissions)
    if omissions.keeps_empty_targets:
        rows = _without_headings(rows, settings, omissions)
    first_rows = list(islice(rows, _SAMPLE_ROWS))
    if not first_rows:
        return
    sample = [[without_controls(cell).strip() for cell in row.cells] for row in first_rows]
    if omissions.keeps_empty_targets:
        layout = _glossary_layout(file, sample, separator, settings)
    else:
        layout = _corpus_layout(file, sample, settings)
    for row in first_rows[: layout.title_rows]:
        omissions.count(EMPTY_SIDE, row.line)
    if layout.start > layout.title_rows:  # what stands above a header belongs to it
        omissions.take_until(first_rows[layout.title_rows].line)

    positions = layout.columns.positions
    for line, _, cells in chain(first_rows[layout.start :], rows):
        if len(cells) < layout.width:
            cells += [""] * (layout.width - len(cells))
        if len(cells) > layout.width and cells[layout.width].strip():
            detail = f"over {layout.width} cells; quote a cell that holds {separator!r}"
            omissions.reject(InputError(name, line, "too many cells", detail), line)
        else:
            yield layout.columns.pair(line, [cells[column] for column in positions])


def _filled_rows(name: str, rows: Iterable[Row], omissions: Omissions) -> Iterator[Row]:
    """The rows that could be decoded, without blank lines and Excel's `sep=` line."""
    for row in rows:
        if fault := encoding_fault(name, row.line, row.text):
            omissions.reject(fault, row.line)
        elif not row.text.strip():
            omissions.note_blank_line(row.line)
        elif not SEPARATOR_LINE.fullmatch(row.text):
            yield row


def _without_headings(
    all_rows: Iterable[Row], settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[Row]:
    """A glossary's rows, without its comments and titles.

    A title has no separator, whereas a term that stays as it is has an empty second cell. Only in
    a list of nothing but such terms may they lack it.
    """
    rows = [row for row in all_rows if not _is_comment(row)]
    is_list = all(is_header(row.cells, settings) for row in rows if len(row.cells) > 1)
    for row in rows:
        if is_list or len(row.cells) > 1:
            yield row
        else:
            omissions.count(TITLE, row.line)


def _is_comment(row: Row) -> bool:
    """Whether a glossary's row is a comment, as in OmegaT's. A translated `#tag` is a term."""
    is_term = _HASHTAG.match(row.cells[0]) and _fills_two(row.cells)
    return row.cells[0].startswith("#") and not is_term


def _corpus_layout(file: CorpusFile, sample: Sample, settings: CorpusFileSettings) -> _Layout:
    """A table's layout. It starts at the first row that fills two cells, as no title does."""
    title_rows = next((index for index, cells in enumerate(sample) if _fills_two(cells)), None)
    if title_rows is None:
        separators = "a tab" if format_suffix(file.name) == ".tsv" else "a comma or a semicolon"
        raise DbicsError(f"{file}: none of its first rows has two cells with {separators} between")
    names = sample[title_rows]
    start = title_rows
    if is_header(names, settings):
        start += 1
    else:
        names = [""] * _usual_width(sample[start:])
    return _Layout(title_rows, start, len(names), choose_columns(file, names, settings))


def _glossary_layout(
    file: CorpusFile, sample: Sample, separator: str, settings: CorpusFileSettings
) -> _Layout:
    """A glossary's layout. Without a header every row is an entry, in its first two cells.

    After a tab, further cells are comments, as in OmegaT's glossaries.
    """
    full_rows = list(filter(_fills_two, sample))
    width = max(map(len, sample))
    if width == 1 or (full_rows and is_header(full_rows[0], settings)):
        return _corpus_layout(file, sample, settings)
    if separator == "\t":
        width = max(width, _COMMENTED_TERM_CELLS)
    elif full_rows:
        width = _usual_width(sample)
    return _Layout(title_rows=0, start=0, width=width, columns=Columns(0, 1, marks={}))


def _fills_two(cells: list[str]) -> bool:
    """Whether at least two of a row's cells hold text."""
    return sum(map(bool, cells)) > 1


def _usual_width(sample: Sample) -> int:
    """The commonest number of cells, up to the last that is filled, in rows that have several."""
    widths: Counter[int] = Counter()
    for cells in sample:
        width = max((number for number, cell in enumerate(cells, 1) if cell), default=0)
        if width > 1:
            widths[width] += 1
    return widths.most_common(1)[0][0]
