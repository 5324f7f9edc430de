"""Reads pairs from JSONL and Parquet: flat columns, or Hugging Face's `translation` column."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice, starmap
from typing import Any

import polars as pl
from polars.exceptions import PanicException, PolarsError

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, InputError
from .characters import encoding_fault, numbered_lines, open_text
from .columns import choose_columns
from .files import CorpusFile
from .omissions import CorpusEntry, Omissions
from .records import Record, in_blocks

_TRANSLATION = "translation"  # Hugging Face's column, which has a field for each language
_PARQUET_ROWS = 10_000  # read at once
_SAMPLE_LINES = 200  # of JSONL, whose keys are the table's columns


def read_parquet(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The pairs of a Parquet file."""
    with file.on_disk() as path:
        try:
            table = pl.scan_parquet(path, glob=False)
            sides = table.select(_side_columns(file, table.collect_schema(), settings))
            numbered = sides.with_row_index(offset=1)
            for rows in numbered.collect_batches(chunk_size=_PARQUET_ROWS):
                yield from starmap(CorpusEntry, rows.iter_rows())
        except (PolarsError, PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise DbicsError(f"{file} is damaged, or is not Parquet: {cause}") from error


def read_jsonl(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The pairs of a file with a JSON object on each line."""
    records = _read_records(file, settings.encoding, omissions)
    sample = list(islice(records, _SAMPLE_LINES))
    if not sample:
        return
    schema = _text_schema(file, sample)
    sides = _side_columns(file, schema, settings)
    for block in in_blocks(chain(sample, records)):
        for parsed, rows in _parse_objects(file, block, schema, omissions):
            for record, pair in zip(parsed, rows.select(sides).iter_rows(), strict=True):
                if any(_is_nested(text, record) for text in pair):
                    detail = "the source or the target is a list or an object"
                    fault = InputError(str(file), record.line, "not text", detail)
                    omissions.reject(fault, record.line)
                else:
                    yield CorpusEntry(record.line, *pair)


def _side_columns(
    file: CorpusFile, schema: pl.Schema, settings: CorpusFileSettings
) -> list[pl.Expr]:
    """The expressions that take a table's source and target as text, in which null is empty."""
    columns: list[tuple[str, pl.Expr, Any]] = []  # each one's name, expression and type
    for name, data_type in schema.items():
        if name == _TRANSLATION and isinstance(data_type, pl.Struct):
            for index, field in enumerate(data_type.fields):
                columns.append((field.name, pl.col(name).struct[index], field.dtype))
        else:
            columns.append((name, pl.col(name), data_type))
    chosen = choose_columns(file, [name for name, _, _ in columns], settings)

    sides = []
    for side, position in zip(("source", "target"), chosen, strict=True):
        name, column, data_type = columns[position]
        if data_type.is_nested():
            raise DbicsError(
                f"{file}: the column {name!r} does not hold text; "
                f"choose another with --{side}-column"
            )
        sides.append(column.cast(pl.String).fill_null("").alias(side))
    return sides


def _read_records(file: CorpusFile, encoding: str, omissions: Omissions) -> Iterator[Record]:
    """The lines of a JSONL file that are not blank. One that is no object is a fault."""
    with open_text(file, encoding) as text:
        for number, line in numbered_lines(file, text):
            record = Record(number, line.strip())
            if fault := encoding_fault(file, number, line):
                omissions.reject(fault, number)
            elif record.text.startswith("{"):
                yield record
            elif record.text:
                omissions.reject(_json_fault(file, record), number)
            else:
                omissions.note_blank_line(number)


def _text_schema(file: CorpusFile, sample: Sequence[Record]) -> pl.Schema:
    """The columns that the keys of some objects make. Every value is read as text."""
    columns: dict[str, Any] = {}
    languages: dict[str, Any] = {}
    for record in sample:
        try:
            row = json.loads(record.text)
        except (ValueError, RecursionError):
            continue  # the line is rejected when its pair is read
        columns |= dict.fromkeys(row, pl.String)
        if isinstance(row.get(_TRANSLATION), dict):
            languages |= dict.fromkeys(row[_TRANSLATION], pl.String)
    if not columns:
        raise _json_fault(file, sample[0])
    if languages:
        columns[_TRANSLATION] = pl.Struct(languages)
    return pl.Schema(columns)


def _is_nested(text: str, record: Record) -> bool:
    """Whether a side's text was a list or an object in its line, which Polars has spelt out."""
    if not text.startswith(("[", "{")):
        return False
    row = json.loads(record.text)
    values = list(row.values())
    if isinstance(row.get(_TRANSLATION), dict):
        values += row[_TRANSLATION].values()
    return text not in values


def _parse_objects(
    file: CorpusFile, records: Sequence[Record], schema: pl.Schema, omissions: Omissions
) -> Iterator[tuple[Sequence[Record], pl.DataFrame]]:
    """Runs of JSON lines with their rows. Polars names no faulty line, so halving finds it."""
    text = "\n".join(record.text for record in records)
    try:
        yield records, pl.read_ndjson(text.encode(), schema=schema)
    except PolarsError:
        if len(records) == 1:
            omissions.reject(_json_fault(file, records[0]), records[0].line)
            return
        middle = len(records) // 2
        yield from _parse_objects(file, records[:middle], schema, omissions)
        yield from _parse_objects(file, records[middle:], schema, omissions)


def _json_fault(file: CorpusFile, record: Record) -> InputError:
    """The fault of a line that does not hold a row."""
    detail = "expected one whole object on each line, with the same kinds of value as the others"
    return InputError(str(file), record.line, "malformed JSON", detail)
