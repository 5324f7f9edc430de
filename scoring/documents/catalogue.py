"""The formats of documents. A new one is a file beside this, and a line in the table."""

from collections.abc import Callable
from typing import NamedTuple

from upath import UPath

from ...etl.formats.corpora.files import format_suffix
from ...etl.formats.corpora.json_catalogues import SUFFIXES as JSON_SUFFIXES
from ...etl.formats.corpora.xliff import SUFFIXES as XLIFF_SUFFIXES
from ...etl.formats.corpora.xml_stream import XML_ENCODING
from ...etl.formats.encodings import Declaration
from ...etl.formats.po_entries import PO_ENCODING
from ...etl.formats.review_files import read_review_lines
from ...schemas.errors import InputError
from .document import Document, Languages, Translated
from .html import HTML_ENCODING, translate_page
from .json_catalogue import update_json
from .markdown import update_markdown
from .other_formats import check_not_structured
from .po import translate_po
from .po_merging import merge_po
from .segments import TranslateSegments
from .xliff import translate_xliff
from .xliff_merging import merge_xliff

TEXT = "text"  # lines, which are no document

Update = Callable[[Document, Translated | None, Languages, TranslateSegments], Translated]


class DocumentFormat(NamedTuple):
    """How to know, translate and decode one kind of file."""

    suffixes: list[str]
    # Gives the whole new text, and asks for the translations of the segments that it finds.
    translate: Callable[[Document, Languages, TranslateSegments], str] | None = None
    declaration: Declaration | None = None  # where a file may name its encoding
    # For a bilingual format: gives the text of an output that exists, with what a source adds.
    merge: Callable[[Document, Document, Languages], str] | None = None
    # In place of `translate`, for a format with a review file: also keeps an earlier translation.
    update: Update | None = None
    has_keys: bool = False  # by which an output is merged into even without a review file


DOCUMENT_FORMATS = {
    "html": DocumentFormat([".html", ".htm", ".xhtml"], translate_page, HTML_ENCODING),
    "json": DocumentFormat(JSON_SUFFIXES, update=update_json, has_keys=True),
    "markdown": DocumentFormat([".md", ".markdown"], update=update_markdown),
    "po": DocumentFormat([".po", ".pot"], translate_po, PO_ENCODING, merge_po),
    "xliff": DocumentFormat(XLIFF_SUFFIXES, translate_xliff, XML_ENCODING, merge_xliff),
}


def document_format_of(path: UPath) -> str:
    """The format of a document with this name, such as "po" for `fr.po.gz`, or else ""."""
    suffix = format_suffix(path.name)
    return next((name for name, each in DOCUMENT_FORMATS.items() if suffix in each.suffixes), "")


def format_from_name(path: UPath) -> str:
    """The format of a file with this name. The default is text, unless the name says otherwise."""
    if format := document_format_of(path):
        return format
    check_not_structured(path)
    return TEXT


def is_bilingual(format: str) -> bool:
    """Whether a format holds both languages, so that an output which exists can be merged into."""
    return format in DOCUMENT_FORMATS and DOCUMENT_FORMATS[format].merge is not None


def translate_document(
    path: UPath,
    format: str,
    languages: Languages,
    translate: TranslateSegments,
    merge_into: UPath | None = None,
) -> bytes:
    """The translation of a file, or of standard input, saved in the way that it was.

    `merge_into` is a bilingual file that exists. The result is then that file, saved as it was,
    with what it lacks of the source added and filled.
    """
    document_format = DOCUMENT_FORMATS[format]
    assert document_format.translate, "a format with a review file is updated"
    source = Document.read(path, document_format.declaration)
    if merge_into is None:
        return source.encode(document_format.translate(source, languages, translate))

    existing = Document.read(merge_into, document_format.declaration)
    merged = _merged(source, existing, document_format, languages)
    return merged.encode(document_format.translate(merged, languages, translate))


def update_document(
    path: UPath,
    format: str,
    languages: Languages,
    translate: TranslateSegments,
    merge_into: UPath | None = None,
) -> Translated:
    """What `translate_document` is, for a format that has a review file."""
    document_format = DOCUMENT_FORMATS[format]
    assert document_format.update, "only a format with a review file is updated"
    source = Document.read(path, document_format.declaration)
    earlier = None
    if merge_into is not None:
        existing = Document.read(merge_into, document_format.declaration)
        if existing.text.strip():
            earlier = Translated(existing, read_review_lines(merge_into))
    return document_format.update(source, earlier, languages, translate)


def _merged(
    source: Document, existing: Document, document_format: DocumentFormat, languages: Languages
) -> Document:
    """An output that exists, with what a source adds. An empty one has nothing to keep."""
    assert document_format.merge, "only a bilingual format is merged into"
    if not existing.text.strip():
        return source
    try:
        text = document_format.merge(source, existing, languages)
        existing.check_encodable(text)
    except InputError as error:
        if error.path != existing.name:
            raise
        detail = f"{error.detail}. The output exists, and is left as it was; name another --out"
        raise InputError(error.path, error.line, error.reason, detail) from error
    return existing._replace(text=text)
