"""Opens what a user gives as a table: a Parquet file, a folder, a glob or a DataFrame."""

from ....schemas.protocols import Runner
from ...runtime.files.output_names import names_parquet
from ...runtime.files.paths import PathLike, as_path
from ...runtime.runners.spark import SparkRunner
from .folders import find_table_files, is_glob, opens_as_parquet
from .frame_table import DataFrame, FrameTable, check_not_in_memory
from .parquet_table import ParquetTable
from .pieces import Table

TableLike = PathLike | DataFrame


def as_table(given: TableLike) -> Table | None:
    """The table that a user gave, or None if that is the path of some other file."""
    if isinstance(given, DataFrame):
        return FrameTable(given)
    check_not_in_memory(given)
    path = as_path(given)
    if not (names_parquet(path) or path.is_dir() or is_glob(path) or opens_as_parquet(path)):
        return None
    files = find_table_files(path)
    paths = [file.path for file in files] if is_glob(path) else [path]
    return ParquetTable(str(path), paths, files)


def runner_for(given: object, runner: Runner | None) -> Runner | None:
    """The runner of a job with this input: the user's, or for a DataFrame its own session."""
    if runner is None and isinstance(given, DataFrame):
        return SparkRunner(given.sparkSession)
    return runner
