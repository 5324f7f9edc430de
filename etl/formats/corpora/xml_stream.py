"""Streams the elements of an XML file in flat memory, with entities and the network off."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from lxml import etree

from ....schemas.errors import InputError
from ....schemas.limits import MAX_XML_DEPTH
from ..encodings import encoding_fault
from .characters import without_controls
from .files import CorpusFile

Element: TypeAlias = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_CHUNK_CHARACTERS = 1 << 16
# A declaration that can be read as ASCII and says UTF-16 is wrong: the file was converted.
XML_ENCODING = re.compile(rb"""\A\s*<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-?16))([\w.-]+)""")
_REFERENCE = re.compile(r"&#(?:x0*([0-9a-fA-F]{1,4})|0*([0-9]{1,5}));")
_BLANKS_BEFORE_DECLARATION = re.compile(r"\A(\s+)(<\?xml[^>]*>)")  # XML allows them only after it
_UNDECLARED_ENTITY = (
    etree.ErrorTypes.WAR_UNDECLARED_ENTITY,
    etree.ErrorTypes.ERR_UNDECLARED_ENTITY,
)
_CUT_REFERENCE = re.compile(r"&#?\w{0,16}\Z")


def stream_elements(
    file: CorpusFile, encoding: str, root_names: Sequence[str], names: Collection[str]
) -> Iterator[Element]:
    """The elements with these local names, each as soon as it is whole.

    An element's ancestors and their attributes can be read from it. It is dropped, with all that
    came before it, when the next is asked for. A file with another root is refused.
    """
    # Trados embeds the whole original document in one text node, hence `huge_tree`.
    parser = etree.XMLPullParser(
        events=("start", "end"),
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    depth = 0
    for event, element in _parse(file, encoding, parser):
        if event == "start":
            if depth == 0:
                _check_document(file, element.getroottree(), root_names)
            depth += 1
            if depth > MAX_XML_DEPTH:
                detail = f"elements are nested over {MAX_XML_DEPTH} deep"
                raise InputError(str(file), element.sourceline, "XML too deep", detail)
            continue
        depth -= 1
        if local_name(element) in names:
            yield element
            _drop_up_to(element)


def local_name(element: Element) -> str:
    """An element's name without its namespace, which differs between versions and tools."""
    return str(element.tag).rpartition("}")[2]


def language_code(element: Element) -> str:
    """An element's language, which old versions of TMX and TBX have in `lang`, or else ""."""
    return str(element.get(XML_LANG) or element.get("lang", ""))


def _parse(
    file: CorpusFile, encoding: str, parser: etree.XMLPullParser
) -> Iterator[tuple[str, Element]]:
    """The start and the end of every element. XML that is not well formed is refused."""
    try:
        for chunk in allowed_text(file, encoding):
            parser.feed(chunk.encode())
            for error in parser.feed_error_log.filter_types(_UNDECLARED_ENTITY):
                raise InputError(str(file), error.line, "malformed XML", error.message)
            yield from parser.read_events()
        parser.close()
        yield from parser.read_events()
    except etree.XMLSyntaxError as error:
        # What came before the error may show its cause, such as entities or deep nesting.
        yield from parser.read_events()
        raise InputError(str(file), error.lineno or 1, "malformed XML", error.msg) from error


def allowed_text(file: CorpusFile, encoding: str) -> Iterator[str]:
    """A file's text in chunks, without the control characters that XML forbids and tools write."""
    with file.open_text(encoding, XML_ENCODING) as (text, _):
        line = 1
        held_back = ""  # what may be the start of a reference
        while chunk := text.read(_CHUNK_CHARACTERS):
            if fault := encoding_fault(str(file), line, chunk):
                raise fault
            whole = held_back + chunk
            if line == 1:
                whole = _BLANKS_BEFORE_DECLARATION.sub(r"\2\1", whole)
            line += chunk.count("\n")
            cut = _CUT_REFERENCE.search(whole, max(whole.rfind("&"), 0))
            held_back = cut[0] if cut else ""
            whole = whole.removesuffix(held_back)
            yield _REFERENCE.sub(_allowed_reference, without_controls(whole))
        yield held_back


def _allowed_reference(reference: re.Match[str]) -> str:
    """A character reference as it is, or what stands in for the control character that it is."""
    hexadecimal, decimal = reference.groups()
    character = chr(int(hexadecimal, 16) if hexadecimal else int(decimal))
    allowed = without_controls(character)
    return reference[0] if allowed == character else allowed


def _check_document(
    file: CorpusFile, document: etree._ElementTree, root_names: Sequence[str]
) -> None:
    """Refuse a document that has another root, or whose DOCTYPE declares entities."""
    root = document.getroot()
    if local_name(root) not in root_names:
        detail = f"it starts with <{local_name(root)}>, not <{root_names[0]}>"
        raise InputError(str(file), root.sourceline or 1, f"not {root_names[0].upper()}", detail)
    doctype = document.docinfo.internalDTD
    if doctype is not None and doctype.entities():
        detail = "the DOCTYPE declares some, which are never expanded; write their text in place"
        raise InputError(str(file), 1, "XML entities", detail)


def _drop_up_to(element: Element) -> None:
    """Free an element's content, and every element that ended before it began."""
    element.clear(keep_tail=True)
    for node in [element, *element.iterancestors()]:
        while (previous := node.getprevious()) is not None:
            node.getparent().remove(previous)
