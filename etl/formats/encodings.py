"""Bytes as text: the encoding that a file states, and Python's decoder for it.

Nothing is guessed. A file that states no encoding is UTF-8.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from typing import IO, NamedTuple

from ...schemas.errors import DbicsError, InputError

Declaration = re.Pattern[bytes]  # finds where a format names its encoding, and captures the name

_CODEC_OF_MARK = {BOM_UTF8: "utf-8", BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # as Python's `surrogateescape` leaves one
_ADVICE = "save the file as UTF-8, or name a corpus's encoding with --encoding"


class Encoding(NamedTuple):
    """How a file's text is saved."""

    codec: str
    byte_order_mark: bytes = b""


def stated_encoding(
    name: str, opening: bytes, declaration: Declaration | None, users_codec: str = ""
) -> Encoding:
    """The encoding of the file that opens with these bytes.

    A byte order mark settles it. After that come the user's word, and the format's declaration.
    """
    for mark, codec in _CODEC_OF_MARK.items():
        if opening.startswith(mark):
            return Encoding(codec, mark)
    declared = declaration.search(opening) if declaration and not users_codec else None
    codec = declared[1].decode() if declared else users_codec or "utf-8"
    try:
        "".encode(codec)
    except (LookupError, UnicodeError) as error:
        line = opening.count(b"\n", 0, declared.start(1)) + 1 if declared else 1
        raise InputError(name, line, "unknown encoding", f"{codec}; {_ADVICE}") from error
    if codec == "utf-8" and b"\0" in opening[:2]:
        raise InputError(name, 1, "wrong encoding", f"this may be UTF-16; {_ADVICE}")
    return Encoding(codec)


@contextmanager
def decoded(
    name: str, stream: IO[bytes], encoding: Encoding, newline: str | None = "\n"
) -> Iterator[TextIOWrapper]:
    """A file's text, in which `encoding_fault` finds any bytes that could not be decoded."""
    stream.read(len(encoding.byte_order_mark))
    try:
        yield TextIOWrapper(stream, encoding.codec, "surrogateescape", newline)
    except UnicodeError as error:
        raise DbicsError(f"{name} is not {encoding.codec} text ({error}); {_ADVICE}") from error


def decode_whole(
    name: str, content: bytes, declaration: Declaration | None = None
) -> tuple[str, Encoding]:
    """A file's text with its line ends, and how it is saved. An undecoded byte is refused."""
    encoding = stated_encoding(name, content, declaration)
    with decoded(name, BytesIO(content), encoding) as file:
        text = file.read()
    if fault := encoding_fault(name, 1, text):
        raise fault
    return text, encoding


def encoding_fault(name: str, first_line: int, text: str) -> InputError | None:
    """The fault at the first undecoded byte of some `decoded` text, if there is one."""
    undecoded = None if text.isascii() else _UNDECODED_BYTE.search(text)
    if not undecoded:
        return None
    line = first_line + text.count("\n", 0, undecoded.start())
    byte = undecoded[0].encode(errors="surrogateescape").hex()
    detail = f"the byte 0x{byte} cannot be decoded; {_ADVICE}"
    return InputError(name, line, "wrong encoding", detail)
