"""Reads XML as a tree whose elements know their place in the text, so that it can be spliced.

lxml cannot say where an element lies, and would respell the parts of a file that did not change.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from ...schemas.errors import InputError
from ...schemas.limits import MAX_XML_DEPTH
from .document import Document

_START_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_BLANKS_BEFORE_DECLARATION = re.compile(rb"\A(\s+)(<\?xml[^>]*>)")  # XML allows them only after it


class Splice(NamedTuple):
    """New text for a range of a document's bytes in UTF-8."""

    start: int
    end: int
    text: str


@dataclass
class XmlElement:
    """An element, with its offsets in the document's UTF-8."""

    document: bytes = field(repr=False)
    qualified_name: str
    attributes: dict[str, str]
    parent: XmlElement | None = field(repr=False)
    line: int
    start: int
    content_start: int
    content_end: int = 0
    end: int = 0
    content: list[XmlElement | str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Its name without a namespace's prefix."""
        return self.qualified_name.rpartition(":")[2]

    @property
    def markup(self) -> str:
        """The whole element as the document spells it."""
        return self.document[self.start : self.end].decode()

    @property
    def start_tag(self) -> str:
        """Its start tag, which for an element such as <x/> is all of it."""
        return self.document[self.start : self.content_start].decode()

    @property
    def end_tag(self) -> str:
        """Its end tag, or "" for an element such as <x/>."""
        return self.document[self.content_end : self.end].decode()

    @property
    def indentation(self) -> str:
        """The line break and the white space before it, or "" if it does not start a line."""
        blanks_start = self.document.rfind(b">", 0, self.start) + 1
        blanks = re.search(rb"\r?\n[ \t]*\Z", self.document[blanks_start : self.start])
        return blanks[0].decode() if blanks else ""

    @property
    def text(self) -> str:
        """All the text inside it, at any depth."""
        return "".join(each if isinstance(each, str) else each.text for each in self.content)

    @property
    def is_blank(self) -> bool:
        """Whether it holds at most white space."""
        return not self.children() and not self.text.strip()

    def children(self, *names: str) -> list[XmlElement]:
        """Its child elements, or only those with one of some names."""
        elements = [each for each in self.content if isinstance(each, XmlElement)]
        return [element for element in elements if not names or element.name in names]

    def child(self, name: str) -> XmlElement | None:
        """Its first child element with this name."""
        return next(iter(self.children(name)), None)

    def descendants(self, *names: str) -> Iterator[XmlElement]:
        """The elements at any depth inside it, or only those with one of some names."""
        for child in self.children():
            if not names or child.name in names:
                yield child
            yield from child.descendants(*names)

    def ancestor(self, name: str) -> XmlElement | None:
        """Itself or the nearest element around it that has this name."""
        if self.name == name:
            return self
        return self.parent.ancestor(name) if self.parent else None

    def inherited(self, attribute: str) -> str:
        """An attribute's value on it or on the nearest ancestor that has one, or else ""."""
        if attribute in self.attributes or self.parent is None:
            return self.attributes.get(attribute, "")
        return self.parent.inherited(attribute)

    def prefix_of(self, namespace: str) -> str:
        """The prefix that stands for a namespace here, or "" if none does."""
        for name, value in self.attributes.items():
            if value == namespace and name.startswith("xmlns:"):
                return name.removeprefix("xmlns:")
        return self.parent.prefix_of(namespace) if self.parent else ""

    def spliced_content(self, splices: Iterable[Splice]) -> str:
        """The markup of its content after some splices inside it."""
        return _spliced(self.document, self.content_start, self.content_end, splices)

    def with_attributes(self, attributes: dict[str, str]) -> Splice:
        """The splice that sets some of its attributes."""
        tag = self._open_tag(attributes)
        return Splice(self.start, self.content_start, tag if self.end_tag else tag[:-1] + "/>")

    def with_content(self, markup: str, attributes: dict[str, str]) -> Splice:
        """The splice that replaces its content, and sets some attributes."""
        end_tag = self.end_tag or f"</{self.qualified_name}>"
        return Splice(self.start, self.end, self._open_tag(attributes) + markup + end_tag)

    def with_appended(self, markup: str) -> Splice:
        """The splice that adds to the end of its content."""
        if self.end_tag:
            return Splice(self.content_end, self.content_end, markup)
        return self.with_content(markup, {})

    def _open_tag(self, attributes: dict[str, str]) -> str:
        """Its start tag with some attributes replaced or added, ready for content."""
        added = {name: spell_attributes({name: value}) for name, value in attributes.items()}
        tag = _ATTRIBUTE.sub(lambda old: added.pop(old[1], old[0]), self.start_tag)
        return tag.removesuffix(">").removesuffix("/").rstrip() + "".join(added.values()) + ">"


def spell_attributes(attributes: dict[str, str]) -> str:
    """Attributes as a tag has them, each after a space."""
    return "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())


def apply_splices(document: Document, splices: Iterable[Splice]) -> str:
    """A document's text after some splices."""
    content = document.text.encode()
    return _spliced(content, 0, len(content), splices)


def _spliced(content: bytes, start: int, end: int, splices: Iterable[Splice]) -> str:
    """A range of a document after splices that do not overlap. Those at one place stay in order."""
    parts = []
    position = start
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        parts += [content[position : splice.start].decode(), splice.text]
        position = splice.end
    return "".join([*parts, content[position:end].decode()])


def read_xml(document: Document) -> XmlElement:
    """A document's root element. Entities are refused, and nothing outside the text is read."""
    return _TreeBuilder(document).build()


class _TreeBuilder:
    """Makes elements from the events of expat, which gives the offset of each."""

    def __init__(self, document: Document) -> None:
        self._name = document.name
        self._content = _BLANKS_BEFORE_DECLARATION.sub(rb"\2\1", document.text.encode())
        self._open: list[XmlElement] = []
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.EntityDeclHandler = self._refuse_entity
        self._parser.SkippedEntityHandler = self._refuse_entity

    def build(self) -> XmlElement:
        """Parse the document, and return its root."""
        try:
            self._parser.Parse(self._content, True)
        except expat.ExpatError as error:
            detail = expat.ErrorString(error.code)
            raise InputError(self._name, error.lineno, "malformed XML", detail) from error
        return self._open[0]

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        """Open an element."""
        line = self._parser.CurrentLineNumber
        if len(self._open) == MAX_XML_DEPTH:
            detail = f"elements are nested over {MAX_XML_DEPTH} deep"
            raise InputError(self._name, line, "XML too deep", detail)
        tag = _START_TAG.match(self._content, self._parser.CurrentByteIndex)
        assert tag, "expat has just read it"
        parent = self._open[-1] if self._open else None
        element = XmlElement(self._content, name, attributes, parent, line, tag.start(), tag.end())
        if parent:
            parent.content.append(element)
        self._open.append(element)

    def _end(self, name: str) -> None:
        """Close an element. The root stays, as the result."""
        element = self._open[-1]
        if element.start_tag.endswith("/>"):
            element.content_end = element.content_start
            element.end = element.content_start
        else:
            element.content_end = self._parser.CurrentByteIndex
            element.end = self._content.index(b">", element.content_end) + 1
        if element.parent:
            self._open.pop()

    def _text(self, text: str) -> None:
        """Add text to the open element."""
        self._open[-1].content.append(text)

    def _refuse_entity(self, name: str, *details: object) -> None:
        """Refuse an entity's declaration or use."""
        detail = f"&{name}; is never expanded; write its text in place"
        raise InputError(self._name, self._parser.CurrentLineNumber, "XML entities", detail)
