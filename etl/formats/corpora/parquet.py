"""Reads pairs from Parquet: from flat columns, or from Hugging Face's `translation` column."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .columns import TRANSLATION_COLUMN, Columns, choose_columns
from .copying import ChosenRecords
from .files import CorpusFile
from .found_pair import FoundPair
from .omissions import Omissions

_BATCH_ROWS = 10_000


def read_parquet(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a Parquet file. Every value is read as text, and null is empty."""
    with _open_table(file) as table:
        columns, fields = _choose_fields(file, table.schema_arrow, settings)
        first_place = 1
        for rows in table.iter_batches(_BATCH_ROWS, columns=list({name for name, _ in fields})):
            texts = [_texts(rows[name], field) for name, field in fields]
            yield from map(columns.pair, count(first_place), zip(*texts, strict=True))
            first_place += len(rows)


def copy_parquet(file: CorpusFile, codec: str, records: ChosenRecords, out: IO[bytes]) -> None:
    """Write a file again with only the chosen rows, and with its own schema and metadata."""
    with (
        _open_table(file) as table,
        pq.ParquetWriter(out, table.schema_arrow, compression="zstd") as writer,
    ):
        start = 0
        for rows in table.iter_batches():
            writer.write_batch(rows.filter(records.is_chosen[start : start + len(rows)]))
            start += len(rows)


@contextmanager
def _open_table(file: CorpusFile) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file. One that proves to be damaged is refused."""
    with file.on_disk() as path:
        try:
            with pq.ParquetFile(path) as table:
                yield table
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            if isinstance(error, OSError) and error.errno:  # the disk's fault, and not the file's
                raise
            cause = str(error).partition("\n")[0]
            raise DbicsError(f"{file} is damaged, or is not Parquet: {cause}") from error


def _choose_fields(
    file: CorpusFile, schema: pa.Schema, settings: CorpusFileSettings
) -> tuple[Columns, list[tuple[str, pa.Field]]]:
    """Where the pairs are, and for each position its column with the field that holds the text."""
    fields = []
    for column in schema:
        has_languages = column.name == TRANSLATION_COLUMN and pa.types.is_struct(column.type)
        fields += [(column.name, field) for field in (column.type if has_languages else [column])]
    columns = choose_columns(file, [field.name for _, field in fields], settings)
    for side, position in [("source", columns.source), ("target", columns.target)]:
        _, field = fields[position]
        if pa.types.is_nested(field.type):
            raise DbicsError(
                f"{file}: the column {field.name!r} does not hold text; "
                f"choose another with --{side}-column"
            )
    marks = columns.marks.items()
    flat_marks = {at: name for at, name in marks if not pa.types.is_nested(fields[at][1].type)}
    columns = columns._replace(marks=flat_marks)
    return columns, [fields[position] for position in columns.positions]


def _texts(column: pa.Array, field: pa.Field) -> list[str]:
    """The text in each row of a column, or of its field if it has several."""
    if pa.types.is_struct(column.type):
        column = column.flatten()[column.type.get_field_index(field.name)]
    return [text or "" for text in column.cast(pa.large_string()).to_pylist()]
