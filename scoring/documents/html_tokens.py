"""Cuts HTML into tokens that join to that very HTML again, and finds which may be translated."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Literal, NamedTuple

# fmt: off
VOID_ELEMENTS = frozenset([
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source",
    "track", "wbr",
])
# No sentence runs into or out of these. Any other element is inline, as it is to a browser.
BLOCK_ELEMENTS = frozenset([
    "address", "article", "aside", "audio", "base", "blockquote", "body", "br", "button", "canvas",
    "caption", "center", "col", "colgroup", "datalist", "dd", "details", "dialog", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "head", "header", "hgroup", "hr", "html", "iframe", "legend", "li", "link", "main", "menu",
    "meta", "nav", "noscript", "object", "ol", "optgroup", "option", "p", "pre", "rp", "rt",
    "search", "section", "select", "summary", "table", "tbody", "td", "template", "textarea",
    "tfoot", "th", "thead", "title", "tr", "ul", "video",
])
# fmt: on
_RAW_TEXT_ELEMENTS = ("script", "style", "textarea", "xmp", "iframe", "noembed", "noframes")
_CODE_ELEMENTS = frozenset(["code", "kbd", "pre", "samp", "tt", "var", "math", "svg"])
_UNSHOWN_ELEMENTS = ("script", "style")
# An icon font draws a picture for a name, such as "delete". These classes or elements use one.
_ICON_FONT = re.compile(r"material-(?:icons|symbols)\S*|google-symbols|(?:mat|md|v)-icon")

# The attributes that hold text for the reader, on any element.
# fmt: off
_TEXT_ATTRIBUTES = frozenset([
    "alt", "title", "placeholder", "aria-label", "aria-description", "aria-placeholder",
    "aria-roledescription", "aria-valuetext",
])
# fmt: on
_DESCRIPTIONS = re.compile(r"description|keywords|(?:og|twitter):(?:title|description)")  # <meta>'s

# The elements whose end tag may be left out, each with the start tags that then end it.
_ROW_STARTS = {"tr", "tbody", "tfoot"}
_ENDED_BY = {
    "p": BLOCK_ELEMENTS - {"audio", "br", "button", "iframe", "select", "textarea", "video"},
    "li": {"li"},
    "dt": {"dt", "dd"},
    "dd": {"dt", "dd"},
    "option": {"option", "optgroup"},
    "td": {"td", "th", *_ROW_STARTS},
    "th": {"td", "th", *_ROW_STARTS},
    "tr": _ROW_STARTS,
    "thead": {"tbody", "tfoot"},
    "head": {"body"},
}
_MAX_OPEN_ELEMENTS = 512  # as in browsers; it bounds the search for an end tag's element

Kind = Literal["text", "start", "end", "empty", "comment"]
Attributes = list[tuple[str, str | None]]


class HtmlToken(NamedTuple):
    """A tag, a run of text, or something that a browser does not show, which is a "comment"."""

    kind: Kind
    markup: str
    name: str  # of a tag's element
    is_translatable: bool  # a text, or a tag's attributes
    is_preformatted: bool
    is_read: bool  # not a script, nor the name of an icon
    text_attributes: frozenset[str] = frozenset()  # those of a tag that hold text for the reader


class _OpenElement(NamedTuple):
    """An open element, with what its content inherits."""

    name: str
    is_translatable: bool
    is_preformatted: bool
    is_read: bool


def html_tokens(document: str) -> Iterator[HtmlToken]:
    """The tokens of a document or a fragment."""
    scanner = _Scanner(document)
    scanner.scan()
    ends = [start for start, _ in scanner.found[1:]] + [len(document)]
    for (start, token), end in zip(scanner.found, ends, strict=True):
        yield token._replace(markup=document[start:end])


class _Scanner(HTMLParser):
    """Notes where each token starts, and keeps track of the open elements."""

    CDATA_CONTENT_ELEMENTS = _RAW_TEXT_ELEMENTS  # type: ignore[misc]

    def __init__(self, document: str) -> None:
        super().__init__()
        self.found: list[tuple[int, HtmlToken]] = []
        self._document = document
        self._line_starts = [0] + [newline.end() for newline in re.finditer("\n", document)]
        self._open = [_OpenElement("", is_translatable=True, is_preformatted=False, is_read=True)]

    def scan(self) -> None:
        """Find all the tokens. A tag that never ends hides the rest, as it does in a browser."""
        self._note("comment")
        self.feed(self._document)
        self._note("comment" if self.rawdata.startswith("<") else "text")

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        """Note a start tag, and open its element."""
        if tag in VOID_ELEMENTS:
            self.handle_startendtag(tag, attrs)
            return
        while tag in _ENDED_BY.get(self._open[-1].name, ()):
            self._open.pop()
        element = self._child(tag, attrs)
        self._note("start", element, _text_attributes(tag, attrs))
        if tag in _RAW_TEXT_ELEMENTS:
            element = element._replace(is_translatable=False)  # its attributes aside
        if len(self._open) < _MAX_OPEN_ELEMENTS or not element.is_translatable:
            self._open.append(element)

    def handle_startendtag(self, tag: str, attrs: Attributes) -> None:
        """Note an element without content."""
        self._note("empty", self._child(tag, attrs), _text_attributes(tag, attrs))

    def handle_endtag(self, tag: str) -> None:
        """Note an end tag, and close its element with all that is open inside it."""
        self._note("end", self._open[-1]._replace(name=tag))
        if any(element.name == tag for element in reversed(self._open[-_MAX_OPEN_ELEMENTS:])):
            while self._open.pop().name != tag:
                pass

    def handle_data(self, data: str) -> None:
        """Note a run of text. The parser gives one with a lone < in several parts."""
        _, previous = self.found[-1]
        if previous.kind != "text":
            self._note("text")

    def handle_comment(self, data: str) -> None:
        """Note a comment, a DOCTYPE or a processing instruction."""
        self._note("comment")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Read <![…> as a comment, as browsers do. The base class fails on unknown keywords."""
        return self.parse_bogus_comment(i)

    def _child(self, name: str, attrs: Attributes) -> _OpenElement:
        """An element that starts here."""
        parent = self._open[-1]
        attributes = _by_name(attrs)
        classes = attributes.get("class", "").split()
        is_icon = any(map(_ICON_FONT.fullmatch, [name, *classes]))
        is_read = parent.is_read and not is_icon and name not in _UNSHOWN_ELEMENTS
        if name in _UNSHOWN_ELEMENTS or attributes.get("translate") == "no":
            is_translatable = False
        elif attributes.get("translate") in ("yes", ""):
            is_translatable = True
        elif name in _CODE_ELEMENTS or "notranslate" in classes:
            is_translatable = False
        else:
            is_translatable = parent.is_translatable
        is_preformatted = parent.is_preformatted or name == "pre"
        return _OpenElement(name, is_translatable, is_preformatted, is_read)

    def _note(
        self,
        kind: Kind,
        element: _OpenElement | None = None,
        text_attributes: frozenset[str] = frozenset(),
    ) -> None:
        """Note a token that starts here, and that belongs to this element or to the open one."""
        line, column = self.getpos()
        token = HtmlToken(kind, "", *(element or self._open[-1]), text_attributes)
        self.found.append((self._line_starts[line - 1] + column, token))


def _by_name(attrs: Attributes) -> dict[str, str]:
    """A tag's attributes in lower case. Of two with one name, the first counts."""
    return {name: (value or "").lower() for name, value in reversed(attrs)}


def _text_attributes(element: str, attrs: Attributes) -> frozenset[str]:
    """The names of the attributes that would hold text for the reader in a tag like this one."""
    attributes = _by_name(attrs)
    if element in ("option", "optgroup", "track"):
        return _TEXT_ATTRIBUTES | {"label"}
    if element == "input" and attributes.get("type") in ("button", "reset", "submit"):
        is_sent = attributes["type"] == "submit" and "name" in attributes  # with its form
        return _TEXT_ATTRIBUTES if is_sent else _TEXT_ATTRIBUTES | {"value"}
    subject = attributes.get("name") or attributes.get("property", "")
    if element == "meta" and _DESCRIPTIONS.fullmatch(subject):
        return _TEXT_ATTRIBUTES | {"content"}
    return _TEXT_ATTRIBUTES
