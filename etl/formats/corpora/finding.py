"""Finds the corpus files that a user's paths name, or hold as folders, globs and archives."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from upath import UPath

from ....schemas.errors import DbicsError
from ...runtime.files.output_names import PARQUET_SUFFIX
from ...runtime.files.paths import resolved
from ..tables.folders import (
    check_archive_unversioned,
    check_unversioned,
    files_under,
    is_glob,
    is_leftover,
    matches_of,
    names_below,
    opens_as_parquet,
    partition_of,
)
from .catalogue import CORPUS_FORMATS, ZIP, format_of
from .files import CorpusFile, open_archive


def find_corpus_files(paths: Sequence[UPath]) -> list[CorpusFile]:
    """The corpus files that some paths are or hold, in order. A file reached twice counts once."""
    if not paths:
        raise DbicsError(f"no corpus was given; name a {_format_names()} file, or a folder of them")
    files: dict[tuple[UPath, str], CorpusFile] = {}
    for path in paths:
        found = _files_at(path)
        if not found:
            raise DbicsError(f"{path} holds no {_format_names()} file")
        tables = [file.path for file in found if _is_parquet(file.name) and not file.member]
        check_unversioned(path, tables)
        for file in found:
            files.setdefault((resolved(file.path), file.member), file)
    return list(files.values())


def _files_at(named: UPath) -> list[CorpusFile]:
    """The corpus files that one of the user's paths is, holds or matches, sorted by path."""
    files = []
    for match in matches_of(named):
        if match.is_dir() or is_glob(named):
            for path in files_under(match) if match.is_dir() else [match]:
                files += _found_files(path, names_below(named, path))
        else:
            files += _named_files(match)
    return files


def _named_files(path: UPath) -> list[CorpusFile]:
    """The corpus files that a file which the user named is or holds."""
    if not format_of(path.name) and opens_as_parquet(path):
        return [CorpusFile(path, read_as=PARQUET_SUFFIX)]
    if not format_of(path.name):
        raise DbicsError(
            f"{path} is not named as a {_format_names()} file; give it its format's suffix, "
            "or give plain text as --source and --target"
        )
    return _files_in_archive(path) if format_of(path.name) == ZIP else [CorpusFile(path)]


def _found_files(path: UPath, names: Sequence[str]) -> list[CorpusFile]:
    """The corpus files that a file is or holds, to which these names lead from a user's folder.

    Hive's parts have no suffix, and a failed task may leave an empty one.
    """
    read_as = PARQUET_SUFFIX if not path.suffix and opens_as_parquet(path) else ""
    name = path.name + read_as
    if not format_of(name) or _is_passed_over([*names[:-1], name]):
        return []
    if format_of(name) == ZIP:
        return _files_in_archive(path)
    if _is_parquet(name) and not path.stat().st_size:
        return []
    partition = tuple(partition_of(names).items())
    return [CorpusFile(path, is_named=False, read_as=read_as, partition=partition)]


def _files_in_archive(path: UPath) -> list[CorpusFile]:
    """The corpus files in a zip archive, sorted by name. An archive within it is passed over."""
    with open_archive(path) as archive:
        names = sorted(member.filename for member in archive.infolist() if not member.is_dir())
    if any(map(_is_parquet, names)):
        check_archive_unversioned(path, names)
    files = []
    for name in names:
        if not _is_passed_over(PurePosixPath(name).parts) and format_of(name) not in ("", ZIP):
            files.append(CorpusFile(path, name, is_named=False))
    return files


def _is_passed_over(names: Sequence[str]) -> bool:
    """Whether a path within a folder or an archive is no part of its corpus, by its names."""
    return any(map(_is_hidden, names)) or is_leftover(names, _is_parquet(names[-1]))


def _is_parquet(name: str) -> bool:
    """Whether a file of this name is in Parquet."""
    return format_of(name) == "Parquet"


def _is_hidden(name: str) -> bool:
    """Whether a name is one that systems and editors keep for themselves, as `._a.tmx` is."""
    return name.startswith((".", "~$", "__MACOSX"))


def _format_names() -> str:
    """The corpus formats, as messages list them."""
    *others, last = CORPUS_FORMATS
    return f"{', '.join(others)} or {last}"
