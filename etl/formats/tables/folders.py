"""Which files in the folder of a table, or among a glob's, hold its rows, as Spark reads it."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from upath import UPath

from ....schemas.errors import DbicsError
from ...runtime.files.paths import resolved

_PARQUET_OPENING = b"PAR1"
_UNCOMMITTED = "_temporary"  # where Hadoop's tasks write until their job succeeds
# The files by which each kind of versioned table is known. Its log says which rows are current.
_LOGS = {"Delta": "_delta_log/*", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie/*"}
_ICEBERG_DATA = "data"


class TableFile(NamedTuple):
    """One Parquet file of a table."""

    path: UPath
    partition: dict[str, str]  # from its folders, such as `year=2020`, as those spell the values


def find_table_files(named: UPath) -> list[TableFile]:
    """The files of the table at a path or a glob, in order. They may have any suffix, or none."""
    paths: dict[UPath, UPath] = {}  # by their real paths, since a glob may reach one twice
    for match in matches_of(named):
        for path in files_under(match) if match.is_dir() else [match]:
            if path == named or _holds_rows(path, names_below(named, path)):
                paths.setdefault(resolved(path), path)
    if not paths:
        raise DbicsError(f"{named} holds no Parquet file")
    check_unversioned(named, paths.values())
    return [TableFile(path, partition_of(names_below(named, path))) for path in paths.values()]


def is_glob(path: UPath) -> bool:
    """Whether a path is a pattern, such as `table/day=1*`, and not a name that looks like one."""
    return not path.protocol.startswith("http") and glob.has_magic(path.path) and not path.exists()


def matches_of(named: UPath) -> list[UPath]:
    """The files and folders that a glob matches, in order, or else the path itself."""
    matches = [named] if named.exists() else []
    if is_glob(named):
        base = _fixed_part(named)
        matches = sorted(base.glob("/".join(named.parts[len(base.parts) :])), key=str)
    if not matches:
        raise DbicsError(f"{named}: no such file or folder")
    return matches


def files_under(folder: UPath) -> Iterator[UPath]:
    """The files at any depth of a folder, sorted by path. A link back to above is not followed."""
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if not path.is_dir():
            yield path
        elif not path.name.startswith(".") and resolved(path) not in map(resolved, path.parents):
            yield from files_under(path)


def names_below(named: UPath, path: UPath) -> tuple[str, ...]:
    """The names that lead to a path from the user's folder, or from the fixed part of a glob."""
    return tuple(path.parts[len(_fixed_part(named).parts) :])


def partition_of(names: Sequence[str]) -> dict[str, str]:
    """The values that the folders on a file's path give to columns, as those spell them."""
    return dict(folder.split("=", 1) for folder in names[:-1] if _is_partition(folder))


def opens_as_parquet(path: UPath) -> bool:
    """Whether a path is a file that starts as Parquet does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_PARQUET_OPENING)) == _PARQUET_OPENING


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


def _fixed_part(named: UPath) -> UPath:
    """A glob's folders before its first pattern. Any other path is fixed as a whole."""
    if not is_glob(named):
        return named
    fixed_names = list(takewhile(lambda name: not glob.has_magic(name), named.parts))
    return named.parents[len(named.parts) - len(fixed_names) - 1]


def _holds_rows(path: UPath, names: Sequence[str]) -> bool:
    """Whether a file that these names lead to is neither hidden, nor a leftover, nor empty."""
    is_hidden = any(name.startswith(".") for name in names)
    return not is_hidden and not is_leftover(names, is_parquet=True) and path.stat().st_size > 0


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
