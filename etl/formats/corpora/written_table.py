"""A corpus that is one table, so that the workers of a runner can read it for themselves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
from upath import UPath

from ....schemas.arrow import NUMBERED_TEXT_PAIRS
from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.protocols import Runner
from ...runtime.files.output_names import PARQUET_SUFFIX
from ...runtime.files.paths import PathLike, as_paths
from ..standing import STANDING_FIELDS
from ..tables.cells import TableRows
from ..tables.folders import TableFile, is_glob
from ..tables.frame_table import DataFrame, FrameTable, check_not_in_memory
from ..tables.parquet_table import ParquetTable
from ..tables.pieces import Table, TablePiece
from ..tables.tokenised_corpus import is_annotated
from .admission import Admission
from .files import CorpusFile
from .finding import find_corpus_files
from .omissions import Omissions
from .parquet import PairFields
from .reader import with_omissions


def as_corpus_table(corpus: PathLike | Iterable[PathLike] | DataFrame) -> Table | None:
    """The table that a CORPUS is, or None if that has other files, or unlike ones of plain text."""
    if isinstance(corpus, DataFrame):
        return FrameTable(corpus)
    check_not_in_memory(corpus)
    paths = as_paths(corpus)
    if not paths:
        return None
    files = find_corpus_files(paths)
    if not all(file.name.lower().endswith(PARQUET_SUFFIX) and not file.member for file in files):
        return None
    table_files = [TableFile(file.path, dict(file.partition)) for file in files]
    inputs = [file.path for file in files] if any(map(is_glob, paths)) else paths
    table = ParquetTable(", ".join(map(str, paths)), inputs, table_files)
    return table if table.is_uniform or is_annotated(table.schema) else None


@dataclass(frozen=True)
class WrittenRows:
    """A piece of a table of pairs as they are written."""

    piece: TablePiece
    file: CorpusFile  # which stands for the whole table
    fields: PairFields
    settings: CorpusFileSettings

    def read(self) -> tuple[pa.RecordBatch, Counter[str]]:
        """The pairs that `Admission` admits, as NUMBERED_TEXT_PAIRS, and the others by reason.

        A pair's number is that of its row in the table.
        """
        rows = TableRows.read(self.piece)
        omissions = Omissions(self.settings.skip_bad)
        pairs = self.fields.pairs(rows.batch, self.piece.first_row, rows.error, omissions)
        rule = Admission([], self.settings).reason_against
        entries = [entry for _, entry in with_omissions(self.file, pairs, omissions, rule)]
        admitted = [entry for entry in entries if not entry.omission]
        columns = [
            [entry.place - 1 for entry in admitted],
            [entry.source for entry in admitted],
            [entry.target for entry in admitted],
        ]
        return pa.record_batch(columns, schema=NUMBERED_TEXT_PAIRS), omissions.counts


class WrittenTable:
    """A table of pairs as they are written. Its columns are chosen as a corpus file's are."""

    def __init__(self, table: Table, settings: CorpusFileSettings) -> None:
        self.table = table
        self.name = table.name
        self._settings = settings
        self._file = CorpusFile(UPath(table.name), read_as=PARQUET_SUFFIX)
        hidden = [name for name in table.partition_columns if name.lower() not in STANDING_FIELDS]
        schema = pa.schema(field for field in table.schema if field.name not in hidden)
        self._fields = PairFields.choose(self._file, schema, settings)

    def cut(self, size: int, runner: Runner, spool: UPath) -> Sequence[WrittenRows]:
        """The corpus in pieces of at most `size` rows."""
        pieces = self.table.cut(self._fields.column_names, size, runner, spool)
        return [WrittenRows(piece, self._file, self._fields, self._settings) for piece in pieces]
