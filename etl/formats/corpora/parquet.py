"""Reads pairs from Parquet: from flat columns, or from Hugging Face's `translation` column."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError, InputError
from ..standing import STANDING_FIELDS, lowest_standing, standing_of_field
from .columns import TRANSLATION_COLUMN, Columns, choose_columns
from .copying import ChosenRecords
from .files import CorpusFile
from .found_pair import FoundPair
from .omissions import Omissions

_BATCH_ROWS = 10_000


class PairFields(NamedTuple):
    """Where a table has its pairs."""

    columns: Columns
    fields: list[tuple[str, pa.Field]]  # for each of the positions: its column, and its own field

    @classmethod
    def choose(
        cls, file: CorpusFile, schema: pa.Schema, settings: CorpusFileSettings
    ) -> PairFields:
        """Find the pairs among these columns, and among the fields of a `translation` column."""
        fields = []
        for column in schema:
            has_languages = column.name == TRANSLATION_COLUMN and pa.types.is_struct(column.type)
            fields += [(column.name, each) for each in (column.type if has_languages else [column])]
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
        return cls(columns, [fields[position] for position in columns.positions])

    @property
    def column_names(self) -> list[str]:
        """The columns that must be read."""
        return list(dict.fromkeys(name for name, _ in self.fields))

    def pairs(
        self,
        rows: pa.RecordBatch,
        rows_before: int,
        error: Callable[[int, str, str], InputError],
        omissions: Omissions,
    ) -> Iterator[FoundPair]:
        """The pairs in some rows. `error` makes that of one of them, from a reason and a detail."""
        cells = zip(*(_cells(rows[name], field) for name, field in self.fields), strict=True)
        for row, row_cells in enumerate(cells):
            place = rows_before + row + 1
            try:
                texts = [cell.decode() for cell in row_cells]
            except UnicodeDecodeError as fault:
                detail = f"byte {fault.start + 1} of a cell is 0x{fault.object[fault.start]:02x}"
                omissions.reject(error(row, "invalid UTF-8", detail), place)
            else:
                yield self.columns.pair(place, texts)


def read_parquet(
    file: CorpusFile, settings: CorpusFileSettings, omissions: Omissions
) -> Iterator[FoundPair]:
    """The pairs of a Parquet file. Every value is read as text, and null is empty.

    A partition such as `status=rejected` marks its pairs as a column would.
    """
    marks = [(key.lower(), unquote(value)) for key, value in file.partition]
    standings = [standing_of_field(key, value) for key, value in marks if key in STANDING_FIELDS]
    rows_before = 0

    def error(row: int, reason: str, detail: str) -> InputError:
        """The error for a row of the batch that is being read."""
        return InputError(str(file), rows_before + row + 1, reason, detail)

    with _open_table(file) as table:
        fields = PairFields.choose(file, table.schema_arrow, settings)
        for rows in table.iter_batches(_BATCH_ROWS, columns=fields.column_names):
            for pair in fields.pairs(rows, rows_before, error, omissions):
                standing = lowest_standing([pair.standing, *standings])
                yield pair._replace(standing=standing)
            rows_before += len(rows)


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


def _cells(column: pa.Array, field: pa.Field) -> list[bytes]:
    """The unchecked text in each row of a column, or of its field if it has several."""
    if pa.types.is_struct(column.type):
        column = column.flatten()[column.type.get_field_index(field.name)]
    texts = column.cast(pa.large_string(), safe=False).fill_null("")
    cells: list[bytes] = texts.view(pa.large_binary()).to_pylist()
    return cells
