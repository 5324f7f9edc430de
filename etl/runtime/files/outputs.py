"""Output files that are written beside their final place, and appear there whole."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError
from .ledger import file_key, job_key, record_output
from .locks import write_lock
from .overwriting import check_overwrite, is_work, seconds_worked
from .paths import COMPRESSION_OF_SUFFIX, STANDARD_OUTPUT, is_local, is_object_store, resolved
from .replacing import check_output, guarded_content
from .streams import is_stream, named_descriptor

PARTIAL_SUFFIX = ".partial"  # of a file or a folder that is still being written

_WRITER_DIGITS = 8
# The name of a file that `atomic_write` has not finished. The group is the name that it will get.
_HALF_WRITTEN = re.compile(rf"\.(.+)\.[0-9a-f]{{{_WRITER_DIGITS}}}{re.escape(PARTIAL_SUFFIX)}")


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
def user_output(path: UPath, *, merges: bool = False, job: str = "") -> Iterator[IO[bytes]]:
    """Open a user's output as `atomic_write` does, under the rule for outputs.

    `-` is standard output. A job that `merges` keeps what the file held, so it may write a
    person's file, and that stays the person's. The ledger notes the `job`, if one is named.
    """
    if str(path) == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    output = atomic_write(path) if is_stream(path) else _write_under_the_rule(path, merges, job)
    with output as file:
        yield file


@contextmanager
def text_output(path: UPath, *, merges: bool = False, job: str = "") -> Iterator[IO[bytes]]:
    """Open a user's output as `user_output` does, and compress it if its suffix says so."""
    with user_output(path, merges=merges, job=job) as file, compressing(file, path) as stream:
        yield stream


def compressing(file: IO[bytes], path: UPath) -> AbstractContextManager[IO[bytes]]:
    """A stream into an open file, which compresses as the suffix of a path says, if it does."""
    compression = COMPRESSION_OF_SUFFIX.get(path.suffix.lower())
    return xopen(file, "wb", format=compression, threads=0) if compression else nullcontext(file)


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


@contextmanager
def _write_under_the_rule(path: UPath, merges: bool, job: str) -> Iterator[IO[bytes]]:
    """Open a user's file if it may be replaced, and enter what the block writes in the ledger.

    What a killed job left of the file is cleared away.
    """
    real_path = resolved(path)
    with write_lock(real_path):
        if is_local(path):
            remove_half_written(real_path)
        earlier_content = guarded_content(path)
        check_output(path, [], merges=merges)
        file: Any
        with atomic_write(path) as file:
            yield file
            if guarded_content(path) != earlier_content:
                check_overwrite(real_path, "was changed while the job ran")
            if not merges and not is_work(real_path):
                file.seek(0)
                content_hash = hashlib.file_digest(file, "sha256").hexdigest()
                record_output(file_key(real_path, content_hash), seconds_worked())
                if job:
                    record_output(job_key(real_path, content_hash, job), seconds_worked())


def _temporary_beside(path: UPath) -> UPath:
    """A hidden name of its own for each writer, since two attempts at a Spark task may overlap."""
    writer_id = uuid.uuid4().hex[:_WRITER_DIGITS]
    return path.parent / f".{path.name}.{writer_id}{PARTIAL_SUFFIX}"


@contextmanager
def _write_in_place(path: UPath) -> Iterator[IO[bytes]]:
    """Open a stream. A descriptor is written where it stands: opening it anew would empty a log."""
    descriptor = named_descriptor(path)
    with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
        yield file


@contextmanager
def _write_then_rename(path: UPath) -> Iterator[IO[bytes]]:
    """Open a hidden file beside a local path, and rename it to that path after the block."""
    path = resolved(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary_beside(path)
    try:
        with temporary.open("w+b") as file:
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
