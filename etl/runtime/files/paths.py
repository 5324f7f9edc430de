"""Local and remote paths, and what may be read from or written to them."""

import hashlib
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import IO, Any, cast

from isal import isal_zlib
from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError

PathLike = str | os.PathLike[str] | UPath


def as_path(path: PathLike) -> UPath:
    """A local path, or a URL of any file system that fsspec knows."""
    try:
        location = UPath(path)
        location.fs  # noqa: B018 - fails now if the file system's package is missing
    except (ImportError, ValueError) as error:
        raise DbicsError(f"{path}: {error}") from error
    return location


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[UPath]:
    """One path or several, as a list."""
    several = [paths] if isinstance(paths, str | os.PathLike | UPath) else paths
    return [as_path(path) for path in several]


def given_paths(**paths: PathLike | None) -> dict[str, UPath]:
    """The paths that are not None, by name."""
    return {name: as_path(path) for name, path in paths.items() if path is not None}


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


def resolved(path: UPath) -> UPath:
    """The path as any process on this machine would name it, past any symbolic link."""
    return path.resolve() if is_local(path) else path


@contextmanager
def open_input(path: UPath) -> Iterator[IO[bytes]]:
    """The bytes of a plain or compressed file."""
    try:
        raw: Any = path.open("rb")  # a remote file needs the buffer, for `readline` with a limit
        with raw, xopen(cast(IO[bytes], BufferedReader(raw)), "rb", threads=0) as file:
            yield file
    except FileNotFoundError as error:
        raise DbicsError(f"{path}: no such file") from error
    except (OSError, EOFError, zlib.error, isal_zlib.error) as error:  # type: ignore[misc]
        raise DbicsError(f"{path} cannot be read: {error}") from error


def fingerprint(path: UPath) -> str:
    """A hash of a file's bytes. A pipe can be read only once, so it never matches another."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file")
    if not path.is_file():
        return uuid.uuid4().hex
    file: Any
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_not_an_input(out: UPath, inputs: Iterable[UPath | None]) -> None:
    """Refuse an output that is an input, contains one, or lies in an input folder."""
    target = resolved(out)
    for path in filter(None, inputs):
        source = resolved(path)
        if source == target or target in source.parents:
            raise DbicsError(f"the output {out} is or contains the input {path}")
        if source in target.parents:
            raise DbicsError(f"the output {out} lies inside the input {path}")
