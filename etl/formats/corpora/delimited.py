"""Reads pairs from TSV and CSV files, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, starmap
from typing import NamedTuple

import polars as pl

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, InputError
from .characters import encoding_fault, numbered_lines, open_text, without_controls
from .columns import choose_columns, is_header
from .files import CorpusFile
from .omissions import EMPTY_SIDE, CorpusEntry, Omissions
from .records import Quoting, Record, in_blocks, is_quoted_tsv

_SEPARATORS = ("\t", ";", ",")  # the rarer in text, the earlier, which settles a tie
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?[,;\t]*', re.IGNORECASE)  # as Excel reads it
_QUOTED_CELL = re.compile(r'(?<![^,;\t\n]) *"(?:[^"]++|"")*+"')  # after any of the separators
_SAMPLE_ROWS = 200  # from which the separator and the number of columns are told
_COMMENTED_TERM_CELLS = 3  # a source term, its target and a comment


class _Dialect(NamedTuple):
    """How a table's cells are written."""

    separator: str
    is_quoted: bool  # whether marks around a cell are CSV's quoting, or part of its text


class _Layout(NamedTuple):
    """Where a table's pairs are."""

    title_rows: int
    start: int  # the first row after the titles and the header
    width: int
    source: int  # its column
    target: int


def read_delimited(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The pairs of a TSV or CSV file. A row with more cells than the table has is a fault."""
    dialect = _find_dialect(file, settings.encoding)
    records = _read_records(file, settings.encoding, dialect, omissions)
    sample = list(islice(records, _SAMPLE_ROWS))
    if not sample:
        return
    find_layout = _glossary_layout if omissions.keeps_empty_targets else _corpus_layout
    layout = find_layout(file, sample, dialect, settings)
    for record in sample[: layout.title_rows]:
        omissions.count(EMPTY_SIDE, record.line)
    if layout.start > layout.title_rows:  # what stands above a header belongs to it
        omissions.take_until(sample[layout.title_rows].line)

    for block in in_blocks(chain(sample[layout.start :], records)):
        cells = _read_cells(block, dialect, layout.width + 1)
        rows = zip(
            block, cells[:, layout.source], cells[:, layout.target], cells[:, -1], strict=True
        )
        for record, source_text, target_text, surplus in rows:
            if surplus.strip():
                detail = f"over {layout.width} cells; quote a cell that holds {dialect.separator!r}"
                fault = InputError(str(file), record.line, "too many cells", detail)
                omissions.reject(fault, record.line)
            else:
                yield CorpusEntry(record.line, source_text, target_text)


def _corpus_layout(
    file: CorpusFile, sample: Sequence[Record], dialect: _Dialect, settings: CorpusFileSettings
) -> _Layout:
    """A table's layout, from its first rows."""
    title_rows, names = _find_start(file, sample, dialect)
    start = title_rows
    if is_header(names, settings):
        start += 1
    else:
        names = [""] * _usual_width(sample[start:], dialect)
    return _Layout(title_rows, start, len(names), *choose_columns(file, names, settings))


def _glossary_layout(
    file: CorpusFile, sample: Sequence[Record], dialect: _Dialect, settings: CorpusFileSettings
) -> _Layout:
    """A glossary's layout. Without a header every row is an entry, in its first two cells.

    After a tab, further cells are comments, as in OmegaT's glossaries.
    """
    rows = [_cells(record, dialect) for record in sample]
    full_rows = [cells for cells in rows if sum(map(bool, cells)) > 1]
    width = max(map(len, rows))
    if width == 1 or (full_rows and is_header(full_rows[0], settings)):
        return _corpus_layout(file, sample, dialect, settings)
    if dialect.separator == "\t":
        width = max(width, _COMMENTED_TERM_CELLS)
    elif full_rows:
        width = _usual_width(sample, dialect)
    return _Layout(title_rows=0, start=0, width=width, source=0, target=1)


def _find_dialect(file: CorpusFile, encoding: str) -> _Dialect:
    """A table's separator, from its format or its first lines, and whether its cells are quoted."""
    separator = "\t"
    if file.format == "CSV":
        with open_text(file, encoding) as text:
            lines = [line for _, line in islice(numbered_lines(file, text), _SAMPLE_ROWS)]
        declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
        separator = declared[1] if declared else _likeliest_separator(lines)
    if separator != "\t":
        return _Dialect(separator, is_quoted=True)
    with open_text(file, encoding) as text:
        return _Dialect(separator, is_quoted_tsv(numbered_lines(file, text)))


def _likeliest_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the most lines into one same number of cells, which is over one."""
    unquoted_lines = _QUOTED_CELL.sub("", "\n".join(lines)).split("\n")
    agreeing_lines = {}
    for separator in _SEPARATORS:
        counts = Counter(line.count(separator) for line in unquoted_lines if separator in line)
        agreeing_lines[separator] = max(counts.values(), default=0)
    return max(_SEPARATORS, key=agreeing_lines.__getitem__)


def _read_records(
    file: CorpusFile, encoding: str, dialect: _Dialect, omissions: Omissions
) -> Iterator[Record]:
    """A table's records as Polars reads them, without blank lines and Excel's `sep=` line."""
    quoting = Quoting(dialect.separator)
    with open_text(file, encoding) as text:
        lines = numbered_lines(file, text)
        records = quoting.records(str(file), lines) if dialect.is_quoted else starmap(Record, lines)
        for record in records:
            if fault := encoding_fault(file, record.line, record.text):
                omissions.reject(fault, record.line)
            elif not record.text.strip():
                omissions.note_blank_line(record.line)
            elif not _SEPARATOR_LINE.fullmatch(record.text):
                if dialect.is_quoted:
                    record = Record(record.line, quoting.strictly_quoted(record.text))
                yield record


def _find_start(
    file: CorpusFile, sample: Sequence[Record], dialect: _Dialect
) -> tuple[int, list[str]]:
    """The index and the cells of the first record that fills two cells, as no title does."""
    for index, record in enumerate(sample):
        cells = _cells(record, dialect)
        if sum(map(bool, cells)) > 1:
            return index, cells
    separators = "a tab" if file.format == "TSV" else "a comma or a semicolon"
    raise DbicsError(f"{file}: none of its first rows has two cells with {separators} between")


def _usual_width(records: Sequence[Record], dialect: _Dialect) -> int:
    """The commonest number of cells, up to the last that is filled, in rows that have several."""
    widths: Counter[int] = Counter()
    for record in records:
        cells = _cells(record, dialect)
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > 1:
            widths[len(cells)] += 1
    return widths.most_common(1)[0][0]


def _cells(record: Record, dialect: _Dialect) -> list[str]:
    """The text of each of one record's cells, stripped."""
    cells = record.text.split(dialect.separator)
    if dialect.is_quoted:
        matches = Quoting(dialect.separator).cells(record.text)
        cells = [cell["quoted"] or cell["bare"] or "" for cell in matches]
    return [without_controls(cell).strip() for cell in cells]


def _read_cells(records: Sequence[Record], dialect: _Dialect, width: int) -> pl.DataFrame:
    """The first `width` cells of each record, all as text. A missing cell is empty."""
    header = dialect.separator.join(map(str, range(width)))
    text = "\n".join([header, *(record.text for record in records), ""])
    cells = pl.read_csv(
        text.encode(),
        separator=dialect.separator,
        quote_char='"' if dialect.is_quoted else None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    return cells.fill_null("")
