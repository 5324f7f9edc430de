"""A request's parameters, from its query and its JSON, form or multipart body."""

from __future__ import annotations

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Request
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from ...schemas.serve_settings import ServeSettings
from .refusals import bad_request, too_large

MAX_BODY_BYTES = 2 << 20
_MAX_ALTERNATIVES = 10  # fewer than the command allows, since others wait meanwhile
_MAX_GLOSSARY_CHARACTERS = 200_000  # in a request; a larger glossary belongs in the system
_MAX_CODE_CHARACTERS = 35  # of a language code, as RFC 5646 advises
_BODY_SECONDS = 30  # in which a body must arrive
_OTHER_FIELDS = 20  # that a form may have beside its texts

_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}

GlossaryPairs = tuple[tuple[str, str], ...]


class BodyRefusal(HTTPException):
    """The refusal of a request whose body was not read to its end."""


@dataclass(frozen=True)
class Parameters:
    """The values that a client sent. Each method checks one, and refuses the request for it."""

    values: dict[str, Any]
    settings: ServeSettings

    @classmethod
    async def read(cls, request: Request, settings: ServeSettings) -> Parameters:
        """The parameters of a request. One in the body wins over one in the query."""
        body = await _read_body(request)
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        max_fields = settings.max_texts + _OTHER_FIELDS
        values = _parse_form(request.scope["query_string"], max_fields)
        if media_type == "application/json" or media_type.endswith("+json"):
            values |= _parse_json(body, "the body")
        elif media_type == "multipart/form-data":
            values |= await _parse_multipart(request, body, max_fields)
        elif body.lstrip().startswith(b"{"):
            raise bad_request("a JSON body needs the header Content-Type: application/json")
        else:
            values |= _parse_form(body, max_fields)
        return cls(values, settings)

    def string(self, name: str, default: str | None = None) -> str:
        """A parameter that is a string. Without a default it is required."""
        value = self.values.get(name)
        if value in (None, ""):
            value = default
        if value is None:
            raise bad_request(f"missing {name} parameter")
        if not isinstance(value, str):
            raise bad_request(f"{name} parameter must be a string")
        return value

    def language(self, name: str) -> str:
        """A required parameter that is a language code."""
        code = self.string(name)
        if len(code) > _MAX_CODE_CHARACTERS:
            raise bad_request(f"{name} parameter is not a language code")
        return code

    def is_list(self, name: str) -> bool:
        """Whether a parameter came as a list, so that the answer must be one too."""
        return isinstance(self.values.get(name), list)

    def texts(self, name: str) -> list[str]:
        """A required parameter that is a text or a list of texts, within the limits on both."""
        texts = self.values[name] if self.is_list(name) else [self.string(name)]
        if not texts:
            raise bad_request(f"missing {name} parameter")
        if len(texts) > self.settings.max_texts:
            raise too_large(len(texts), self.settings.max_texts, "texts")
        if not all(isinstance(text, str) for text in texts):
            raise bad_request(f"{name} parameter must be a string or a list of strings")
        characters = sum(map(len, texts))
        if characters > self.settings.max_characters:
            raise too_large(characters, self.settings.max_characters, "characters")
        return texts

    def text_format(self) -> str:
        """Whether the texts are `text` or `html`."""
        text_format = self.string("format", "text")
        if text_format not in ("text", "html"):
            raise HTTPException(HTTPStatus.BAD_REQUEST, f"{text_format} format is not supported")
        return text_format

    def alternatives(self) -> int:
        """How many other translations of each text are wanted."""
        try:
            count = int(str(self.values.get("alternatives") or 0))
        except ValueError:
            raise bad_request("alternatives parameter is not a number") from None
        if count > _MAX_ALTERNATIVES:
            raise bad_request(f"alternatives parameter must be <= {_MAX_ALTERNATIVES}")
        return max(count, 0)

    def switch(self, name: str) -> bool:
        """A parameter that is true or false, and by default false."""
        spelling = str(self.values.get(name) or False).lower()
        if spelling not in _SWITCH_VALUES:
            raise bad_request(f"{name} parameter must be true or false")
        return _SWITCH_VALUES[spelling]

    def glossary(self) -> GlossaryPairs:
        """The request's glossary: an object that gives each term one target form, or a list."""
        entries = self.values.get("glossary") or {}
        if isinstance(entries, str):  # a form's field holds it as JSON
            entries = _parse_json(entries.encode(), "glossary parameter")
        if not isinstance(entries, dict):
            raise bad_request('glossary parameter must be an object, as {"term": "translation"}')
        pairs = []
        for term, forms in entries.items():
            for form in forms if isinstance(forms, list) else [forms]:
                if not isinstance(form, str):
                    raise bad_request(f"the glossary's translation of {term} must be a string")
                pairs.append((term, form))
        characters = count_characters(pairs)
        if characters > _MAX_GLOSSARY_CHARACTERS:
            raise too_large(characters, _MAX_GLOSSARY_CHARACTERS, "characters of glossary")
        return tuple(pairs)


def count_characters(pairs: Iterable[tuple[str, str]]) -> int:
    """The characters on both sides of some pairs."""
    return sum(len(source) + len(target) for source, target in pairs)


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


def _parse_json(text: bytes, what: str) -> dict[str, Any]:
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
