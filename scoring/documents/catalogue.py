"""The formats of documents. A new one is a file beside this, and a line in the table."""

from collections.abc import Callable
from typing import NamedTuple

from upath import UPath

from ...etl.formats.corpora.files import format_suffix
from ...etl.formats.corpora.xliff import SUFFIXES as XLIFF_SUFFIXES
from ...etl.formats.corpora.xml_stream import XML_ENCODING
from ...etl.formats.encodings import Declaration
from ...etl.formats.po_entries import PO_ENCODING
from .document import Document, Languages
from .html import HTML_ENCODING, translate_page
from .po import translate_po
from .segments import TranslateSegments
from .xliff import translate_xliff

TEXT = "text"  # lines, which are no document


class DocumentFormat(NamedTuple):
    """How to know, translate and decode one kind of file."""

    suffixes: list[str]
    # Gives the whole new text, and asks for the translations of the segments that it finds.
    translate: Callable[[Document, Languages, TranslateSegments], str]
    declaration: Declaration | None = None  # where a file may name its encoding


DOCUMENT_FORMATS = {
    "html": DocumentFormat([".html", ".htm", ".xhtml"], translate_page, HTML_ENCODING),
    "po": DocumentFormat([".po", ".pot"], translate_po, PO_ENCODING),
    "xliff": DocumentFormat(XLIFF_SUFFIXES, translate_xliff, XML_ENCODING),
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
    document_format = DOCUMENT_FORMATS[format]
    document = Document.read(path, document_format.declaration)
    return document.encode(document_format.translate(document, languages, translate))
