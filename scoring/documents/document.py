"""A document as text, with what it takes to write it back as it was saved."""

from __future__ import annotations

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from typing import NamedTuple

from ...etl.formats.corpora.languages import is_compatible
from ...schemas.errors import InputError

_ENCODING_OF_MARK = {BOM_UTF8: "utf-8", BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}


class Languages(NamedTuple):
    """The codes of the languages that a system translates between."""

    source: str
    target: str


class Document(NamedTuple):
    """A file's text, with its line ends as they are."""

    name: str  # in messages
    text: str
    encoding: str = "utf-8"
    byte_order_mark: bytes = b""

    @classmethod
    def decode(cls, name: str, content: bytes, declaration: re.Pattern[bytes]) -> Document:
        """A file's bytes, decoded as their byte order mark or declaration says, or as UTF-8."""
        mark = next(filter(content.startswith, _ENCODING_OF_MARK), b"")
        declared = declaration.search(content)
        encoding = _ENCODING_OF_MARK.get(mark) or (declared[1].decode() if declared else "utf-8")
        content = content.removeprefix(mark)
        if encoding == "utf-8" and b"\0" in content[:2]:
            raise InputError(name, 1, "wrong encoding", "this may be UTF-16; save it as UTF-8")
        try:
            return cls(name, content.decode(encoding), encoding, mark)
        except LookupError as error:
            line = content.count(b"\n", 0, content.find(encoding.encode())) + 1
            raise InputError(name, line, "unknown encoding", encoding) from error
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            detail = f"the byte {content[error.start]:#x} is not {encoding}; save the file as UTF-8"
            raise InputError(name, line, "wrong encoding", detail) from error

    def encode(self, text: str) -> bytes:
        """A new text, saved as this one was. A character that the encoding lacks is a reference."""
        return self.byte_order_mark + text.encode(self.encoding, "xmlcharrefreplace")

    def check_language(self, line: int, side: str, declared: str, wanted: str) -> None:
        """Refuse the document if it declares another language than the system's for a side."""
        if declared and not is_compatible(declared, wanted):
            detail = f"the file's {side} language is {declared}, but the system's is {wanted}"
            raise InputError(self.name, line, "wrong language", detail)
