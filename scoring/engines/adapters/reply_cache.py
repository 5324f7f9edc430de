"""The replies that a server has given, so that none is paid for twice."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from ....schemas.errors import StoppedError
from .completions import Reply

_KEPT_SECONDS = 30 * 24 * 3600
_LOCK_SECONDS = 60  # that a writer waits for another
_SCHEMA = """
CREATE TABLE IF NOT EXISTS replies (request TEXT PRIMARY KEY, reply TEXT, time REAL);
CREATE INDEX IF NOT EXISTS by_time ON replies (time);
"""


class ReplyCache:
    """A database of replies by their requests' hashes. Threads and processes may share one.

    It holds translations of a user's text, so only its owner may read it.
    """

    def __init__(self, folder: str = "") -> None:
        self._path = Path(folder or user_cache_path("dbics")) / "replies.sqlite"
        with self._explained():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
        with self._transaction() as database:
            database.executescript(_SCHEMA)

    def get(self, request: str) -> Reply | None:
        """The reply to a request, if it is here and has not expired."""
        query = "SELECT reply FROM replies WHERE request = ? AND time >= ?"
        with self._transaction() as database:
            row = database.execute(query, (request, time.time() - _KEPT_SECONDS)).fetchone()
        return Reply(*json.loads(row[0])) if row else None

    def put(self, request: str, reply: Reply) -> None:
        """Store a reply, and delete those that have expired."""
        now = time.time()
        row = (request, json.dumps(reply), now)
        with self._transaction() as database:
            database.execute("DELETE FROM replies WHERE time < ?", (now - _KEPT_SECONDS,))
            database.execute("REPLACE INTO replies VALUES (?, ?, ?)", row)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of this thread's own, which commits at the end of the block."""
        with (
            self._explained(),
            closing(sqlite3.connect(self._path, timeout=_LOCK_SECONDS)) as database,
            database,
        ):
            yield database

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn a fault of the file into a message that says what to do."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise StoppedError(
                f"cannot keep the engine's replies in {self._path}: {error}. "
                "Delete it, or name another folder with --engine-cache"
            ) from error
