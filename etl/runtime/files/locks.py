"""The lock that keeps two jobs from writing one output."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from upath import UPath

from ....schemas.errors import DbicsError
from .paths import is_local

LOCK_SUFFIX = ".dbics-lock"  # a plain `.lock` could be another program's


@contextmanager
def write_lock(path: UPath) -> Iterator[None]:
    """Hold a path for the block, or refuse if another job does. A killed job holds nothing.

    An object store has no locks, so a remote path goes unguarded.
    """
    if not is_local(path):
        yield
        return
    lock_file = path.parent / f".{path.name}{LOCK_SUFFIX}"
    try:
        lock = FileLock(lock_file.path).acquire(blocking=False)
    except Timeout:
        raise DbicsError(f"another dbics job is writing {path}") from None
    with lock:
        try:
            yield
        finally:
            lock_file.unlink(missing_ok=True)
