"""Reads the values in a request's query, and in its JSON, form or multipart body."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterable
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from .refusals import bad_request, too_large

MAX_BODY_BYTES = 2 << 20
_BODY_SECONDS = 30  # in which a body must arrive
_OTHER_FIELDS = 20  # that a form may have beside its texts


class BodyRefusal(HTTPException):
    """The refusal of a request whose body was not read to its end."""


async def read_values(request: Request, max_texts: int) -> dict[str, Any]:
    """A request's values by name. One in the body wins over one in the query."""
    body = await _read_body(request)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    max_fields = max_texts + _OTHER_FIELDS
    values = _parse_form(request.scope["query_string"], max_fields)
    if media_type == "application/json" or media_type.endswith("+json"):
        values |= parse_json(body, "the body")
    elif media_type == "multipart/form-data":
        values |= await _parse_multipart(request, body, max_fields)
    elif body.lstrip().startswith(b"{"):
        raise bad_request("a JSON body needs the header Content-Type: application/json")
    else:
        values |= _parse_form(body, max_fields)
    return values


async def _read_body(request: Request) -> bytes:
    """A request's body. One that is too large is refused as soon as that is known."""
    _check_body_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_body_size(len(body))
    except (TimeoutError, ClientDisconnect):
        reason = f"Invalid request: the body did not arrive within {_BODY_SECONDS} seconds"
        raise BodyRefusal(HTTPStatus.REQUEST_TIMEOUT, reason) from None
    return bytes(body)


def _check_body_size(size: int) -> None:
    """Refuse a body of which so many bytes are announced, or have arrived, if they are too many."""
    if size > MAX_BODY_BYTES:
        reason = f"Invalid request: the body exceeds the limit of {MAX_BODY_BYTES:,} bytes"
        raise BodyRefusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


def parse_json(text: bytes, what: str) -> dict[str, Any]:
    """The members of a JSON object. `what` names it in a refusal."""
    try:
        members = json.loads(text)
        json.dumps(members, ensure_ascii=False).encode()  # an escape may be half of a character
    except UnicodeError:
        raise bad_request(f"{what} is not UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise bad_request(f"{what} is not JSON: {error}") from None
    if not isinstance(members, dict):
        raise bad_request(f"{what} must be a JSON object")
    return members


def _parse_form(text: bytes, max_fields: int) -> dict[str, Any]:
    """The fields of a query, or of a body that is written as one."""
    if text.count(b"&") >= max_fields:
        raise too_large(text.count(b"&") + 1, max_fields, "fields")
    try:
        return _group_fields(parse_qsl(text.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeError:
        raise bad_request("the form is not UTF-8") from None


async def _parse_multipart(request: Request, body: bytes, max_fields: int) -> dict[str, Any]:
    """The fields of a multipart body, which may hold no files."""

    async def chunks() -> AsyncGenerator[bytes, None]:
        """The body as the stream that the parser wants."""
        yield body

    parser = MultiPartParser(
        request.headers, chunks(), max_files=0, max_fields=max_fields, max_part_size=MAX_BODY_BYTES
    )
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise bad_request(f"the multipart body cannot be read: {error}") from None
    return _group_fields(form.multi_items())


def _group_fields(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Each field's value, or a list with those of a field that is repeated."""
    grouped = defaultdict(list)
    for name, value in fields:
        grouped[name].append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in grouped.items()}
