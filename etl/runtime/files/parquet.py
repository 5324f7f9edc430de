"""Parquet files with checksums, read and written as single batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from .outputs import atomic_write
from .paths import read_failure

ROW_GROUP_PAIRS = 1_000  # sentence pairs in a shard's row group, which is what the trainer shuffles

_QUICK = {"compression": "zstd"}
# For text this takes three times as long to write, and a quarter less room.
_SMALL = _QUICK | {"compression_level": 9, "use_dictionary": False, "data_page_size": 1 << 24}


def shard_name(index: int) -> str:
    """The file name of the shard with this index. Such names sort in the shards' order."""
    return f"part-{index:06d}.parquet"


def as_batch(table: pa.Table) -> pa.RecordBatch:
    """A table as one batch, in which each column is contiguous."""
    return pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)


def write_batch(
    path: UPath, batch: pa.RecordBatch, group_rows: int | None = None, *, small: bool = False
) -> None:
    """Write a batch as a compressed Parquet file, in row groups of `group_rows` if given.

    `small` is for a file that users will ship.
    """
    with atomic_write(path) as file:
        pq.write_table(
            pa.table(batch),
            file,
            row_group_size=group_rows,
            write_statistics=False,
            write_page_checksum=True,
            **(_SMALL if small else _QUICK),
        )


@contextmanager
def open_parquet(path: UPath) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file. A missing file, or a damaged page read in the block, is refused.

    Spark's INT96 times are read in microseconds, since nanoseconds end in the year 2262.
    """
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(
                file, page_checksum_verification=True, coerce_int96_timestamp_unit="us"
            )
    except (OSError, pa.ArrowException) as error:
        raise read_failure(f"{path} is missing or damaged", error) from error


def read_batch(path: UPath, columns: Sequence[str] | None = None) -> pa.RecordBatch:
    """Read a Parquet file as one batch: the given columns, or all of them."""
    with open_parquet(path) as file:
        return as_batch(file.read(columns, use_threads=False))


def write_spooled(path: UPath, batch: pa.RecordBatch) -> None:
    """Write rows that only wait for another worker, in Arrow's own format, which is far quicker."""
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with atomic_write(path) as file, pa.ipc.new_file(file, batch.schema, options=options) as writer:
        writer.write_batch(batch)


def read_spooled(path: UPath) -> pa.Table:
    """Read the rows that `write_spooled` wrote."""
    with path.open("rb") as file:
        return pa.ipc.open_file(file).read_all()


def is_whole_parquet(path: UPath) -> bool:
    """Whether a Parquet file is there, and every page of it reads as it was written."""
    if not path.is_file():
        return False
    try:
        read_batch(path)
    except StoppedError:
        raise
    except DbicsError:
        return False
    return True
