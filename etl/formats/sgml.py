"""Reads the sentences of NIST's and WMT's test sets, in SGML or XML."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.parsers import expat

from upath import UPath

from ...schemas.errors import InputError
from .lines.blocks import read_lines

Key = tuple[str, str]  # a document's id, and a segment's
Versions = dict[str, dict[Key, str]]  # the segments of the source, or of each translator by name

_MARKUP_OPENING = re.compile(
    r"\s*<(\?xml|!doctype|mteval|dataset|(src|ref|tst)set|doc\s)", re.IGNORECASE
)
_XML_OPENINGS = ("<?xml", "<dataset", "<mteval")
_SGML_ELEMENT = re.compile(
    # The opening tag of a set, a document or a segment.
    r"<(?P<name>srcset|refset|tstset|doc|(?P<segment>seg))\b(?P<attributes>[^<>]*)>"
    # For a segment, its text and closing tag, unless a <seg> or a </doc> comes first.
    r"(?(segment)(?P<body>(?:(?!</?seg\b|</doc\b).)*+</seg\s*>)?)",
    re.IGNORECASE | re.DOTALL,
)
# A name, and its value in one of three groups: in double quotes, in single quotes, or bare.
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_ASCII_WHITE_SPACE = re.compile("[ \t\r\n]+")
_SIDES = {"src": "source", "ref": "reference", "tst": "system", "hyp": "system"}
_SIDES["supplemental"] = "neither"  # WMT's notes on a document, which it cuts into segments too


class _SgmlElement(NamedTuple):
    """The start of a set or a document, or a whole segment."""

    line: int  # of its opening tag, from 1
    name: str  # in lower case
    attributes: dict[str, str]
    text: str = ""  # of a segment


def is_markup(path: UPath) -> bool:
    """Whether a file opens as a test set in SGML or XML does, rather than as plain text."""
    first_line = next((line for line in read_lines(path, is_test_set=True) if line.strip()), "")
    return bool(_MARKUP_OPENING.match(first_line))


def read_segments(path: UPath, side: str) -> Versions:
    """The segments of a test set's `source`, or of each `reference`, in the file's order.

    Documents that stand in no set serve as either side.
    """
    versions = _collect_versions(str(path), _read_elements(path), side)
    if not versions or (side == "source" and len(versions) > 1):
        detail = f"it holds {len(versions)} {side} texts"
        raise InputError(str(path), 1, f"not a test set's {side}", detail)
    return versions


def suite_documents(path: UPath) -> set[str]:
    """The ids of the documents that are one of WMT's test suites, which may have no reference."""
    documents = [element for element in _read_elements(path) if element.name == "doc"]
    return {_document_id(each.attributes) for each in documents if "testsuite" in each.attributes}


def _read_elements(path: UPath) -> Iterable[_SgmlElement]:
    """The sets, documents and segments of a file in SGML or in XML, in order."""
    text = "\n".join(read_lines(path, is_test_set=True))
    if text.lstrip().startswith(_XML_OPENINGS):
        return _xml_elements(str(path), text)
    return _sgml_elements(str(path), text)


def _document_id(attributes: dict[str, str]) -> str:
    """A document's id, under NIST's name for it or WMT's."""
    return attributes.get("docid", attributes.get("id", ""))


def _collect_versions(path: str, elements: Iterable[_SgmlElement], side: str) -> Versions:
    """The segments of one side, grouped by who wrote them, as their set or document names it."""
    versions: Versions = {}
    current_side = side
    set_author = ""
    document_author = ""
    document_id = ""
    for line, name, attributes, text in elements:
        opened_side = _side_opened_by(name)
        if opened_side:
            current_side = opened_side
            set_author = attributes.get("refid", attributes.get("translator", ""))
        elif name == "doc":
            document_id = _document_id(attributes)
            document_author = attributes.get("sysid", "")
        elif name == "seg" and current_side == side:
            segments = versions.setdefault(f"{set_author} {document_author}".strip(), {})
            segment_id = attributes.get("id", f"line {line}")
            if (document_id, segment_id) in segments:
                detail = f"{segment_id} of document {document_id}"
                raise InputError(path, line, "repeated segment", detail)
            segments[document_id, segment_id] = _ASCII_WHITE_SPACE.sub(" ", text).strip(" ")
    return versions


def _side_opened_by(element_name: str) -> str | None:
    """The side whose text an element holds, as NIST's `refset` and WMT's `ref` do, or None."""
    return _SIDES.get(element_name.removesuffix("set"))


def _sgml_elements(path: str, text: str) -> Iterator[_SgmlElement]:
    """The sets, documents and segments of an SGML file, in order.

    They are found by pattern, because these files are not well formed: a segment may hold a bare
    `<` or `&`.
    """
    line = 1
    previous_start = 0
    for match in _SGML_ELEMENT.finditer(text):
        line += text.count("\n", previous_start, match.start())
        previous_start = match.start()
        name = match["name"].lower()
        body = match["body"] or ""
        if name == "seg" and not body:
            raise InputError(path, line, "malformed test set", "this <seg> has no </seg>")
        escaped_text, _, _ = body.rpartition("</")
        plain_text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), escaped_text)
        yield _SgmlElement(line, name, _sgml_attributes(match["attributes"]), plain_text)


def _sgml_attributes(text: str) -> dict[str, str]:
    """The attributes that the text of an opening tag lists, by their names in lower case."""
    return {
        name.lower(): double_quoted or single_quoted or bare
        for name, double_quoted, single_quoted, bare in _ATTRIBUTE.findall(text)
    }


def _xml_elements(path: str, text: str) -> list[_SgmlElement]:
    """The sets, documents and segments of an XML file, in order."""
    parser = expat.ParserCreate()
    collector = _XmlCollector(parser)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        detail = expat.ErrorString(error.code)
        raise InputError(path, error.lineno, "malformed XML", detail) from error
    return collector.elements


class _XmlCollector:
    """Listens to an XML parser, and keeps the sets, documents and segments that it meets."""

    def __init__(self, parser: expat.XMLParserType) -> None:
        self.elements: list[_SgmlElement] = []
        self._parser = parser
        self._text_pieces: list[str] = []  # the text since the last element that was kept
        parser.StartElementHandler = self._open_element
        parser.EndElementHandler = self._close_element
        parser.CharacterDataHandler = self._text_pieces.append

    def _open_element(self, name: str, attributes: dict[str, str]) -> None:
        """Keep an element that has just opened, if it is a set, a document or a segment."""
        name = name.lower()
        if name in ("doc", "seg") or _side_opened_by(name):
            self.elements.append(_SgmlElement(self._parser.CurrentLineNumber, name, attributes))
            self._text_pieces.clear()

    def _close_element(self, name: str) -> None:
        """Give a segment that has just closed the text that it held."""
        if name.lower() == "seg":
            self.elements[-1] = self.elements[-1]._replace(text="".join(self._text_pieces))
