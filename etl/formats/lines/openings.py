"""Files that would pass for lines of text, and are not: they are known by how they open."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from ....schemas.errors import InputError

_PROBED_BYTES = 4096  # room for an XML prologue, or for the comments that open a catalogue
_XML_PROLOGUE = rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+"
_CORPUS_ROOT = re.compile(_XML_PROLOGUE + rb"<(tmx|xliff|tbx|martif)[\s>]", re.DOTALL)
_TEST_SET_ROOT = re.compile(
    _XML_PROLOGUE + rb"<(mteval|dataset|srcset|refset|tstset)\b[^<>]*>\s*<", re.DOTALL | re.I
)
_PO_HEADER = re.compile(rb'(?:#.*\n|\s)*+msgid ""\r?\nmsgstr "')


def check_line_ends(path: str, text: bytes | bytearray) -> None:
    """Refuse a file, by its first lines, if they end in CR alone."""
    if b"\n" not in text and b"\r" in text.rstrip(b"\r"):
        detail = "lines must end in LF or CRLF; convert the file with tr '\\r' '\\n'"
        raise InputError(path, 1, "lines end in CR alone", detail)


def check_opening(path: str, text: bytes | bytearray, is_test_set: bool = False) -> None:
    """Refuse a file, by its first lines, if it is UTF-16 or a corpus file, or ends them in CR.

    A test set in SGML or XML is refused too, unless the caller reads those.
    """
    if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InputError(path, 1, "invalid UTF-8", "it is UTF-16; save it as UTF-8")
    check_line_ends(path, text)
    opening = bytes(text[:_PROBED_BYTES])
    root = _CORPUS_ROOT.match(opening)
    if root or _PO_HEADER.match(opening):
        name = root[1].decode().upper().replace("MARTIF", "TBX") if root else "PO"
        detail = f"it is in {name} format; give it as a CORPUS, or translate it with --format"
        raise InputError(path, 1, "not plain text", detail)
    if not is_test_set and _TEST_SET_ROOT.match(opening):
        detail = "it is a test set in SGML or XML, which only an experiment's recipe takes"
        raise InputError(path, 1, "not plain text", detail)
