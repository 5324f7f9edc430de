"""Output files that are written beside their final place, and appear there whole."""

import shutil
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

PARTIAL_SUFFIX = ".partial"  # of a file or a folder that is still being written

_STANDARD_OUTPUT = "-"


def is_stream(path: UPath) -> bool:
    """Whether an output is `-`, a pipe or a device, none of which can be replaced."""
    if str(path) == _STANDARD_OUTPUT:
        return True
    return is_local(path) and path.exists() and not path.is_file()


@contextmanager
def atomic_write(path: UPath) -> Iterator[IO[bytes]]:
    """Open a binary file that replaces `path` only if the block ends without an error."""
    if path.is_dir():
        raise DbicsError(f"the output {path} is a folder")
    open_output = _write_then_rename if is_local(path) else _write_then_upload
    try:
        with open_output(path) as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk's error names no file
        raise


@contextmanager
def text_output(path: UPath) -> Iterator[IO[bytes]]:
    """Open a user's output as `atomic_write` does, but compress a .gz, and take `-` for stdout."""
    if str(path) == _STANDARD_OUTPUT:
        yield sys.stdout.buffer
    elif path.suffix == ".gz":
        with atomic_write(path) as raw, xopen(raw, "wb", format="gz", threads=0) as file:
            yield file
    else:
        with atomic_write(path) as file:
            yield file


def copy_path(original: UPath, copy: UPath) -> None:
    """Copy a file, or a folder with all that it holds. Each file appears whole."""
    if original.is_dir():
        for child in original.iterdir():
            copy_path(child, copy / child.name)
        return
    with original.open("rb") as source, atomic_write(copy) as file:
        shutil.copyfileobj(source, file)


def remove(path: UPath) -> None:
    """Delete a file or a folder, if it is there."""
    with suppress(FileNotFoundError):
        path.fs.invalidate_cache()
        path.fs.rm(path.path if is_local(path) else str(path), recursive=True)


@contextmanager
def _write_then_rename(path: UPath) -> Iterator[IO[bytes]]:
    """Open a hidden file beside a local path, and rename it to that path after the block.

    A pipe or a device is written directly.
    """
    if is_stream(path):
        with path.open("wb") as file:
            yield file
        return
    path = resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    writer_id = uuid.uuid4().hex[:8]  # two attempts at one Spark task may write at once
    temporary = path.parent / f".{path.name}.{writer_id}{PARTIAL_SUFFIX}"
    try:
        with temporary.open("wb") as file:
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _write_then_upload(path: UPath) -> Iterator[IO[bytes]]:
    """Open a temporary file, and upload it to a remote path after the block.

    An object store has no rename, but shows an upload only once it is complete.
    """
    with tempfile.NamedTemporaryFile() as file:
        yield file
        file.flush()
        path.fs.put_file(file.name, path.path)
