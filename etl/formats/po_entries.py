"""Reads a gettext catalogue as entries that keep their lines, so that each can be edited alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...schemas.errors import InputError
from .standing import Standing

# A template says CHARSET, and a file that says ASCII may have gained UTF-8 since.
PO_ENCODING = re.compile(rb"Content-Type:[^\n]*?charset=(?!CHARSET|ASCII)([\w.-]+)")

# gettext has no mark for a machine's work. msgmerge keeps a translator's comment, but no new flag.
MACHINE_COMMENT = "# Machine-translated by dbics"

_OBSOLETE_MARK = "#~"
_PROGRAMS_COMMENT = re.compile(r"\s*#[.:,|!]")
_KEYWORD = re.compile(r"(?:msgctxt|msgid_plural|msgid|msgstr\[\d{1,2}\]|msgstr)(?![\w\[])")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"\s*')
_STRINGS = re.compile(rf"\s*(?:{_STRING.pattern})*+")
_ESCAPE = re.compile(r"((?:\\[0-3][0-7]{2}|\\[0-7]{1,2}|\\x[0-9a-fA-F]{2})+)|\\(.)")
_CHARACTER_OF_LETTER = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPES = str.maketrans({value: f"\\{letter}" for letter, value in _CHARACTER_OF_LETTER.items()})
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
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
    is_obsolete: bool = False

    @property
    def is_header(self) -> bool:
        """Whether it is the entry for the empty message, which describes the catalogue."""
        is_bare = not self.text_of("msgid") and list(self.fields) == ["msgid", "msgstr"]
        return is_bare and not self.is_obsolete

    @property
    def first_line(self) -> int:
        """The line of its first comment, or else of its first keyword."""
        for position, comment in enumerate(self.comments):
            if comment.strip():
                return self.line - len(self.comments) + position
        return self.line

    @property
    def flags(self) -> list[str]:
        """Its flags, such as c-format."""
        lines = [line for line in self.comments if _holds_flags(line)]
        return [flag for line in lines for flag in re.findall(r"[^\s,#]+", line)]

    @property
    def standing(self) -> Standing:
        """Its translation's standing. A reviewer approves one by removing its fuzzy flag."""
        if "fuzzy" not in self.flags:
            return Standing.APPROVED
        return Standing.MACHINE_MADE if self._has_machine_comment() else Standing.DRAFT

    @property
    def translations(self) -> list[str]:
        """Its msgstr, or each of its plural forms."""
        return [each.text for keyword, each in self.fields.items() if keyword.startswith("msgstr")]

    def text_of(self, keyword: str) -> str:
        """A keyword's string, or "" if the entry has none."""
        return self.fields[keyword].text if keyword in self.fields else ""

    def header_value(self, name: str) -> str:
        """The value that a header gives a name such as Language, or "" if it gives none."""
        value = re.search(f"^{name}:(.*)", self.text_of("msgstr"), re.MULTILINE)
        return value[1].strip() if value else ""

    def set_text(self, keyword: str, text: str, newline: str) -> None:
        """Give a keyword a new string, which takes a line for each of its own lines."""
        strings = [line.translate(_ESCAPES) for line in _LINE.findall(text)]
        if len(strings) != 1:
            strings.insert(0, "")
        lines = [f'"{string}"{newline}' for string in strings]
        lines[0] = f"{keyword} {lines[0]}"
        self.fields[keyword] = Field(text, lines)

    def mark_machine_made(self, newline: str) -> None:
        """Say that a machine wrote its translation, and ask for a review."""
        self.mark_fuzzy(newline)
        if not self._has_machine_comment():
            # A translator's comments come before those of programs, among which is now the flag.
            is_programs = [bool(_PROGRAMS_COMMENT.match(line)) for line in self.comments]
            self.comments.insert(is_programs.index(True), MACHINE_COMMENT + newline)

    def mark_fuzzy(self, newline: str) -> None:
        """Add the flag that asks for a review."""
        if "fuzzy" in self.flags:
            return
        positions = range(len(self.comments))
        for position in reversed(positions):
            if _holds_flags(self.comments[position]):
                self.comments[position] = self.comments[position].replace("#,", "#, fuzzy,", 1)
                return
        earlier_messages = (each for each in positions if self.comments[each].startswith("#|"))
        self.comments.insert(next(earlier_messages, len(self.comments)), f"#, fuzzy{newline}")

    def spell(self) -> str:
        """Its lines as one text."""
        field_lines = [line for each in self.fields.values() for line in each.lines]
        return "".join(self.comments + field_lines)

    def _has_machine_comment(self) -> bool:
        """Whether it has the comment that `mark_machine_made` adds."""
        return any(line.strip() == MACHINE_COMMENT for line in self.comments)


