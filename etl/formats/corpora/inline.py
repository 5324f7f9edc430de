"""The text of a TMX or XLIFF segment, with its inline elements written as tags and placeholders.

An inline element stands for a code: markup of the original document, such as bold or a variable.
Where the file has the code's native form, and that is a tag or a placeholder, the text gets it.
Otherwise the text gets neutral tags: `<g1>` and `</g1>` around words, or `<x1/>` alone.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..xliff_marks import holds_text
from .xml_stream import Element, local_name

_WRAPPING = ("g", "pc")  # these hold the text that their code applies to
_OPENING = ("bpt", "bx", "sc")
_CLOSING = ("ept", "ex", "ec")
_STANDALONE = ("ph", "x", "it", "ut")
_WITH_NATIVE_CODE = ("bpt", "ept", "ph", "it", "ut")

_TAG_OR_PLACEHOLDER = re.compile(
    r"""(?:
        </?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>           # <b>, but not Word's <w:r>
      | %(?:\(\w+\)|\d+\$)?[-+\#0]*[\d.*]*l{0,2}[A-Za-z@] | %\d+   # %s, %(name)s, %1
      | [$%]?\{[\w.:,!\#-]*\} | \{\{[^{}]+\}\}      # {0}, ${name}, {{ name }}
      | &\#?\w+;                                    # &nbsp;
    )++""",
    re.VERBOSE,
)
_MEMOQ_WRAPPER = re.compile(r'</?mq:rxt(?:-req)?\s[^<>]*?\bval="([^"]*)"[^<>]*>')
_CODE_POINT = re.compile("[0-9a-fA-F]{1,4}")


@dataclass
class InlineCodes:
    """What the two sides of a pair share, so that a code gets one number on both."""

    original_data: Mapping[str, str] = field(default_factory=dict)  # XLIFF 2's codes, by id
    numbers: dict[tuple[str, str, int], int] = field(default_factory=dict)  # see `_number`


@dataclass
class _Code:
    """One code in a segment: a standalone one, or one end of a pair."""

    role: Literal["opening", "closing", "standalone"]
    identity: str  # the same on the other side of the pair
    link: str  # the same at the other end of a paired code
    native: str  # its native form if that is a tag or a placeholder, or else ""
    closing: "_Code | None" = None  # of an opening code, if the segment has it
    text: str = ""  # what the segment's text gets for it


def inline_text(element: Element, codes: InlineCodes) -> str:
    """The content of a segment's element as text. Give both sides of a pair the same `codes`."""
    pieces = list(_pieces(element, codes.original_data))
    segment_codes = [piece for piece in pieces if isinstance(piece, _Code)]
    if segment_codes:
        _pair_up(segment_codes)
        _spell(segment_codes, codes)
    return "".join(piece.text if isinstance(piece, _Code) else piece for piece in pieces)


def text_without_codes(element: Element) -> str:
    """The content of a segment's element as text, with nothing for its codes."""
    return "".join(piece for piece in _pieces(element, {}) if isinstance(piece, str))


def _pieces(element: Element, original_data: Mapping[str, str]) -> Iterator[str | _Code]:
    """The text and the codes in an element, in order."""
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in _WRAPPING:
            identity = child.get("id", "")
            yield _Code("opening", identity, f"{name} {identity}", "")
            yield from _pieces(child, original_data)
            yield _Code("closing", identity, f"{name} {identity}", "")
        elif name in _OPENING + _CLOSING + _STANDALONE:
            yield _read_code(child, original_data)
        elif name == "cp":
            yield _character(child.get("hex", ""))
        elif holds_text(name, child.attrib):
            yield from _pieces(child, original_data)  # `hi` and `mrk` only annotate their text
        yield child.tail or ""


def _read_code(element: Element, original_data: Mapping[str, str]) -> _Code:
    """The code that an element stands for, which holds no text to translate."""
    name = local_name(element)
    content = "".join(element.itertext()) or original_data.get(element.get("dataRef", ""), "")
    content = _MEMOQ_WRAPPER.sub(lambda wrapper: html.unescape(wrapper[1]), content)
    is_native = name in _WITH_NATIVE_CODE and _TAG_OR_PLACEHOLDER.fullmatch(content)
    native = content if is_native else ""
    # TMX matches the sides by `x` and the ends by `i`. XLIFF has `id`, and `rid` or `startRef`.
    identity = element.get("x") or element.get("id") or content or element.get("i", "")
    link = element.get("i") or element.get("rid") or element.get("startRef") or element.get("id")
    if name in _OPENING:
        return _Code("opening", identity, link or "", native)
    if name in _CLOSING:
        return _Code("closing", identity, link or "", native)
    return _Code("standalone", identity, "", native)


def _character(code_point: str) -> str:
    """The character that XLIFF 2's `cp` gives in hexadecimal, or "" if it is none."""
    if not _CODE_POINT.fullmatch(code_point):
        return ""
    return chr(int(code_point, 16)).encode(errors="ignore").decode()


def _pair_up(segment_codes: list[_Code]) -> None:
    """Give each opening code its closing one, where the two nest well with the other pairs."""
    open_codes: list[_Code] = []
    open_links: Counter[str] = Counter()
    for code in segment_codes:
        if code.role == "opening":
            open_codes.append(code)
            open_links[code.link] += 1
        elif code.role == "closing" and open_links[code.link]:
            while open_codes[-1].link != code.link:
                overlapping = open_codes.pop()
                open_links[overlapping.link] -= 1
            open_codes.pop().closing = code
            open_links[code.link] -= 1


def _spell(segment_codes: list[_Code], codes: InlineCodes) -> None:
    """Set the text of each code. One end of a pair without the other counts as standalone."""
    seen: Counter[tuple[str, str]] = Counter()
    for code in segment_codes:
        closing = code.closing
        if closing is None:
            code.text = code.text or code.native or f"<x{_number('x', code, seen, codes)}/>"
        elif code.native and closing.native and code.native != closing.native:  # memoQ has {}, {}
            code.text = code.native
            closing.text = closing.native
        else:
            number = _number("g", code, seen, codes)
            code.text = f"<g{number}>"
            closing.text = f"</g{number}>"


def _number(letter: str, code: _Code, seen: Counter[tuple[str, str]], codes: InlineCodes) -> int:
    """The number from 1 of a code's neutral tag. Codes of one identity match in their order."""
    seen[letter, code.identity] += 1
    key = (letter, code.identity, seen[letter, code.identity])
    return codes.numbers.setdefault(key, len(codes.numbers) + 1)
