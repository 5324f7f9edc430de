"""Tables that workers write in parts: one Parquet file, or a folder of them as Spark writes it."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.manifest import digest
from ....schemas.protocols import Runner
from .ledger import COSTLY_SECONDS, TOOK_LONG, file_key, record_output, recorded_seconds
from .output_names import PARQUET_SUFFIX
from .outputs import atomic_write, copy_path, remove
from .overwriting import InTheWayError, check_overwrite, seconds_worked
from .parquet import open_parquet, read_spooled, write_spooled
from .parted_outputs import PARTS, Part, PartedOutput, part_name
from .paths import is_local, resolved
from .work_folders import SUCCESS, files_in
from .workspace import Workspace

log = logging.getLogger(__name__)

# Where a Parquet file has this, Spark reads only the columns that it lists, and in its types.
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"

_SPARK_TYPES = {pa.float64(): "double", pa.int64(): "long", pa.string(): "string"}
_MARK = b"dbics"  # in the footer of each part of a folder


class Partition(NamedTuple):
    """Where some rows lie in the folder of a table."""

    folder: str  # such as `year=2020/month=1`
    values: dict[str, str | None]  # of the columns that only the folder's name holds


NO_PARTITION = Partition("", {})


class JoinedTable(PartedOutput):
    """A Parquet file. A column that only some parts have is a sparse feature: zero in the rest."""

    def write(self, position: int, rows: pa.RecordBatch, partition: Partition) -> Part:
        """Write some rows. `position` is a number that no other part has."""
        name = part_name(position, ".arrow")
        write_spooled(self.folder / name, rows)
        return Part(name, rows.column_names)

    def _join(self, parts: Sequence[Part], file: IO[bytes]) -> None:
        """Write the parts as row groups."""
        columns = _all_columns(parts)
        tables = (_completed(read_spooled(self.folder / part.name), columns) for part in parts)
        first = next(tables)
        with _parquet_writer(file, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)


class TableFolder(PartedOutput):
    """A folder of Parquet parts, in their input's partitions and with `_SUCCESS`, as Spark's is.

    Readers would take a manifest for a part, so each part has a mark in its footer. That of the
    last is a seal: a hash of the job's plan, and of the others' names and sizes.
    """

    def write(self, position: int, rows: pa.RecordBatch, partition: Partition) -> Part:
        """Write some rows. `position` is a number that grows from each part to the next."""
        name = f"{partition.folder}/{part_name(position, PARQUET_SUFFIX)}".lstrip("/")
        stored = pa.table(rows.drop_columns(list(partition.values)))
        _write_marked(self.folder / name, stored)
        return Part(name, stored.column_names)

    def is_up_to_date(self) -> bool:
        """Whether the folder is whole, and sealed by a job with the same plan."""
        sizes = files_in(self.out) if self.out.is_dir() else {}
        is_whole = bool(sizes) and (self.out / SUCCESS).is_file()
        if not is_whole or _mark_of(self.out / max(sizes)) != self._seal(sizes):
            return False
        log.info("%s is up to date", self.out)
        return True

    @contextmanager
    def building(self) -> Iterator[UPath]:
        """Open the workspace for the block, and give its scratch."""
        workspace = Workspace(self.out, self.plan, self._inputs)
        self._check_replaceable()
        with workspace.building():
            self.folder = workspace.scratch / PARTS
            yield workspace.scratch
            workspace.discard()

    def publish(self, parts: Sequence[Part], runner: Runner) -> None:
        """Give all the parts the same columns, seal them, and put them in the output's place."""
        columns = _all_columns(parts)
        incomplete = [self.folder / part.name for part in parts if part.columns != columns]
        runner.each(partial(_rewrite, columns, b""), incomplete)
        sizes = files_in(self.folder)
        seal = self._seal(sizes)
        _rewrite(columns, seal, self.folder / max(sizes))

        self._check_replaceable()  # again, since a person may have been there meanwhile
        out = resolved(self.out)
        if is_local(out):
            (self.folder / SUCCESS).touch()
            if out.exists():
                shutil.copymode(out.path, self.folder.path)
                out.rename(self.folder.with_name("replaced"))
            self.folder.rename(out)
        else:  # where a folder cannot be renamed
            remove(out / SUCCESS)
            remove(out)
            runner.each(partial(_copy_part, self.folder, out), list(sizes))
            (out / SUCCESS).write_bytes(b"")
        record_output(file_key(out, seal.decode()), seconds_worked())

    def _seal(self, sizes: dict[str, int]) -> bytes:
        """The last part's mark, given the size of each part by its name."""
        parts = sizes | {max(sizes): 0}
        return digest({"job": self.plan.fingerprint, "parts": parts}).encode()

    def _check_replaceable(self) -> None:
        """Refuse an output that holds anything but dbics's own parts, or that was costly."""
        out = resolved(self.out)
        if out.is_file():
            raise InTheWayError(f"the output {out} is a file, and a folder is needed")
        marks = {name: _mark_of(out / name) for name in files_in(out)}
        foreign = [name for name, mark in marks.items() if mark is None]
        if foreign:
            raise InTheWayError(
                f"the output {out} holds {foreign[0]}, which dbics did not write: "
                "move that away, or choose a new or empty folder"
            )
        seal = marks[max(marks)] if marks else None
        if seal and (recorded_seconds(file_key(out, seal.decode())) or 0) >= COSTLY_SECONDS:
            check_overwrite(out, TOOK_LONG)


