"""Closes the connections of clients that keep the server waiting, which uvicorn never does."""

import asyncio
import logging
import math
from functools import cache

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

log = logging.getLogger(__name__)

_HEADER_SECONDS = 5  # in which a request's headers must arrive
_READING_SECONDS = 60  # in which a client must take an answer
_CROWDED_SECONDS = 2  # that a client gets for anything while there is a crowd
_CROWD = 512  # open connections


class Connection(H11Protocol):
    """A client's connection. It is parsed by h11, which unlike httptools limits a header's size."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start to wait for the first request."""
        super().connection_made(transport)
        self._seconds_waited = 0
        self._clock = self.loop.call_later(1, self._count_second)

    def on_response_complete(self) -> None:
        """Start to wait for the next request."""
        super().on_response_complete()
        self._seconds_waited = 0

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop waiting."""
        super().connection_lost(exc)
        self._clock.cancel()

    def _count_second(self) -> None:
        """Count a second against the client if it is its turn, and hang up after too many."""
        patience = self._patience()
        if patience is not None:
            self._seconds_waited += 1
            if len(self.connections) > _CROWD:
                patience = _CROWDED_SECONDS
            if self._seconds_waited >= patience:
                self.transport.abort()
                return
        self._clock = self.loop.call_later(1, self._count_second)

    def _patience(self) -> float | None:
        """The seconds that the client gets for what it must do next. None in the server's turn."""
        if self.transport.get_write_buffer_size():
            return _READING_SECONDS
        if self.cycle is None or self.cycle.response_complete:
            return _HEADER_SECONDS
        if self.conn.their_state is h11.SEND_BODY:
            return math.inf  # the body's reader has its own limit, and gives the reason
        return None


def filter_accept_errors(record: logging.LogRecord) -> bool:
    """A filter for asyncio's log, which repeats a lack of files thousands of times a second."""
    if not record.getMessage().startswith("socket.accept() out of system resource"):
        return True
    _warn_of_file_limit()
    return False


@cache
def _warn_of_file_limit() -> None:
    """Say, once, why clients have to wait."""
    log.warning("new connections wait until others close: the limit on open files is reached")
