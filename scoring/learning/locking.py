"""The lock by which the writers of a system's learnt pairs take turns."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from upath import UPath

from ...etl.runtime.files.outputs import remove
from ...etl.runtime.files.paths import is_local
from ...schemas.errors import StoppedError
from ..system.system_files import LEARNT_LOCK

_POLL_SECONDS = 0.05
_LEASE_SECONDS = 60  # a remote lock that one job has held for so long is taken for a killed job's


class LocalLock:
    """The operating system's lock on a file, which a killed job gives up at once."""

    def __init__(self, path: UPath) -> None:
        self._folder = path.parent
        self._lock = FileLock(path.path)

    def try_to_take(self) -> bool:
        """Take the lock, unless another writer has it."""
        if not self._folder.is_dir():  # FileLock would make it, in the way of a build's rename
            raise StoppedError(f"{self._folder} is gone: if a build is replacing it, try again")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def confirm(self) -> None:
        """Do nothing, since nobody can take the lock from its holder."""

    def release(self) -> None:
        """Give the lock up."""
        self._lock.release()


class RemoteLock:
    """An object that names its holder, and that the store lets only one writer create."""

    def __init__(self, path: UPath) -> None:
        self._path = path
        self._name = uuid.uuid4().hex.encode()
        self._first_seen: dict[bytes, float] = {}  # when this writer first met each holder

    def try_to_take(self) -> bool:
        """Take the lock, unless another writer has it. One whose lease has run out is removed."""
        holder = self._holder()
        if holder is not None:
            since = self._first_seen.setdefault(holder, time.monotonic())
            if time.monotonic() - since > _LEASE_SECONDS:
                remove(self._path)
            return False
        try:
            self._path.fs.pipe_file(self._path.path, self._name, mode="create")
        except OSError:
            if self._holder() is None:  # so the cause is not a writer that came first
                raise
        return self._holder() == self._name

    def confirm(self) -> None:
        """Refuse to go on if another writer has taken the lock over."""
        if self._holder() != self._name:
            raise StoppedError(f"another job is changing {self._path.parent}: try again")

    def release(self) -> None:
        """Give the lock up, unless it is another writer's by now."""
        if self._holder() == self._name:
            remove(self._path)

    def _holder(self) -> bytes | None:
        """The name of the writer that has the lock, if any has."""
        self._path.fs.invalidate_cache()  # an earlier listing would hide a new lock
        try:
            return self._path.fs.cat_file(self._path.path)
        except FileNotFoundError:
            return None


@contextmanager
def locked(learnt: UPath) -> Iterator[Callable[[], None]]:
    """Keep other writers from a file of learnt pairs. It gives a check to make before writing."""
    path = learnt.with_name(LEARNT_LOCK)
    lock = LocalLock(path) if is_local(path) else RemoteLock(path)
    while not lock.try_to_take():
        time.sleep(_POLL_SECONDS)
    try:
        yield lock.confirm
    finally:
        lock.release()
