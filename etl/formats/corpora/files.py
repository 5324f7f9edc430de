"""The files of a corpus: which formats there are, and where in folders and archives they lie."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile

from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError
from ...runtime.files.paths import DAMAGED_STREAM_ERRORS, is_local, open_input, resolved

FORMAT_OF_SUFFIX = {
    ".tmx": "TMX",
    ".xlf": "XLIFF",
    ".xliff": "XLIFF",
    ".sdlxliff": "XLIFF",
    ".mqxliff": "XLIFF",
    ".mxliff": "XLIFF",
    ".po": "PO",
    ".tsv": "TSV",
    ".csv": "CSV",
    ".jsonl": "JSONL",
    ".ndjson": "JSONL",
    ".parquet": "Parquet",
    ".zip": "zip",
}
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_FORMATS = "TMX, XLIFF, PO, TSV, CSV, JSONL or Parquet"  # as messages list them


@dataclass(frozen=True)
class CorpusFile:
    """One file of a corpus, which may be a member of a zip archive."""

    path: UPath
    member: str = ""  # its name in the archive at `path`, if it is in one
    is_named: bool = True  # whether the user named it, or only its folder or archive

    def __str__(self) -> str:
        """The file's name in messages."""
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def format(self) -> str:
        """The format that the file's name gives, or "" if it is not that of a corpus."""
        return format_of(self.member or self.path.name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file to read its bytes, decompressed."""
        if not self.member:
            with open_input(self.path) as stream:
                yield stream
            return
        with (
            _open_archive(self.path) as archive,
            archive.open(self.member) as packed,
            xopen(packed, "rb", threads=0) as stream,
        ):
            yield stream

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A local path that holds the file's bytes, decompressed: its own, or a temporary one."""
        is_compressed = self.path.suffix.lower() in COMPRESSION_SUFFIXES
        if is_local(self.path) and not self.member and not is_compressed:
            yield Path(self.path.path)
            return
        with NamedTemporaryFile() as copy:
            with self.open() as stream:
                shutil.copyfileobj(stream, copy)
            copy.flush()
            yield Path(copy.name)


def format_of(name: str) -> str:
    """The corpus format of a file with this name, such as "TMX" for `a.tmx.gz`, or else ""."""
    return FORMAT_OF_SUFFIX.get(format_suffix(name), "")


def format_suffix(name: str) -> str:
    """A name's suffix in small letters, before any of compression: ".tmx" for `a.TMX.gz`."""
    path = PurePosixPath(name.lower())
    if path.suffix in COMPRESSION_SUFFIXES:
        path = PurePosixPath(path.stem)
    return path.suffix


def find_corpus_files(paths: Sequence[UPath]) -> list[CorpusFile]:
    """The corpus files that some paths are or hold, in order. A file reached twice counts once."""
    if not paths:
        raise DbicsError(f"no corpus was given; name a {_FORMATS} file, or a folder of them")
    files: dict[tuple[UPath, str], CorpusFile] = {}
    for path in paths:
        found = _files_at(path)
        if not found:
            raise DbicsError(f"{path} holds no {_FORMATS} file")
        for file in found:
            files.setdefault((resolved(file.path), file.member), file)
    return list(files.values())


def _files_at(path: UPath) -> list[CorpusFile]:
    """The corpus files that one of the user's paths is or holds."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file or folder")
    if path.is_dir():
        return list(_files_in_folder(path))
    if not format_of(path.name):
        raise DbicsError(
            f"{path} is not named as a {_FORMATS} file; give it its format's suffix, "
            "or give plain text as --source and --target"
        )
    if format_of(path.name) == "zip":
        return _files_in_archive(path)
    return [CorpusFile(path)]


def _files_in_folder(folder: UPath) -> Iterator[CorpusFile]:
    """The corpus files at any depth of a folder, sorted by path."""
    for path in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if _is_hidden(path.name):
            continue
        if path.is_dir():
            leads_back = resolved(path) in (resolved(above) for above in path.parents)
            if not leads_back:
                yield from _files_in_folder(path)
        elif format_of(path.name) == "zip":
            yield from _files_in_archive(path)
        elif format_of(path.name):
            yield CorpusFile(path, is_named=False)


def _files_in_archive(path: UPath) -> list[CorpusFile]:
    """The corpus files in a zip archive, sorted by name. An archive within it is passed over."""
    with _open_archive(path) as archive:
        names = sorted(member.filename for member in archive.infolist() if not member.is_dir())
    files = []
    for name in names:
        is_hidden = any(_is_hidden(part) for part in PurePosixPath(name).parts)
        if not is_hidden and format_of(name) not in ("", "zip"):
            files.append(CorpusFile(path, name, is_named=False))
    return files


def _is_hidden(name: str) -> bool:
    """Whether a name is one that systems and editors keep for themselves, as `._a.tmx` is."""
    return name.startswith((".", "~$", "__MACOSX"))


@contextmanager
def _open_archive(path: UPath) -> Iterator[ZipFile]:
    """Open a zip archive. One that proves to be damaged or encrypted is refused."""
    try:
        with path.open("rb") as stream, ZipFile(stream) as archive:
            yield archive
    except (BadZipFile, RuntimeError, *DAMAGED_STREAM_ERRORS) as error:
        raise DbicsError(f"{path} cannot be read: {error}") from error
