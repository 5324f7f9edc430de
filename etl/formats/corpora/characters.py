"""Corpus files as text: their encodings, their lines, and the characters that a pair may hold."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, TextIOWrapper
from typing import Any, cast

from ....schemas.errors import DbicsError, InputError
from ....schemas.limits import MAX_LINE_BYTES
from .files import CorpusFile

_HEAD_BYTES = 1 << 16  # enough to hold any XML declaration or PO header
_ENCODING_OF_MARK = {BOM_UTF8: "utf-8-sig", BOM_UTF16_LE: "utf-16", BOM_UTF16_BE: "utf-16"}
_ADVICE = "save the file as UTF-8, or name a corpus's encoding with --encoding"

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # as Python's `surrogateescape` leaves one
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLOUR_CODE = r"\x1b\[[0-9;]*m"  # a terminal's, which is dropped whole
# Unicode's controls but tab, LF and CR; a stray byte order mark; and XML's two non-characters.
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]"
_CONTROL = re.compile(f"{_COLOUR_CODE}|{_CONTROL_CHARACTER}")
_SPACING_CONTROLS = "\v\f\x85"  # these stand between words, as Word's manual line break does


def without_controls(text: str) -> str:
    """A text without controls, save tabs and line breaks. One that parts words is a space."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda control: " " if control[0] in _SPACING_CONTROLS else "", text)


def is_unicode(text: str) -> bool:
    """Whether UTF-8 can hold a text: it has no undecoded byte, and no half of a surrogate pair."""
    return not _SURROGATE.search(text)


@contextmanager
def open_text(
    file: CorpusFile, encoding: str, declaration: re.Pattern[bytes] | None = None
) -> Iterator[TextIOWrapper]:
    """Open a file as text, in which `encoding_fault` finds any bytes that could not be decoded.

    A byte order mark settles the encoding. After it come the user's `encoding`, the name that the
    format's `declaration` captures near the file's start, and UTF-8.
    """
    with file.open() as stream:
        buffered = BufferedReader(cast(Any, stream), _HEAD_BYTES)
        head = buffered.peek()
        declared = declaration.search(head) if declaration else None
        encoding = encoding or (declared[1].decode() if declared else "utf-8")
        for mark, marked_encoding in _ENCODING_OF_MARK.items():
            if head.startswith(mark):
                encoding = marked_encoding
        if encoding == "utf-8" and b"\0" in head[:2]:
            raise InputError(str(file), 1, "wrong encoding", f"this may be UTF-16; {_ADVICE}")
        # A lone CR is part of a line, except in a file that has no other line ends.
        newline = "\n" if b"\n" in head else None
        try:
            text = TextIOWrapper(buffered, encoding, "surrogateescape", newline)
        except LookupError as error:
            raise DbicsError(f"{file}: unknown encoding {encoding!r}; {_ADVICE}") from error
        try:
            yield text
        except UnicodeError as error:
            raise DbicsError(f"{file} is not {encoding} text ({error}); {_ADVICE}") from error


def numbered_lines(file: CorpusFile, text: TextIOWrapper) -> Iterator[tuple[int, str]]:
    """The lines of an open file without their line ends, each after its number from 1."""
    lines = iter(lambda: text.readline(MAX_LINE_BYTES + 1), "")
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_LINE_BYTES:
            detail = f"over {MAX_LINE_BYTES:,} characters"
            raise InputError(str(file), number, "line too long", detail)
        yield number, line.rstrip("\r\n")


def encoding_fault(file: CorpusFile, first_line: int, text: str) -> InputError | None:
    """The fault at the first undecoded byte of some text from `open_text`, if there is one."""
    undecoded = None if text.isascii() else _UNDECODED_BYTE.search(text)
    if not undecoded:
        return None
    line = first_line + text.count("\n", 0, undecoded.start())
    byte = undecoded[0].encode(errors="surrogateescape").hex()
    detail = f"the byte 0x{byte} cannot be decoded; {_ADVICE}"
    return InputError(str(file), line, "wrong encoding", detail)
