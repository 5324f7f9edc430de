"""A document as text, with what it takes to write it back as it was saved."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from typing import NamedTuple

from upath import UPath

from ...etl.formats.corpora.languages import is_compatible
from ...etl.formats.encodings import Declaration, Encoding, decode_whole
from ...etl.formats.review_files import ReviewLine
from ...etl.runtime.files.paths import STANDARD_INPUT, STANDARD_INPUT_NAME, open_input
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_DOCUMENT_BYTES


class Languages(NamedTuple):
    """The codes of the languages that a system translates between."""

    source: str
    target: str


class Document(NamedTuple):
    """A file's text, with its line ends as they are."""

    name: str  # in messages
    text: str
    encoding: Encoding

    @classmethod
    def read(cls, path: UPath, declaration: Declaration | None) -> Document:
        """The whole of a file, or of standard input."""
        is_stream = str(path) == STANDARD_INPUT
        name = STANDARD_INPUT_NAME if is_stream else str(path)
        with nullcontext(sys.stdin.buffer) if is_stream else open_input(path) as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(content) > MAX_DOCUMENT_BYTES:
            most = MAX_DOCUMENT_BYTES >> 20
            raise DbicsError(f"{name} has over {most} MiB; translate it in parts")
        return cls.decode(name, content, declaration)

    @classmethod
    def decode(cls, name: str, content: bytes, declaration: Declaration | None) -> Document:
        """A file's bytes, decoded as their byte order mark or declaration says, or as UTF-8."""
        text, encoding = decode_whole(name, content, declaration)
        return cls(name, text, encoding)

    @property
    def newline(self) -> str:
        """What ends its lines."""
        return "\r\n" if "\r\n" in self.text else "\n"

    def encode(self, text: str) -> bytes:
        """A new text, saved as this one was. A character that the encoding lacks is a reference."""
        codec, byte_order_mark = self.encoding
        return byte_order_mark + text.encode(codec, "xmlcharrefreplace")

    def check_language(self, line: int, side: str, declared: str, wanted: str) -> None:
        """Refuse the document if it declares another language than the system's for a side."""
        if declared and not is_compatible(declared, wanted):
            detail = f"the file's {side} language is {declared}, but the system's is {wanted}"
            raise InputError(self.name, line, "wrong language", detail)

    def check_encodable(self, merged_text: str) -> None:
        """Refuse a merge that brings a character which the document's encoding lacks."""
        try:
            merged_text.encode(self.encoding.codec)
        except UnicodeEncodeError as error:
            character = merged_text[error.start]
            detail = f"its encoding, {self.encoding.codec}, lacks the source's {character!r}"
            raise self.merge_refusal(1, detail) from error

    def merge_refusal(self, line: int, detail: str) -> InputError:
        """The error for an output that exists, and that a source cannot be merged into."""
        return InputError(self.name, line, "cannot merge", detail)


class Translated(NamedTuple):
    """A translation in a format that holds one language, with the lines of its review file."""

    document: Document
    lines: list[ReviewLine]
