"""Reads a gettext catalogue as entries that keep their lines, so that each can be edited alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ...schemas.errors import InputError
from .encodings import stated_encoding
from .po_syntax import (
    OBSOLETE_MARK,
    PoSyntaxError,
    Statement,
    decode_bytes,
    read_statements,
    read_strings,
    spell_string,
)
from .standing import Standing

# A template says CHARSET, and a file that says ASCII may have gained UTF-8 since.
PO_ENCODING = re.compile(rb"Content-Type:[^\n]*?charset=(?!CHARSET|ASCII)([\w.-]+)")

# gettext has no mark for a machine's work. msgmerge keeps a translator's comment, but no new flag.
MACHINE_COMMENT = "# Machine-translated by dbics"
PROBLEM_COMMENT = "# dbics: "  # starts a line that tells the reviewer of a problem

_PROGRAMS_COMMENT = re.compile(r"\s*#[.:,|!=]")
_FLAGS = re.compile(r"\s*(?:#~\s*)?#[,!=](.*)")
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
    first_line: int = 1  # from which it has lines to itself; else that of the entry before

    @property
    def is_header(self) -> bool:
        """Whether it is the entry for the empty message, which describes the catalogue."""
        is_bare = not self.text_of("msgid") and list(self.fields) == ["msgid", "msgstr"]
        return is_bare and not self.is_obsolete

    @property
    def flags(self) -> list[str]:
        """Its flags, such as c-format."""
        lists = filter(None, map(_FLAGS.match, self.comments))
        return [flag for listed in lists for flag in re.findall(r"[^\s,#]+", listed[1])]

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
        strings = _LINE.findall(text)
        if len(strings) != 1:
            strings.insert(0, "")
        lines = [spell_string(string) + newline for string in strings]
        lines[0] = f"{keyword} {lines[0]}"
        self.fields[keyword] = Field(text, lines)

    def mark_machine_made(self, newline: str, problems: Iterable[str] = ()) -> None:
        """Say that a machine wrote its translation, with any problems, and ask for a review."""
        self.mark_fuzzy(newline)
        self.comments = [line for line in self.comments if not line.startswith(PROBLEM_COMMENT)]
        added = [] if self._has_machine_comment() else [MACHINE_COMMENT]
        added += [PROBLEM_COMMENT + problem.rstrip("\\") for problem in problems]
        # A translator's comments come before those of programs, among which is now the flag.
        place = [bool(_PROGRAMS_COMMENT.match(line)) for line in self.comments].index(True)
        self.comments[place:place] = [comment + newline for comment in added]

    def mark_fuzzy(self, newline: str) -> None:
        """Add the flag that asks for a review."""
        if "fuzzy" in self.flags:
            return
        positions = range(len(self.comments))
        for position in reversed(positions):
            if self.comments[position].lstrip().startswith("#,"):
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
    codec = "utf-8"
    for entry in _gather_entries(name, read_statements(lines), any_escape):
        if entry.is_header:
            codec = _charset(entry)
        for each in entry.fields.values():
            each.text = decode_bytes(each.text, codec)
        yield entry


def _gather_entries(
    name: str, statements: Iterable[Statement], any_escape: bool
) -> Iterator[Entry]:
    """The entries that some statements make up."""
    entry = Entry()
    waiting: list[Statement] = []  # comments and blank lines, until it shows whose they are
    keyword = ""
    line = 0
    try:
        for statement in statements:
            line = statement.line
            if statement.is_comment:
                waiting.append(statement)
                continue
            if keyword.startswith("msgstr") and statement.keyword in _MAY_FOLLOW[""]:
                yield entry
                keyword = ""
            if not keyword:
                entry = _start_entry(statement, waiting, entry)
                waiting = []
            if statement.keyword:
                _check_order(keyword, statement.keyword)
                keyword = statement.keyword
                entry.fields[keyword] = Field()
            elif not keyword or not statement.strings.startswith('"'):
                raise PoSyntaxError("this line is no keyword, string or comment that fits here")
            if statement.is_obsolete != entry.is_obsolete:
                raise PoSyntaxError(f"only some lines of this entry start with {OBSOLETE_MARK}")
            entry.fields[keyword].text += read_strings(statement.strings, any_escape)
            entry.fields[keyword].lines += [each.spelling for each in [*waiting, statement]]
            waiting = []
        if keyword and not keyword.startswith("msgstr"):
            raise PoSyntaxError("the last entry has no msgstr")
    except PoSyntaxError as fault:
        raise InputError(name, line, "malformed PO", str(fault)) from None
    if keyword:
        yield entry
    yield Entry(line + 1, [each.spelling for each in waiting])


def _start_entry(first: Statement, comments: list[Statement], previous: Entry) -> Entry:
    """An entry without fields, from its first keyword and the comments since the entry before."""
    own_lines = [
        each.line for each in [*comments, first] if each.starts_line and each.spelling.strip()
    ]
    return Entry(
        line=first.line,
        comments=[each.spelling for each in comments],
        is_obsolete=first.is_obsolete,
        first_line=min(own_lines, default=previous.first_line),
    )


def _charset(header: Entry) -> str:
    """The codec that a header names. If it names none that is known, that is UTF-8."""
    fields = header.text_of("msgstr").encode(errors="replace")
    try:
        return stated_encoding("", fields, PO_ENCODING).codec
    except InputError:
        return "utf-8"


def _check_order(previous: str, keyword: str) -> None:
    """Refuse a keyword that cannot follow the one before it."""
    if previous in _MAY_FOLLOW:
        expected = _MAY_FOLLOW[previous]
    else:
        form = int(previous.removeprefix("msgstr[").removesuffix("]"))
        expected = (f"msgstr[{form + 1}]",)
    if keyword not in expected:
        raise PoSyntaxError(f"{keyword} stands where {' or '.join(expected) or 'msgid'} should")
