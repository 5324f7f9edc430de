"""A table that is stored as Parquet files, which may lie in partitions such as `year=2020/`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import digest
from ....schemas.protocols import Runner
from ...runtime.files.parquet import open_parquet, write_spooled
from ...runtime.files.parted_tables import Partition
from ...runtime.files.paths import fingerprints, resolved
from ...runtime.threads import ordered_map
from .folders import TableFile
from .pieces import Chunk, TablePiece, as_pieces, runs_up_to

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_MAX_INTEGER_DIGITS = 18  # so that a partition's number fits 64 bits


class _Footer(NamedTuple):
    """What a Parquet file says of itself."""

    schema: pa.Schema
    group_rows: list[int]  # the number of rows in each row group


class ParquetTable:
    """The `Table` of some Parquet files. Only their footers are read here.

    It has every column that any file has, in a type that holds them all, and then those that
    only the partitions' names give.
    """

    def __init__(self, name: str, paths: Sequence[UPath], files: Sequence[TableFile]) -> None:
        self.name = name
        self.paths = list(paths)
        footers = list(ordered_map(_read_footer, [file.path for file in files]))
        self._filled = [
            (file, footer)
            for file, footer in zip(files, footers, strict=True)
            if any(footer.group_rows)
        ]

        self._schemas = [footer.schema for _, footer in self._filled] or [footers[0].schema]
        self.schema = _merged(name, self._schemas)
        self._keys = list(dict.fromkeys(key for file in files for key in file.partition))
        self.partition_columns = [key for key in self._keys if key not in self.schema.names]
        for key in self.partition_columns:
            values = [_partition_value(file, key) for file in files]
            self.schema = self.schema.append(pa.field(key, _partition_type(values)))

    @property
    def is_uniform(self) -> bool:
        """Whether all its files that have rows have the same columns, in whatever types."""
        return all(schema.names == self._schemas[0].names for schema in self._schemas)

    def fingerprints(self, role: str, runner: Runner) -> dict[str, str]:
        """A hash of each file that has rows, which the workers read, and one of any partitions."""
        files = [file for file, _ in self._filled]
        paths = {f"{role} {number}": file.path for number, file in enumerate(files, 1)}
        hashes = fingerprints(paths, runner)
        if self.partition_columns:
            hashes["partitions"] = digest({"partitions": [file.partition for file in files]})
        return hashes

    def cut(
        self, columns: Sequence[str], size: int, runner: Runner, spool: UPath
    ) -> list[TablePiece]:
        """Some columns in pieces of at most `size` rows.

        A row group can only be read from its start, so a worker copies a larger one into `spool`
        in parts.
        """
        stored = []
        for file, footer in self._filled:
            stored += _stored_chunks(file, footer.group_rows, self._partition(file), size)
        large = {index: chunk for index, chunk in enumerate(stored) if chunk.row_count > size}
        split = partial(_split_row_group, columns, size, resolved(spool))
        copies = dict(zip(large, runner.each(split, list(large.items())), strict=True))
        chunks = [part for index, chunk in enumerate(stored) for part in copies.get(index, [chunk])]
        return as_pieces(self, columns, chunks, size)

    def _partition(self, file: TableFile) -> Partition:
        """Where a file lies among the table's partitions."""
        folders = [f"{key}={file.partition.get(key, _NULL_PARTITION)}" for key in self._keys]
        values = {key: _partition_value(file, key) for key in self.partition_columns}
        return Partition("/".join(folders), values)


def _read_footer(path: UPath) -> _Footer:
    """The footer of a file."""
    with open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return _Footer(file.schema_arrow, [group.num_rows for group in groups])


def _merged(name: str, schemas: Sequence[pa.Schema]) -> pa.Schema:
    """The schema that holds the rows of files with all of these."""
    try:
        if all(schema == schemas[0] for schema in schemas):
            return pa.unify_schemas(schemas[:1])  # which refuses two columns of one name
        plain_schemas = [pa.schema(map(_plain_field, schema)) for schema in schemas]
        return pa.unify_schemas(plain_schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise DbicsError(f"the columns of {name} do not make one table: {error}") from error


def _plain_field(field: pa.Field) -> pa.Field:
    """A column as one that Arrow merges with others: it may be null, and is not encoded."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    return pa.field(field.name, pa.large_string() if pa.types.is_string_view(kind) else kind)


def _partition_value(file: TableFile, key: str) -> str | None:
    """The value that a file's folders give to a column."""
    value = file.partition.get(key, _NULL_PARTITION)
    return None if value == _NULL_PARTITION else unquote(value)


def _partition_type(values: Sequence[str | None]) -> pa.DataType:
    """The type of a partitioning column: integers, if that loses nothing of any value."""
    for value in filter(None, values):
        is_number = value.removeprefix("-").isdecimal() and len(value) <= _MAX_INTEGER_DIGITS
        if not is_number or str(int(value)) != value:
            return pa.string()
    return pa.string() if "" in values else pa.int64()


def _stored_chunks(
    file: TableFile, group_rows: list[int], partition: Partition, size: int
) -> list[Chunk]:
    """A file's row groups, as many together as have at most `size` rows."""
    filled = [group for group, rows in enumerate(group_rows) if rows]
    chunks = []
    first_row = 0
    for groups in runs_up_to(size, filled, [group_rows[group] for group in filled]):
        chunk = Chunk(
            name=str(file.path),
            first_row=first_row,
            row_count=sum(group_rows[group] for group in groups),
            path=resolved(file.path),
            row_groups=tuple(groups),
            partition=partition,
        )
        chunks.append(chunk)
        first_row += chunk.row_count
    return chunks


def _split_row_group(
    columns: Sequence[str], size: int, spool: UPath, numbered: tuple[int, Chunk]
) -> list[Chunk]:
    """On a worker, copy a large chunk into the spool in equal parts of at most `size` rows."""
    number, chunk = numbered
    part_rows = ceil(chunk.row_count / ceil(chunk.row_count / size))
    parts = []
    first_row = chunk.first_row
    with open_parquet(chunk.path) as file:
        for rows in file.iter_batches(part_rows, chunk.row_groups, columns, use_threads=False):
            path = spool / f"{number}-{first_row}.arrow"
            write_spooled(path, rows)
            parts.append(
                replace(chunk, first_row=first_row, row_count=len(rows), path=path, row_groups=())
            )
            first_row += len(rows)
    return parts
