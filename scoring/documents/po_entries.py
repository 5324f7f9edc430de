"""Reads a gettext catalogue as entries that keep their lines, so that each can be edited alone."""

import re
from dataclasses import dataclass, field

import polib

from ...schemas.errors import InputError
from .document import Document

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_KEYWORD = re.compile(r"(?:msgctxt|msgid_plural|msgid|msgstr\[\d{1,2}\]|msgstr)(?![\w\[])")
_STRING = re.compile(r'"((?:[^"\\]++|\\[abfnrtv"\\]|\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{2})*+)"\s*')
_STRINGS = re.compile(rf"\s*(?:{_STRING.pattern})*+")
_MAY_FOLLOW = {  # each keyword, and those that may come next in its entry
    "": ("msgctxt", "msgid"),
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr[0]",),
    "msgstr": (),
}


@dataclass
class Field:
    """A keyword's string, and the lines that spell it."""

    text: str = ""
    lines: list[str] = field(default_factory=list)


@dataclass
class Entry:
    """A message with its translations. A catalogue is its entries' lines end to end."""

    line: int = 1  # of its first keyword
    comments: list[str] = field(default_factory=list)  # all the lines since the entry before
    fields: dict[str, Field] = field(default_factory=dict)  # by keyword, in order

    @property
    def is_header(self) -> bool:
        """Whether it is the entry for the empty message, which describes the catalogue."""
        return list(self.fields) == ["msgid", "msgstr"] and not self.text_of("msgid")

    @property
    def flags(self) -> list[str]:
        """Its flags, such as c-format."""
        lines = [line for line in self.comments[self._own_start() :] if line.startswith("#,")]
        return [flag for line in lines for flag in re.findall(r"[^\s,#]+", line)]

    def text_of(self, keyword: str) -> str:
        """A keyword's string, or "" if the entry has none."""
        return self.fields[keyword].text if keyword in self.fields else ""

    def set_text(self, keyword: str, text: str, newline: str) -> None:
        """Give a keyword a new string, which takes a line for each of its own lines."""
        strings = [polib.escape(line).replace("\a", r"\a") for line in _LINE.findall(text)]
        if len(strings) != 1:
            strings.insert(0, "")
        lines = [f'"{string}"{newline}' for string in strings]
        lines[0] = f"{keyword} {lines[0]}"
        self.fields[keyword] = Field(text, lines)

    def mark_fuzzy(self, newline: str) -> None:
        """Add the flag that asks for a review."""
        if "fuzzy" in self.flags:
            return
        own_lines = range(self._own_start(), len(self.comments))
        for position in reversed(own_lines):
            if self.comments[position].startswith("#,"):
                self.comments[position] = "#, fuzzy," + self.comments[position].removeprefix("#,")
                return
        earlier_messages = (each for each in own_lines if self.comments[each].startswith("#|"))
        self.comments.insert(next(earlier_messages, len(self.comments)), f"#, fuzzy{newline}")

    def spell(self) -> str:
        """Its lines as one text."""
        field_lines = [line for each in self.fields.values() for line in each.lines]
        return "".join(self.comments + field_lines)

    def _own_start(self) -> int:
        """The first of its comments that does not belong to an obsolete entry before it."""
        ends = [number for number, line in enumerate(self.comments, 1) if line.startswith("#~")]
        return max(ends, default=0)


def read_entries(document: Document) -> list[Entry]:
    """A catalogue's entries. The last has no fields, and holds the comments that end the file."""
    entries: list[Entry] = []
    waiting: list[str] = []  # comments and blank lines, until the next line shows whose they are
    keyword = ""
    number = 0
    for number, line in enumerate(_LINE.findall(document.text), start=1):
        content = line.strip()
        if not content or content.startswith("#"):
            waiting.append(line)
            continue
        if start := _KEYWORD.match(content):
            if not entries or (keyword.startswith("msgstr") and start[0] in _MAY_FOLLOW[""]):
                entries.append(Entry(number, comments=waiting))
                waiting = []
                keyword = ""
            _check_order(document, number, keyword, start[0])
            keyword = start[0]
            entries[-1].fields[keyword] = Field()
            content = content[start.end() :]
        elif not keyword or not content.startswith('"'):
            detail = "this line is no keyword, string or comment that can stand here"
            raise InputError(document.name, number, "malformed PO", detail)
        entries[-1].fields[keyword].text += _read_strings(document, number, content)
        entries[-1].fields[keyword].lines += [*waiting, line]
        waiting = []
    if keyword and not keyword.startswith("msgstr"):
        raise InputError(document.name, number, "malformed PO", "the last entry has no msgstr")
    return [*entries, Entry(number, comments=waiting)]


def _check_order(document: Document, number: int, previous: str, keyword: str) -> None:
    """Refuse a keyword that cannot follow the one before it."""
    if previous in _MAY_FOLLOW:
        expected = _MAY_FOLLOW[previous]
    else:
        form = int(previous.removeprefix("msgstr[").removesuffix("]"))
        expected = (f"msgstr[{form + 1}]",)
    if keyword not in expected:
        detail = f"{keyword} stands where {' or '.join(expected) or 'msgid'} should"
        raise InputError(document.name, number, "malformed PO", detail)


def _read_strings(document: Document, number: int, content: str) -> str:
    """The text of the strings on one line. They have C's escapes, which stand for bytes."""
    if not _STRINGS.fullmatch(content):
        detail = r'a string must end with " on its line; inside it, write \" and \\'
        raise InputError(document.name, number, "malformed PO", detail)
    escaped = "".join(_STRING.findall(content))
    return escaped.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