def read_entries(name: str, lines: Iterable[str], any_escape: bool = False) -> Iterator[Entry]:
    """The entries in a catalogue's lines. The last has no fields, only the closing comments.

    With `any_escape`, a backslash that starts none of C's escapes is text, and no fault.
    """
    entry = Entry()
    waiting: list[str] = []  # comments and blank lines, until the next line shows whose they are
    keyword = ""
    number = 0
    try:
        for number, line in enumerate(lines, start=1):
            content = line.strip()
            is_obsolete = content.startswith(_OBSOLETE_MARK)
            if is_obsolete:
                content = content.removeprefix(_OBSOLETE_MARK).lstrip()
            if not content or content[0] == "#" or (is_obsolete and content[0] == "|"):
                waiting.append(line)
                continue
            if start := _KEYWORD.match(content):
                if keyword.startswith("msgstr") and start[0] in _MAY_FOLLOW[""]:
                    yield entry
                    keyword = ""
                if not keyword:
                    entry = Entry(number, waiting, is_obsolete=is_obsolete)
                    waiting = []
                _check_order(keyword, start[0])
                keyword = start[0]
                entry.fields[keyword] = Field()
                content = content[start.end() :]
            elif not keyword or content[0] != '"':
                raise _LineError("this line is no keyword, string or comment that can stand here")
            if is_obsolete != entry.is_obsolete:
                raise _LineError(f"only some lines of this entry start with {_OBSOLETE_MARK}")
            entry.fields[keyword].text += _read_strings(content, any_escape)
            entry.fields[keyword].lines += [*waiting, line]
            waiting = []
        if keyword and not keyword.startswith("msgstr"):
            raise _LineError("the last entry has no msgstr")
    except _LineError as fault:
        raise InputError(name, number, "malformed PO", str(fault)) from None
    if keyword:
        yield entry
    yield Entry(number + 1, waiting)


class _LineError(Exception):
    """What is wrong with the line that is being read."""


def _holds_flags(comment: str) -> bool:
    """Whether a comment is one that lists an entry's flags."""
    return comment.lstrip().startswith("#,")


def _check_order(previous: str, keyword: str) -> None:
    """Refuse a keyword that cannot follow the one before it."""
    if previous in _MAY_FOLLOW:
        expected = _MAY_FOLLOW[previous]
    else:
        form = int(previous.removeprefix("msgstr[").removesuffix("]"))
        expected = (f"msgstr[{form + 1}]",)
    if keyword not in expected:
        raise _LineError(f"{keyword} stands where {' or '.join(expected) or 'msgid'} should")


def _read_strings(content: str, any_escape: bool) -> str:
    """The text of the strings on one line."""
    if not _STRINGS.fullmatch(content):
        raise _LineError(r'a string must end with " on its line; inside it, write \" and \\')
    escaped = "".join(_STRING.findall(content))
    if "\\" not in escaped:
        return escaped
    return _ESCAPE.sub(lambda escape: _unescaped(escape, any_escape), escaped)


def _unescaped(escape: re.Match[str], any_escape: bool) -> str:
    """What one of C's escapes stands for. A run of numbers stands for bytes of UTF-8."""
    numbers, letter = escape.groups()
    if numbers:
        return numbers.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    if letter not in _CHARACTER_OF_LETTER and not any_escape:
        raise _LineError(rf"{escape[0]} is no escape; write a backslash as \\")
    return _CHARACTER_OF_LETTER.get(letter, escape[0])
