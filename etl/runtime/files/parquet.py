"""Parquet files with checksums, read and written as single batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from ....schemas.errors import DbicsError
from .outputs import atomic_write

GROUP_PAIRS = 1_000  # a shard's row groups, which are what the trainer shuffles


def shard_name(index: int) -> str:
    return f"part-{index:06d}.parquet"


def as_batch(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)


def write_batch(path: UPath, batch: pa.RecordBatch, group_rows: int | None = None) -> None:
    with atomic_write(path) as file:
        pq.write_table(
            pa.table(batch),
            file,
            row_group_size=group_rows,
            compression="zstd",
            write_statistics=False,
            write_page_checksum=True,
        )


@contextmanager
def open_parquet(path: UPath) -> Iterator[pq.ParquetFile]:
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(file, page_checksum_verification=True)
    except (OSError, pa.ArrowException) as error:
        raise DbicsError(f"{path} is missing or damaged: {error}") from error


def read_batch(path: UPath, columns: Sequence[str] | None = None) -> pa.RecordBatch:
    with open_parquet(path) as file:
        return as_batch(file.read(columns, use_threads=False))