def _all_columns(parts: Sequence[Part]) -> list[str]:
    """The columns that any part has, in the order in which they first come."""
    return list(dict.fromkeys(name for part in parts for name in part.columns))


def _completed(table: pa.Table, columns: list[str]) -> pa.Table:
    """A table with these columns, of which those that it lacked are zeros."""
    for name in set(columns).difference(table.column_names):
        table = table.append_column(name, pa.array(np.zeros(len(table))))
    return table.select(columns)


def _parquet_writer(file: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    """A writer of a user's table. If Spark described its input, it describes the result too."""
    metadata = dict(schema.metadata or {})
    if SPARK_SCHEMA in metadata:
        described = {field["name"]: field for field in json.loads(metadata[SPARK_SCHEMA])["fields"]}
        fields = [described.get(field.name) or _as_spark_field(field) for field in schema]
        metadata[SPARK_SCHEMA] = json.dumps({"type": "struct", "fields": fields})
    return pq.ParquetWriter(
        file, schema.with_metadata(metadata), compression="zstd", write_page_checksum=True
    )


def _as_spark_field(field: pa.Field) -> dict[str, object]:
    """Spark's description of a column that was added to its table: a feature or a partition."""
    return {"name": field.name, "type": _SPARK_TYPES[field.type], "nullable": True, "metadata": {}}


def _write_marked(path: UPath, table: pa.Table, mark: bytes = b"") -> None:
    """Write one part of a folder."""
    with atomic_write(path) as file, _parquet_writer(file, table.schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({_MARK: mark})


def _rewrite(columns: list[str], mark: bytes, path: UPath) -> None:
    """Write a part of a folder again, with all of these columns and with this mark."""
    with open_parquet(path) as file:
        table = file.read(use_threads=False)
    _write_marked(path, _completed(table, columns), mark)


def _mark_of(path: UPath) -> bytes | None:
    """The mark in a file's footer, or None if dbics did not write the file as a part."""
    try:
        with open_parquet(path) as file:
            mark: bytes | None = (file.metadata.metadata or {}).get(_MARK)
    except StoppedError:
        raise
    except DbicsError:
        return None
    return mark


def _copy_part(folder: UPath, out: UPath, name: str) -> None:
    """On a worker, copy a part to the output."""
    copy_path(folder / name, out / name)
