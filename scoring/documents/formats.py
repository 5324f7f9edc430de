"""The formats of document that `translate` knows, and the translation of a file in any of them."""

import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from upath import UPath

from ...etl.formats.corpora.files import FORMAT_OF_SUFFIX, format_suffix
from ...etl.formats.corpora.po import PO_ENCODING
from ...etl.formats.corpora.xml_stream import XML_ENCODING
from ...etl.runtime.files.paths import open_input
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_DOCUMENT_BYTES
from ..decoding.source_input import STANDARD_INPUT
from .document import Document, Languages
from .html import HTML_ENCODING, translate_html
from .po import translate_po
from .segments import TranslateSegments
from .xliff import translate_xliff

TEXT = "text"  # lines, which are no document


class DocumentFormat(NamedTuple):
    """How to know, read and translate one kind of file."""

    suffixes: list[str]
    declared_encoding: re.Pattern[bytes]
    translate: Callable[[Document, Languages, TranslateSegments], str]


def _translate_page(document: Document, languages: Languages, translate: TranslateSegments) -> str:
    """One HTML document's translation."""
    return translate_html([document.text], translate)[0]


_XLIFF_SUFFIXES = [suffix for suffix, name in FORMAT_OF_SUFFIX.items() if name == "XLIFF"]
DOCUMENT_FORMATS = {
    "html": DocumentFormat([".html", ".htm", ".xhtml"], HTML_ENCODING, _translate_page),
    "po": DocumentFormat([".po", ".pot"], PO_ENCODING, translate_po),
    "xliff": DocumentFormat(_XLIFF_SUFFIXES, XML_ENCODING, translate_xliff),
}


def format_from_name(path: UPath) -> str:
    """The format of a file with this name, such as "po" for `fr.po.gz`. The default is text."""
    for name, document_format in DOCUMENT_FORMATS.items():
        if format_suffix(path.name) in document_format.suffixes:
            return name
    return TEXT


def translate_document(
    path: UPath, format: str, languages: Languages, translate: TranslateSegments
) -> bytes:
    """The translation of a file, or of standard input, saved in the way that it was."""
    if str(path) == STANDARD_INPUT:
        name = "standard input"
        content = sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1)
    else:
        name = str(path)
        with open_input(path) as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise DbicsError(f"{name} has over {MAX_DOCUMENT_BYTES >> 20} MiB; translate it in parts")
    document_format = DOCUMENT_FORMATS[format]
    document = Document.decode(name, content, document_format.declared_encoding)
    return document.encode(document_format.translate(document, languages, translate))
