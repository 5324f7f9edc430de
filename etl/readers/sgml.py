"""The sentences of NIST's and WMT's test sets, in SGML or XML."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.parsers import expat

from upath import UPath

from ...schemas.errors import InputError
from .blocks import read_lines

Key = tuple[str, str]  # a document's id, and a segment's
Versions = dict[str, dict[Key, str]]  # the source, or each translator's text

_OPENING = re.compile(r"\s*<(\?xml|!doctype|mteval|dataset|(src|ref|tst)set|doc\s)", re.IGNORECASE)
_SGML = re.compile(
    r"<(?P<name>srcset|refset|tstset|doc|(?P<segment>seg))\b(?P<attributes>[^<>]*)>"
    r"(?(segment)(?P<body>(?:(?!</?seg\b|</doc\b).)*+</seg\s*>)?)",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_SIDES = {"src": "source", "ref": "reference", "tst": "system", "hyp": "system"}


class _Tag(NamedTuple):
    line: int
    name: str
    attributes: dict[str, str]
    text: str = ""  # of a segment


def is_markup(path: UPath) -> bool:
    return bool(_OPENING.match(next(filter(str.strip, read_lines(path)), "")))


def read_segments(path: UPath, side: str) -> Versions:
    """The `source`, or each `reference`, in the file's order. Bare documents serve as either."""
    text = "\n".join(read_lines(path))
    xml = text.lstrip().startswith(("<?xml", "<dataset", "<mteval"))
    versions = _collect(str(path), (_xml_tags if xml else _sgml_tags)(str(path), text), side)
    if not versions or (side == "source" and len(versions) > 1):
        detail = f"it holds {len(versions)} {side} texts"
        raise InputError(str(path), 1, f"not a test set's {side}", detail)
    return versions


def _collect(path: str, tags: Iterable[_Tag], wanted: str) -> Versions:
    versions: Versions = {}
    side, translator, author, document = wanted, "", "", ""
    for line, name, attributes, text in tags:
        if name == "doc":
            document = attributes.get("docid", attributes.get("id", ""))
            author = attributes.get("sysid", "")
        elif name.removesuffix("set") in _SIDES:
            side = _SIDES[name.removesuffix("set")]
            translator = attributes.get("refid", attributes.get("translator", ""))
        elif name == "seg" and side == wanted:
            segments = versions.setdefault(f"{translator} {author}".strip(), {})
            key = document, attributes.get("id", f"line {line}")
            if key in segments:
                raise InputError(path, line, "repeated segment", f"{key[1]} of document {key[0]}")
            segments[key] = " ".join(filter(None, re.split("[ \t\r\n]+", text)))
    return versions


def _sgml_tags(path: str, text: str) -> Iterator[_Tag]:
    """These files are not well formed: a segment may hold a bare `<` or `&`."""
    line, counted = 1, 0
    for match in _SGML.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        name, body = match["name"].lower(), match["body"] or ""
        if name == "seg" and not body:
            raise InputError(path, line, "malformed test set", "this <seg> has no </seg>")
        found = _ATTRIBUTE.findall(match["attributes"])
        attributes = {key.lower(): "".join(value) for key, *value in found}
        plain = _ENTITY.sub(lambda entity: html.unescape(entity[0]), body.rpartition("</")[0])
        yield _Tag(line, name, attributes, plain)


def _xml_tags(path: str, text: str) -> list[_Tag]:
    tags: list[_Tag] = []
    pieces: list[str] = []
    parser = expat.ParserCreate()

    def start(name: str, attributes: dict[str, str]) -> None:
        if name.lower() in ("doc", "seg") or name.lower().removesuffix("set") in _SIDES:
            tags.append(_Tag(parser.CurrentLineNumber, name.lower(), attributes))
            pieces.clear()

    def end(name: str) -> None:
        if name.lower() == "seg":
            tags[-1] = tags[-1]._replace(text="".join(pieces))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        detail = expat.ErrorString(error.code)
        raise InputError(path, error.lineno, "malformed XML", detail) from error
    return tags
