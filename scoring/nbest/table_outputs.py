"""Where the table that a job makes of a list goes: into one Parquet file, or into a folder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.tables.cells import TableRows
from ...etl.runtime.files.output_names import PARQUET_SUFFIX, check_output_name, names_parquet
from ...etl.runtime.files.parted_outputs import Part
from ...etl.runtime.files.parted_tables import JoinedTable, TableFolder
from ...etl.runtime.files.paths import COMPRESSION_OF_SUFFIX
from ...etl.runtime.files.streams import is_stream
from ...etl.runtime.runners.spark import SparkRunner
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner

TableOutput = JoinedTable | TableFolder


def table_output(
    out: UPath, plan: Manifest, inputs: Sequence[UPath], runner: Runner | None
) -> TableOutput:
    """A folder of parts, unless the name ends in `.parquet` and the job does not run on Spark."""
    check_output_name(out, PARQUET_SUFFIX)
    if is_stream(out) or out.suffix.lower() in COMPRESSION_OF_SUFFIX:
        raise DbicsError(f"the output {out} would be a table: name a folder, or a .parquet file")
    is_file = names_parquet(out) and not out.is_dir() and not isinstance(runner, SparkRunner)
    # The parts of the two differ, so neither may take up the other's stopped work.
    plan = replace(plan, settings=plan.settings | {"output": "file" if is_file else "folder"})
    return JoinedTable(out, plan, inputs) if is_file else TableFolder(out, plan, inputs)


def write_rows(output: TableOutput, rows: TableRows, batch: pa.RecordBatch) -> list[Part]:
    """Write a batch with a row for each of some rows of a table, in those rows' partitions."""
    parts = []
    for partition, run in rows.piece.partitions():
        start, end = np.searchsorted(rows.indices, [run.start, run.stop]).tolist()
        if start < end:
            position = rows.piece.first_row + run.start
            parts.append(output.write(position, batch.slice(start, end - start), partition))
    return parts
