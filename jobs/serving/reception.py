"""What all routes do with a request: admit it, and have its work done in turn."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException, Request

from ...schemas.serve_settings import ServeSettings
from .access import Access
from .batching import Batcher, QueueFullError, Task, worker_count
from .parameters import Parameters
from .refusals import bad_request
from .systems import ServedSystems

_RETRY_SECONDS = 1  # after which a client that found the queue full should ask again


class Reception:
    """The way to a server's systems: its rule on whom it answers, and its one queue."""

    def __init__(self, systems: ServedSystems, settings: ServeSettings, access: Access) -> None:
        self.systems = systems
        self.settings = settings
        self.access = access
        self._batcher = Batcher(worker_count(), settings.max_queue)

    async def admit(self, request: Request) -> Parameters:
        """The parameters of a request, if its sender may use the server.

        By then the systems are those that their folders hold.
        """
        parameters = await Parameters.read(request, self.settings)
        self.access.check(request.headers, parameters.string("api_key", ""))
        await self.systems.refresh()
        return parameters

    async def in_turn(
        self, request: Request, task: Task, items: Sequence[Any], characters: int
    ) -> Sequence[Any]:
        """A task's results, by way of the queue. A client that hangs up gives up its place."""
        try:
            results = self._batcher.submit(task, items, characters)
        except QueueFullError:
            reason = "Slowdown: too many requests are waiting"
            headers = {"Retry-After": str(_RETRY_SECONDS)}
            raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, reason, headers) from None
        hang_up = asyncio.ensure_future(request.receive())  # after the body, nothing else can come
        events: list[asyncio.Future[Any]] = [results, hang_up]
        await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
        hang_up.cancel()
        if not results.done():
            results.cancel()
            raise bad_request("the client hung up")
        return results.result()
