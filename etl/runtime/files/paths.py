"""Local and remote paths, and what may be read from or written to them."""

import errno
import hashlib
import lzma
import os
import stat
import sys
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from isal import isal_zlib
from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.protocols import Runner

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

PathLike = str | os.PathLike[str] | UPath

STANDARD_INPUT = "-"  # as a path, where a command takes it
STANDARD_OUTPUT = "-"
STANDARD_INPUT_NAME = "standard input"  # in messages
COMPRESSION_OF_SUFFIX = {".gz": "gz", ".xz": "xz", ".zst": "zst", ".bz2": "bz2"}  # xopen's names

# What reading a file raises if it is cut short or damaged, under each kind of compression.
DAMAGED_STREAM_ERRORS: tuple[Any, ...] = (
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    ZstdError,
)
# The failures to open a file that a second attempt would meet again.
_LASTING_ERRNOS = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EINVAL)
_OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss")  # by protocol
_WEB = ("http", "https")  # whose servers need not send a range of a file
_COMPRESSED_OPENINGS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # gzip to zstd
_READ_AHEAD_BYTES = 1 << 18  # a remote file would otherwise fetch far more than a worker's range
_INPUT_DESCRIPTOR = 0
_OUTPUT_DESCRIPTOR = 1
_READ_ONCE = "read once "  # starts the fingerprint of a pipe


def as_path(path: PathLike) -> UPath:
    """A user's path as a `UPath`. It may be local, or a URL of any file system in fsspec."""
    try:
        location = UPath(path)
        location.fs  # noqa: B018 - fails now if the file system's package is missing
    except (ImportError, ValueError) as error:
        raise DbicsError(f"{path}: {error}") from error
    return location


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[UPath]:
    """A user's path, or several, as a list of `UPath`s."""
    if isinstance(paths, str | os.PathLike | UPath):
        return [as_path(paths)]
    return [as_path(path) for path in paths]


def given_paths(**paths: PathLike | None) -> dict[str, UPath]:
    """Those of a job's optional paths that the user gave, as `UPath`s by keyword."""
    return {name: as_path(path) for name, path in paths.items() if path is not None}


def is_local(path: UPath) -> bool:
    """Whether a path is on this machine's file system, and not a remote URL."""
    return path.protocol in ("", "file", "local")


def is_object_store(path: UPath) -> bool:
    """Whether a path is in a store that has no folders or renames, and whose uploads are atomic."""
    return path.protocol in _OBJECT_STORES


def read_failure(message: str, error: Exception) -> DbicsError:
    """The error for a failed read: a refusal of the file, or a stop if the disk or network failed.

    Only the system's own errors have a number. Those about a file's contents have none.
    """
    is_passing = isinstance(error, OSError) and error.errno not in (None, *_LASTING_ERRNOS)
    if is_passing or isinstance(error, ConnectionError | TimeoutError):
        return StoppedError(f"{message}: {error}")
    return DbicsError(f"{message}: {error}")


def resolved(path: UPath) -> UPath:
    """The path as any process on this machine would name it, past any symbolic link."""
    return path.resolve() if is_local(path) else path


@contextmanager
def open_input(path: UPath) -> Iterator[IO[bytes]]:
    """Open a user's file to read bytes, decompressing if need be. An unreadable one is refused.

    So is one to which standard output is redirected, since what is printed would be added to it.
    """
    check_not_redirected(UPath(STANDARD_OUTPUT), [path])
    try:
        raw: Any = path.open("rb")
        # A remote file needs the buffer, since its own `readline` takes no limit.
        with raw, xopen(cast(IO[bytes], BufferedReader(raw)), "rb", threads=0) as file:
            yield file
    except FileNotFoundError as error:
        raise DbicsError(f"{path}: no such file") from error
    except DAMAGED_STREAM_ERRORS as error:
        raise read_failure(f"{path} cannot be read", error) from error


def is_splittable(path: UPath) -> bool:
    """Whether an input can be read from any byte on, by any process: an uncompressed file can."""
    is_named_compressed = path.suffix.lower() in COMPRESSION_OF_SUFFIX
    if is_named_compressed or path.protocol in _WEB or not resolved(path).is_file():
        return False
    with open_input_at(path, 0) as file:
        opening = file.read(max(map(len, _COMPRESSED_OPENINGS)))
    return not opening.startswith(_COMPRESSED_OPENINGS)


@contextmanager
def open_input_at(path: UPath, first_byte: int) -> Iterator[IO[bytes]]:
    """Open a user's uncompressed file, to read it from this byte on."""
    try:
        raw: Any = path.open("rb", buffering=_READ_AHEAD_BYTES)
        with raw, BufferedReader(raw) as file:
            file.seek(first_byte)
            yield file
    except OSError as error:
        raise read_failure(f"{path} cannot be read", error) from error


def fingerprints(paths: Mapping[str, UPath], runner: Runner) -> dict[str, str]:
    """The `fingerprint` of each input, by its role. The workers hash those that they will read."""
    shared = [role for role, path in paths.items() if is_splittable(path)]
    hashes = runner.each(_hash_input, [resolved(paths[role]) for role in shared])
    known = dict(zip(shared, hashes, strict=True))
    return {role: known.get(role) or fingerprint(path) for role, path in paths.items()}


def _hash_input(path: UPath) -> str:
    """On a worker, the fingerprint of a file that the caller has seen."""
    if not path.is_file():
        raise DbicsError(
            f"the executors cannot see {path}: put it on shared storage, "
            "or give it compressed or through a pipe, which the driver reads"
        )
    return fingerprint(path)


def fingerprint(path: UPath) -> str:
    """A hash of a file's bytes, by which a rerun knows that its input is the same."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file")
    if not path.is_file():
        return read_once_fingerprint()
    file: Any
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_once_fingerprint() -> str:
    """The fingerprint of a pipe, which can be read only once: a value that matches no other."""
    return _READ_ONCE + uuid.uuid4().hex


def is_read_once(input_fingerprint: str) -> bool:
    """Whether `read_once_fingerprint` gave this."""
    return input_fingerprint.startswith(_READ_ONCE)


def check_not_an_input(out: UPath, inputs: Iterable[UPath | None]) -> None:
    """Refuse an output that is an input, contains one, or lies in an input folder."""
    real_output = resolved(out)
    for path in filter(None, inputs):
        real_input = resolved(path)
        if real_input == real_output or real_output in real_input.parents:
            raise DbicsError(f"the output {out} is or contains the input {path}")
        if real_input in real_output.parents:
            raise DbicsError(f"the output {out} lies inside the input {path}")
        check_not_redirected(out, [path])


def check_not_redirected(out: UPath, inputs: Iterable[UPath | None]) -> None:
    """Refuse an output that is an input's own file under another name, as `<` and `>>` make it."""
    written = _file_behind(out, _OUTPUT_DESCRIPTOR)
    for path in filter(None, inputs):
        read = _file_behind(path, _INPUT_DESCRIPTOR)
        if written and read and os.path.samestat(written, read):
            output_name = "standard output" if str(out) == STANDARD_OUTPUT else f"the output {out}"
            input_name = STANDARD_INPUT_NAME if str(path) == STANDARD_INPUT else f"the input {path}"
            raise DbicsError(f"{output_name} is the same file as {input_name}")


def _file_behind(path: UPath, standard_descriptor: int) -> os.stat_result | None:
    """The status of the ordinary local file that a path leads to, or `-` does by a descriptor."""
    if not is_local(path):
        return None
    try:
        status = os.fstat(standard_descriptor) if str(path) == "-" else Path(path.path).stat()
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
