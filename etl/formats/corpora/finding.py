"""Finds the corpus files that a user's paths name, or hold as folders and zip archives."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from upath import UPath

from ....schemas.errors import DbicsError
from ...runtime.files.paths import resolved
from .catalogue import CORPUS_FORMATS, ZIP, format_of
from .files import CorpusFile, open_archive
from .table_folders import check_archive_unversioned, check_unversioned, is_leftover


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


def _files_at(path: UPath) -> list[CorpusFile]:
    """The corpus files that one of the user's paths is or holds."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file or folder")
    if path.is_dir():
        return list(_files_in_folder(path, ()))
    if not format_of(path.name):
        raise DbicsError(
            f"{path} is not named as a {_format_names()} file; give it its format's suffix, "
            "or give plain text as --source and --target"
        )
    if format_of(path.name) == ZIP:
        return _files_in_archive(path)
    return [CorpusFile(path)]


def _files_in_folder(folder: UPath, way: tuple[str, ...]) -> Iterator[CorpusFile]:
    """The corpus files at any depth of a folder, sorted by path.

    `way` has the names that lead to it from the folder that the user named.
    """
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if _is_passed_over([*way, path.name]):
            continue
        if path.is_dir():
            leads_back = resolved(path) in (resolved(above) for above in path.parents)
            if not leads_back:
                yield from _files_in_folder(path, (*way, path.name))
        elif format_of(path.name) == ZIP:
            yield from _files_in_archive(path)
        elif format_of(path.name):
            yield CorpusFile(path, is_named=False)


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
