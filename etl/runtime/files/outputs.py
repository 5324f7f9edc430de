"""Files that are written beside their place and renamed when whole."""

import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError
from .paths import is_local, resolved


def is_stream(path: UPath) -> bool:
    """Whether an output is `-`, a pipe or a device, none of which can be replaced."""
    return str(path) == "-" or (is_local(path) and path.exists() and not path.is_file())


@contextmanager
def atomic_write(path: UPath) -> Iterator[IO[bytes]]:
    """A file that replaces `path` only if the block ends without an error."""
    if path.is_dir():
        raise DbicsError(f"the output {path} is a folder")
    try:
        with _renamed(path) if is_local(path) else _uploaded(path) as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


@contextmanager
def text_output(path: UPath) -> Iterator[IO[bytes]]:
    """Like `atomic_write`, and compressed if the name ends in .gz. `-` is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer
    elif path.suffix == ".gz":
        with atomic_write(path) as raw, xopen(raw, "wb", format="gz", threads=0) as file:
            yield file
    else:
        with atomic_write(path) as file:
            yield file


def remove(path: UPath) -> None:
    """Delete a file or a folder, if it is there."""
    with suppress(FileNotFoundError):
        path.fs.invalidate_cache()
        path.fs.rm(path.path if is_local(path) else str(path), recursive=True)


@contextmanager
def _renamed(path: UPath) -> Iterator[IO[bytes]]:
    if is_stream(path):
        with path.open("wb") as file:
            yield file
        return
    path = resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.parent / f".{path.name}.{uuid.uuid4().hex[:8]}.partial"
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _uploaded(path: UPath) -> Iterator[IO[bytes]]:
    """An object store has no rename, but shows an upload only once it is complete."""
    with tempfile.NamedTemporaryFile() as file:
        yield file
        file.flush()
        path.fs.put_file(file.name, path.path)
