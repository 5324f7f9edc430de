"""Reads JSON as values that know their places in the text, so that each can be edited alone."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...schemas.errors import InputError
from ...schemas.limits import MAX_JSON_DEPTH

# In valid JSON, commas and colons say nothing that the order of these tokens does not.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"]++')


class JsonValue(NamedTuple):
    """A value, with the span of the text that spells it."""

    kind: str  # "object", "array", "string", "null" or "other"
    start: int
    end: int
    line: int
    member_start: int  # that of its key, if it has one
    text: str  # a string's characters, or the spelling of a number or the like
    members: dict[str, JsonValue]  # an array's go by their positions, or by their ids

    def text_of(self, key: str) -> str:
        """The string that an object has under a key, or else ""."""
        member = self.members.get(key)
        return member.text if member and member.kind == "string" else ""


def read_json(name: str, text: str) -> JsonValue:
    """The value that a file's text spells. A key that an object has twice is refused."""
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(name, error.lineno, "malformed JSON", error.msg) from None
    except RecursionError:
        raise _too_deep(name, 1) from None
    tokens = _tokens(text)
    return _read_value(name, next(tokens), tokens, depth=1)


def has_ids(elements: list[JsonValue]) -> bool:
    """Whether each of an array's elements has an `id` of its own, as FormatJS's messages may."""
    ids = {element.text_of("id") for element in elements}
    return "" not in ids and len(ids) == len(elements)


class _JsonToken(NamedTuple):
    """A bracket, a string or another plain value."""

    spelling: str
    start: int
    end: int
    line: int


def _tokens(text: str) -> Iterator[_JsonToken]:
    """The tokens of valid JSON."""
    line = 1
    position = 0
    for match in _TOKEN.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.end()
        yield _JsonToken(match[0], match.start(), match.end(), line)


def _read_value(
    name: str, first: _JsonToken, tokens: Iterator[_JsonToken], depth: int
) -> JsonValue:
    """The value that starts with a token, and takes what it needs of those that follow."""
    value = JsonValue("other", first.start, first.end, first.line, first.start, first.spelling, {})
    if first.spelling.startswith('"'):
        return value._replace(kind="string", text=json.loads(first.spelling))
    if first.spelling == "null":
        return value._replace(kind="null")
    if first.spelling not in ("{", "["):
        return value
    if depth > MAX_JSON_DEPTH:
        raise _too_deep(name, first.line)
    if first.spelling == "{":
        members, last = _read_members(name, tokens, depth)
        return value._replace(kind="object", end=last.end, text="", members=members)
    members, last = _read_elements(name, tokens, depth)
    return value._replace(kind="array", end=last.end, text="", members=members)


def _read_members(
    name: str, tokens: Iterator[_JsonToken], depth: int
) -> tuple[dict[str, JsonValue], _JsonToken]:
    """An object's members, and its closing brace."""
    members = {}
    while (token := next(tokens)).spelling != "}":
        key = json.loads(token.spelling)
        if key in members:
            raise InputError(name, token.line, "repeated key", f"the object has {key!r} already")
        value = _read_value(name, next(tokens), tokens, depth + 1)
        members[key] = value._replace(member_start=token.start)
    return members, token


def _read_elements(
    name: str, tokens: Iterator[_JsonToken], depth: int
) -> tuple[dict[str, JsonValue], _JsonToken]:
    """An array's elements, and its closing bracket."""
    elements = []
    while (token := next(tokens)).spelling != "]":
        elements.append(_read_value(name, token, tokens, depth + 1))
    if has_ids(elements):
        return {element.text_of("id"): element for element in elements}, token
    return {str(position): element for position, element in enumerate(elements)}, token


def _too_deep(name: str, line: int) -> InputError:
    """The error for a file that is nested past the limit."""
    detail = f"it has over {MAX_JSON_DEPTH} objects and arrays within one another"
    return InputError(name, line, "nested too deeply", detail)
