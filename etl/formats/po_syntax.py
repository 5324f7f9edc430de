"""The words of a gettext catalogue: its keywords, strings and comments, as msgfmt reads them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

OBSOLETE_MARK = "#~"

_CONTINUATION = re.compile(r"\\\r?\n")  # a backslash joins a line to the next
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*', re.DOTALL)
_STRINGS = re.compile(rf"\s*(?:{_STRING.pattern})*+")
# A keyword's strings, where another keyword or a comment follows them on the line.
_INNER_STATEMENT = re.compile(
    rf'(?:\s*#~(?!\|))?[^"#]*+(?:{_STRING.pattern})++(?=#|msg|domain)', re.DOTALL
)
_KEYWORD = re.compile(
    r"(?:msgctxt|msgid_plural|msgid|domain|msgstr(?:\s*\[\s*(?P<form>\d{1,4})\s*\])?)(?![\w\[])"
)
_ESCAPE = re.compile(r"\\(?:(?P<octal>[0-7]{1,3})|x(?P<hexadecimal>[0-9a-fA-F]+)|(?P<letter>.))")
_CHARACTER_OF_LETTER = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = str.maketrans({value: f"\\{letter}" for letter, value in _CHARACTER_OF_LETTER.items()})
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")  # as `read_strings` leaves those beyond ASCII


class PoSyntaxError(Exception):
    """What is wrong with the statement that is being read."""


class Statement(NamedTuple):
    """A comment, a blank line, or a keyword or further strings. It is nearly always one line."""

    line: int
    starts_line: bool
    spelling: str  # a catalogue is its statements' spellings end to end
    is_obsolete: bool = False
    keyword: str = ""  # such as msgstr[1]
    strings: str = ""  # the rest, with its quotation marks and escapes

    @property
    def is_comment(self) -> bool:
        """Whether it is no part of a message. The name of a domain is not."""
        return self.keyword == "domain" or not (self.keyword or self.strings)


def read_statements(lines: Iterable[str]) -> Iterator[Statement]:
    """The statements in a catalogue's lines, which have their line ends."""
    for number, line in _joined_lines(lines):
        is_obsolete = line.lstrip().startswith(OBSOLETE_MARK)
        start = 0
        while inner := _INNER_STATEMENT.match(line, start):
            yield _statement(number, start == 0, inner[0], is_obsolete)
            start = inner.end()
        yield _statement(number, start == 0, line[start:], is_obsolete)


def read_strings(strings: str, any_escape: bool) -> str:
    """The text of a statement's strings, in which `decode_bytes` finishes the numeric escapes."""
    if not _STRINGS.fullmatch(strings):
        raise PoSyntaxError(r'a string must end with " on its line; inside it, write \" and \\')
    texts = _STRING.findall(strings)
    if "\\" in strings:
        texts = [_ESCAPE.sub(lambda each: _unescaped(each, any_escape), text) for text in texts]
    return "".join(texts)


def decode_bytes(text: str, codec: str) -> str:
    """A keyword's whole text, with the characters that its escaped bytes spell in a charset."""

    def decode(run: re.Match[str]) -> str:
        """The characters of one run of bytes."""
        return run[0].encode(errors="surrogateescape").decode(codec, "replace")

    return text if text.isascii() else _ESCAPED_BYTES.sub(decode, text)


def spell_string(text: str) -> str:
    """A text as one string."""
    return f'"{text.translate(_ESCAPES)}"'


def _joined_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines with their numbers, where one that ends in a backslash takes the next along.

    A comment such as `# in C:\\` does not swallow a keyword or another comment.
    """
    held: list[str] = []
    start = 1
    for number, line in enumerate(lines, start=1):
        if held and _is_comment(held[0]) and line.lstrip().startswith(("#", "msg")):
            yield start, "".join(held)
            held = []
        if not held:
            start = number
        held.append(line)
        if not line.endswith(("\\\n", "\\\r\n")):
            yield start, "".join(held)
            held = []
    if held:
        yield start, "".join(held)


def _is_comment(spelling: str) -> bool:
    """Whether a line is a comment, also behind the mark of an obsolete entry."""
    content = spelling.lstrip()
    if content.startswith(OBSOLETE_MARK):
        return content.removeprefix(OBSOLETE_MARK).lstrip().startswith(("#", "|"))
    return content.startswith("#")


def _statement(line: int, starts_line: bool, spelling: str, is_obsolete: bool) -> Statement:
    """The statement that has a spelling."""
    if _is_comment(spelling):
        return Statement(line, starts_line, spelling)
    content = _CONTINUATION.sub("", spelling).strip().removeprefix(OBSOLETE_MARK).lstrip()
    start = _KEYWORD.match(content)
    if start is None:
        return Statement(line, starts_line, spelling, is_obsolete, strings=content)
    keyword = f"msgstr[{int(start['form'])}]" if start["form"] else start[0]
    return Statement(line, starts_line, spelling, is_obsolete, keyword, content[start.end() :])


def _unescaped(escape: re.Match[str], any_escape: bool) -> str:
    """What one of C's escapes stands for."""
    letter = escape["letter"]
    if letter is None:
        number = int(escape["octal"], 8) if escape["octal"] else int(escape["hexadecimal"], 16)
        return bytes([number % 256]).decode("ascii", "surrogateescape")
    if letter not in _CHARACTER_OF_LETTER and not any_escape:
        raise PoSyntaxError(rf"{escape[0]} is no escape; write a backslash as \\")
    return _CHARACTER_OF_LETTER.get(letter, escape[0])
