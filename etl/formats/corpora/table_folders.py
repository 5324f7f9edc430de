"""Which files in the folder of a table hold its rows, as Spark and pyarrow read it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from upath import UPath

from ....schemas.errors import DbicsError

_UNCOMMITTED = "_temporary"  # where Hadoop's tasks write until their job succeeds
# The files by which each kind of versioned table is known. Its log says which rows are current.
_LOGS = {"Delta": "_delta_log/*", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie/*"}
_ICEBERG_DATA = "data"


def is_leftover(names: Sequence[str], is_parquet: bool) -> bool:
    """Whether a file holds no rows of its table, by the names on its path from the table's folder.

    Spark passes over every name that starts with `_`, but for a partition's. That holds only for
    Parquet here, since catalogues do lie in folders such as `_locales`.
    """
    if is_parquet:
        return any(name.startswith("_") and not _is_partition(name) for name in names)
    return _UNCOMMITTED in names


def check_unversioned(named: UPath, parquet_files: Iterable[UPath]) -> None:
    """Refuse the Parquet files at a path that the user named, if a versioned table has them."""
    folders = {folder for file in parquet_files for folder in _possible_tables(named, file)}
    for folder in sorted(folders, key=str):
        for kind, log_files in _LOGS.items():
            if any(folder.glob(log_files)):
                raise _refusal(str(folder), kind)


def check_archive_unversioned(archive: UPath, members: Sequence[str]) -> None:
    """Refuse a zip archive that holds a versioned table."""
    for kind, log_files in _LOGS.items():
        if any(PurePosixPath(member).match(log_files) for member in members):
            raise _refusal(str(archive), kind)


def _possible_tables(named: UPath, file: UPath) -> Iterator[UPath]:
    """The folders above a file that could be its table's. The user may have named a part of one."""
    for folder in file.parents:
        if not _is_partition(folder.name):
            yield folder
            is_below_named = len(folder.parts) > len(named.parts)
            if not is_below_named and folder.name != _ICEBERG_DATA:
                return


def _is_partition(name: str) -> bool:
    """Whether a folder's name is that of a partition, such as `year=2020`."""
    return "=" in name


def _refusal(place: str, kind: str) -> DbicsError:
    """The error for a versioned table."""
    return DbicsError(
        f"{place} holds a table in {kind} format, whose files still have the rows that were "
        "deleted or changed; write its current rows to plain Parquet, and give that"
    )
