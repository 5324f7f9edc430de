"""Output files that are written beside their final place, and appear there whole."""

import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError
from .locks import write_lock
from .paths import COMPRESSION_OF_SUFFIX, is_local, is_object_store, resolved

PARTIAL_SUFFIX = ".partial"  # of a file or a folder that is still being written

_STANDARD_OUTPUT = "-"
_DESCRIPTOR_FOLDER = "/dev/fd"  # has a file for each descriptor that the process has open
_MAX_LINKS = 40  # in a chain of symbolic links, as in Linux
_WRITER_DIGITS = 8
# The name of a file that `atomic_write` has not finished. The group is the name that it will get.
_HALF_WRITTEN = re.compile(rf"\.(.+)\.[0-9a-f]{{{_WRITER_DIGITS}}}{re.escape(PARTIAL_SUFFIX)}")


def is_stream(path: UPath) -> bool:
    """Whether an output is `-`, an open descriptor, a pipe or a device. None can be replaced."""
    if str(path) == _STANDARD_OUTPUT:
        return True
    if not is_local(path):
        return False
    return _named_descriptor(path) is not None or (path.exists() and not path.is_file())


def is_half_written(name: str) -> bool:
    """Whether a name or a relative path is one that `atomic_write` gives an unfinished file."""
    return _HALF_WRITTEN.fullmatch(name.rpartition("/")[2]) is not None


@contextmanager
def atomic_write(path: UPath) -> Iterator[IO[bytes]]:
    """Open a binary file that replaces `path` only if the block ends without an error.

    It takes the permissions of the file that it replaces. A stream is written directly.
    """
    if path.is_dir():
        raise DbicsError(f"the output {path} is a folder")
    if is_stream(path):
        open_output = _write_in_place
    else:
        open_output = _write_then_rename if is_local(path) else _write_then_upload
    try:
        with open_output(path) as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk's error names no file
        raise


@contextmanager
def text_output(path: UPath) -> Iterator[IO[bytes]]:
    """Open a user's output as `atomic_write` does, and take `-` for standard output.

    It is compressed if its suffix says so. What a killed job left of it is cleared away.
    """
    if str(path) == _STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    with ExitStack() as stack:
        if is_local(path) and not is_stream(path):
            stack.enter_context(write_lock(resolved(path)))
            remove_half_written(resolved(path))
        file = stack.enter_context(atomic_write(path))
        compression = COMPRESSION_OF_SUFFIX.get(path.suffix.lower())
        if compression:
            file = stack.enter_context(xopen(file, "wb", format=compression, threads=0))
        yield file


def remove_half_written(path: UPath) -> None:
    """Delete what killed writers left of a local file. The caller must keep living ones out."""
    for neighbour in list(Path(path.parent.path).glob(f".*{PARTIAL_SUFFIX}")):
        half_written = _HALF_WRITTEN.fullmatch(neighbour.name)
        if half_written and half_written[1] == path.name:
            remove(path.parent / neighbour.name)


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


def _named_descriptor(path: UPath) -> int | None:
    """The open descriptor that a local path stands for, as /dev/stdout does for 1; or None."""
    for _ in range(_MAX_LINKS):
        folder = resolved(path.parent)
        if path.name.isdecimal() and folder.path == os.path.realpath(_DESCRIPTOR_FOLDER):
            return int(path.name)
        if not path.is_symlink():
            break
        path = folder / Path(path.path).readlink()
    return None


def _temporary_beside(path: UPath) -> UPath:
    """A hidden name of its own for each writer, since two attempts at a Spark task may overlap."""
    writer_id = uuid.uuid4().hex[:_WRITER_DIGITS]
    return path.parent / f".{path.name}.{writer_id}{PARTIAL_SUFFIX}"


@contextmanager
def _write_in_place(path: UPath) -> Iterator[IO[bytes]]:
    """Open a stream. A descriptor is written where it stands: opening it anew would empty a log."""
    descriptor = _named_descriptor(path)
    with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
        yield file


@contextmanager
def _write_then_rename(path: UPath) -> Iterator[IO[bytes]]:
    """Open a hidden file beside a local path, and rename it to that path after the block."""
    path = resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary_beside(path)
    try:
        with temporary.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path.path, temporary.path)  # before it holds anything private
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _write_then_upload(path: UPath) -> Iterator[IO[bytes]]:
    """Open a temporary file, and upload it to a remote path after the block.

    An object store has no rename, but shows an upload only once it is complete. A file system such
    as HDFS shows it at once, so there it goes under a hidden name and is then renamed.
    """
    with tempfile.NamedTemporaryFile() as file:
        yield file
        file.flush()
        if is_object_store(path):
            path.fs.put_file(file.name, path.path)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = _temporary_beside(path)
        try:
            path.fs.put_file(file.name, temporary.path)
            path.fs.mv(temporary.path, path.path)
        finally:
            temporary.unlink(missing_ok=True)
