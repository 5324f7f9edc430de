"""A Spark DataFrame as a table. Its rows never come to the driver."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol, runtime_checkable

import pyarrow as pa
from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.protocols import Runner
from ...runtime.files.parquet import write_spooled
from ...runtime.files.parted_tables import SPARK_SCHEMA
from ...runtime.files.paths import read_once_fingerprint, resolved
from ...runtime.runners.spark import MAX_ERROR_CHARACTERS
from .pieces import Chunk, TablePiece, as_pieces

_COPIES = pa.schema([("name", pa.string()), ("row_count", pa.int64())])
_COPIES_IN_SQL = "name string, row_count long"


@runtime_checkable
class DataFrame(Protocol):
    """A DataFrame of Spark's, as it is told from a path without loading pyspark."""

    @property
    def sparkSession(self) -> Any:
        """The session that it belongs to."""


def check_not_in_memory(given: object) -> None:
    """Refuse a table of pandas, polars or pyarrow, which stands where a path should."""
    if hasattr(type(given), "__arrow_c_stream__"):
        raise DbicsError("only Spark's DataFrames are read: write this table as Parquet first")


class FrameTable:
    """The `Table` of a DataFrame. Its rows are in the order of its partitions."""

    def __init__(self, frame: Any) -> None:
        self.name = "the DataFrame"
        self.paths: list[UPath] = []
        columns = frame.limit(0).toArrow().schema
        self.schema = columns.with_metadata({SPARK_SCHEMA: frame.schema.json()})
        self.partition_columns: list[str] = []
        self._frame = frame

    def fingerprints(self, role: str, runner: Runner) -> dict[str, str]:
        """One that matches no other, since a DataFrame may give other rows each time."""
        return {role: read_once_fingerprint()}

    def cut(
        self, columns: Sequence[str], size: int, runner: Runner, spool: UPath
    ) -> list[TablePiece]:
        """Some columns in pieces of at most `size` rows, which the executors copy into `spool`.

        The DataFrame is computed once.
        """
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        spool = resolved(spool)
        unwanted = [name for name in self.schema.names if name not in columns]
        copy = partial(_copy_partition, size, spool)
        try:
            copies = self._frame.drop(*unwanted).mapInArrow(copy, _COPIES_IN_SQL).collect()
        except (PySparkException, Py4JJavaError) as error:
            message = str(error)[:MAX_ERROR_CHARACTERS]
            raise StoppedError(f"{self.name} could not be computed: {message}") from error
        spool.fs.invalidate_cache()

        chunks = []
        first_row = 0
        for name, rows in copies:
            chunk = Chunk(name=self.name, first_row=first_row, row_count=rows, path=spool / name)
            chunks.append(chunk)
            first_row += rows
        return as_pieces(self, columns, chunks, size)


def _copy_partition(
    size: int, spool: UPath, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """On an executor, copy a partition into the spool in chunks, and give a row for each."""
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task is not None
    for number, batch in enumerate(batches):
        for start in range(0, len(batch), size):
            rows = batch.slice(start, size)
            name = f"{task.taskAttemptId()}-{number}-{start}.arrow"
            write_spooled(spool / name, rows)
            yield pa.record_batch([[name], [len(rows)]], _COPIES)
