"""A table's rows in pieces, each of which a worker reads by itself.

A chunk is consecutive rows of one file. A piece is consecutive chunks, so that a table of many
small files has as few pieces as one of a large file.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol, TypeVar

import pyarrow as pa
from upath import UPath

from ....schemas.protocols import Runner
from ...runtime.files.parquet import as_batch, open_parquet, read_spooled
from ...runtime.files.parted_tables import NO_PARTITION, Partition


class Table(Protocol):
    """A user's table, of which only the columns are known until it is cut."""

    name: str  # in messages
    paths: list[UPath]  # the files and folders that hold it, among which no output may lie
    schema: pa.Schema
    partition_columns: list[str]  # those that only its folders' names hold

    def fingerprints(self, role: str, runner: Runner) -> dict[str, str]:
        """Hashes by which a rerun knows that it is the same, as a job's inputs of this role."""

    def cut(
        self, columns: Sequence[str], size: int, runner: Runner, spool: UPath
    ) -> list[TablePiece]:
        """Some columns in pieces of at most `size` rows. Workers may keep copies in `spool`."""


@dataclass(frozen=True, kw_only=True)
class Chunk:
    """Consecutive rows of one file: some of its row groups, or a copy of a part of one."""

    name: str  # of the file, in messages
    first_row: int  # in the file, from 0
    row_count: int
    path: UPath  # of the file or the copy
    row_groups: tuple[int, ...] = ()  # none in a copy
    partition: Partition = NO_PARTITION

    def read(self, schema: pa.Schema) -> pa.Table:
        """Its rows with these columns. One that the file lacks is its partition's, or null."""
        if self.row_groups:
            with open_parquet(self.path) as file:
                stored = file.read_row_groups(self.row_groups, schema.names, use_threads=False)
        else:
            stored = read_spooled(self.path)
        columns = []
        for field in schema:
            if field.name in stored.column_names:
                columns.append(stored[field.name].cast(field.type))
            else:
                value = pa.scalar(self.partition.values.get(field.name)).cast(field.type)
                columns.append(pa.repeat(value, self.row_count))
        return pa.table(columns, schema=schema)


@dataclass(frozen=True)
class TablePiece:
    """Consecutive rows of a table, which may come from several files."""

    table_name: str
    schema: pa.Schema
    first_row: int  # in the table, from 0
    chunks: Sequence[Chunk]

    def __len__(self) -> int:
        """The number of rows."""
        return sum(chunk.row_count for chunk in self.chunks)

    def read(self) -> pa.RecordBatch:
        """Its rows."""
        return as_batch(pa.concat_tables(chunk.read(self.schema) for chunk in self.chunks))

    def place(self, row: int) -> tuple[str, int]:
        """The file that has one of its rows, and the row's number there, from 1."""
        for chunk in self.chunks:
            if row < chunk.row_count:
                break
            row -= chunk.row_count
        return chunk.name, chunk.first_row + row + 1

    def partitions(self) -> Iterator[tuple[Partition, slice]]:
        """Each run of its rows that lie in one partition."""
        start = 0
        for partition, chunks in groupby(self.chunks, key=lambda chunk: chunk.partition):
            end = start + sum(chunk.row_count for chunk in chunks)
            yield partition, slice(start, end)
            start = end


Item = TypeVar("Item")


def runs_up_to(limit: int, items: Sequence[Item], sizes: Sequence[int]) -> list[list[Item]]:
    """The items in runs whose sizes add up to no more than a limit. A larger item stands alone."""
    runs: list[list[Item]] = []
    filled = 0
    for item, size in zip(items, sizes, strict=True):
        if not runs or filled + size > limit:
            runs.append([])
            filled = 0
        runs[-1].append(item)
        filled += size
    return runs


def as_pieces(
    table: Table, columns: Sequence[str], chunks: Sequence[Chunk], size: int
) -> list[TablePiece]:
    """All of a table's chunks, in order, as pieces of at most `size` rows and these columns."""
    schema = pa.schema(map(table.schema.field, columns), table.schema.metadata)
    pieces = []
    first_row = 0
    for run in runs_up_to(size, chunks, [chunk.row_count for chunk in chunks]):
        pieces.append(TablePiece(table.name, schema, first_row, run))
        first_row += len(pieces[-1])
    return pieces
