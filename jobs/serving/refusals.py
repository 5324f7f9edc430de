"""The requests that the server refuses, and how it answers them."""

import asyncio
from contextlib import suppress
from http import HTTPStatus

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.types import Receive, Scope, Send

_LINGER_SECONDS = 2


def bad_request(reason: str) -> HTTPException:
    """The refusal of a request that is malformed. LibreTranslate's messages start so too."""
    return HTTPException(HTTPStatus.BAD_REQUEST, f"Invalid request: {reason}")


def too_large(size: int, limit: int, unit: str) -> HTTPException:
    """The refusal of a request that has more of something, such as "texts", than it may."""
    reason = f"Invalid request: {size:,} {unit} exceed the limit of {limit:,}"
    return HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


class LingeringResponse(JSONResponse):
    """An answer to a client that may still be sending its request. It ends the connection.

    Most clients read nothing until they have sent everything, and would see only a broken
    connection if it closed at once. So for a moment what arrives is thrown away, as nginx does.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Send the whole answer, wait for the request's end, and only then finish."""
        headers = [*self.raw_headers, (b"connection", b"close")]
        await send({"type": "http.response.start", "status": self.status_code, "headers": headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body", "body": b""})
