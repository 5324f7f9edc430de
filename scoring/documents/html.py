"""Translates HTML documents and fragments. What is not translated is copied as it was written."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...etl.formats.corpora.languages import language_of_code
from ...etl.writing.segmentation.letter_case import SOFT_HYPHEN
from .document import Document, Languages
from .html_tokens import BLOCK_ELEMENTS, HtmlToken, html_tokens
from .inline import (
    Barrier,
    InlineCode,
    InlinePiece,
    InlineToken,
    Tag,
    TextRun,
    markup_of,
    split_passages,
)
from .neutral_tags import translate_passage
from .passages import rewrite_passage
from .segments import (
    LookUpSegment,
    TranslateSegment,
    TranslateSegments,
    UnitTranslator,
    in_rounds,
    with_segments_together,
)

HTML_ENCODING = re.compile(rb"""(?i)<meta\s[^<>]*?charset\s*=\s*["']?(?!utf-?16)([\w.-]+)""")

_LANGUAGE_ATTRIBUTES = ("lang", "xml:lang")

_SPACES = " \t\n\f\r"  # HTML's, which leave out the no-break space
_RUN_OF_SPACES = re.compile(f"[{_SPACES}]+")
_REFERENCE = re.compile(r"&#?\w{1,32};")
_TITLE_START = re.compile(r"(?i)<title\b")
_ATTRIBUTE = re.compile(
    r"""(?P<name>[^\s/>=]++)(?:\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+'|[^\s>"'][^\s>]*+))?"""
)


def translate_page(document: Document, languages: Languages, translate: TranslateSegments) -> str:
    """One HTML file's translation, which names the target language where it named the source's."""
    tokens = [_with_language(token, languages) for token in html_tokens(document.text)]

    def rewrite(look_up: LookUpSegment) -> str:
        """The page, with a comment beside each text that has a problem."""
        unit = UnitTranslator(look_up)
        return _rewrite_document(tokens, unit, partial(_take_problems, unit))

    return with_segments_together(rewrite, translate)


def translate_html(
    documents: Sequence[str], translate: Callable[[list[str]], list[str]]
) -> list[str]:
    """The translation of each document, from one call of `translate` for all their segments."""
    tokenised = [list(html_tokens(document)) for document in documents]

    def rewrite(translate_segment: TranslateSegment) -> list[str]:
        """All the documents, with their segments translated."""
        return [_rewrite_document(tokens, translate_segment, comments=str) for tokens in tokenised]

    return in_rounds(rewrite, translate, stand_in=str)


def _take_problems(unit: UnitTranslator) -> str:
    """A comment for each problem that has been noted since the last call."""
    texts = [html.escape(problem, quote=False).replace("--", "-&#45;") for problem in unit.problems]
    unit.problems.clear()
    return "".join(f"<!-- dbics: {text} -->" for text in texts)


def _with_language(token: HtmlToken, languages: Languages) -> HtmlToken:
    """A token whose `lang`, if it was the source language, is that of the translation."""

    def rewrite(attribute: re.Match[str]) -> str:
        """One of the tag's attributes."""
        code = (attribute["value"] or "").strip("\"'")
        is_source = language_of_code(code) == language_of_code(languages.source)
        if not is_source or attribute["name"].lower() not in _LANGUAGE_ATTRIBUTES:
            return attribute[0]
        value = attribute["value"].replace(code, languages.target.replace("_", "-"))
        return attribute[0].removesuffix(attribute["value"]) + value

    if token.kind != "start" or not token.is_translatable:
        return token
    return token._replace(markup=_ATTRIBUTE.sub(rewrite, token.markup))


def _rewrite_document(
    tokens: Sequence[HtmlToken], translate: TranslateSegment, comments: Callable[[], str]
) -> str:
    """One document, with its text and attributes translated, and the `comments` on each."""
    inline_tokens = [each for token in tokens for each in _as_inline(token, translate, comments)]
    parts = [""]
    for passage in split_passages(inline_tokens):
        if isinstance(passage, Barrier):
            parts.append(passage.markup)
            continue
        translation = rewrite_passage(passage, partial(_translate_pieces, translate))
        if _TITLE_START.search(parts[-1]):  # inside which a comment would be shown
            parts[-1] = comments() + parts[-1]
        parts.append(translation + comments())
    return "".join(parts)


def _as_inline(
    token: HtmlToken, translate: TranslateSegment, comments: Callable[[], str]
) -> Iterator[InlineToken]:
    """What a token is to the sentences around it. A tag has its attributes translated."""
    markup = token.markup
    if not markup:
        return
    if token.kind in ("start", "empty") and token.is_translatable:
        markup = _ATTRIBUTE.sub(partial(_rewrite_attribute, token, translate), markup)
        markup = comments() + markup

    if token.kind == "text":
        yield from _text_pieces(token)
    elif token.kind == "comment":
        yield InlineCode(markup)
    elif token.name in BLOCK_ELEMENTS:
        yield Barrier(markup)
    elif token.name == "wbr" and token.is_translatable:
        yield TextRun(markup, "")  # like a soft hyphen, it has no place in another word
    elif token.kind == "empty":
        yield InlineCode(markup)
    else:
        yield Tag(markup, token.name, is_opening=token.kind == "start")


def _text_pieces(token: HtmlToken) -> Iterator[TextRun | InlineCode]:
    """A run of text as a browser shows it. The white space at each end is a piece of its own."""
    body = token.markup.strip(_SPACES)
    before, _, after = token.markup.partition(body) if body else (token.markup, "", "")
    for markup in filter(None, [before, body, after]):
        text = _shown(markup)
        if not token.is_translatable or not token.is_read:
            yield InlineCode(markup, is_word=bool(body) and token.is_read)
        elif token.is_preformatted:
            yield TextRun(markup, text)
        else:
            yield TextRun(markup, _RUN_OF_SPACES.sub(" ", text))


def _shown(markup: str) -> str:
    """The characters of some text that a browser shows, where no line breaks inside a word."""
    return html.unescape(markup).replace(SOFT_HYPHEN, "")


def _rewrite_attribute(
    tag: HtmlToken, translate: TranslateSegment, attribute: re.Match[str]
) -> str:
    """One of a tag's attributes, with its value translated if that is text for the reader."""
    value = attribute["value"]
    if not value or attribute["name"].lower() not in tag.text_attributes:
        return attribute[0]
    is_quoted = value[0] in "\"'"
    quote = value[0] if is_quoted else '"'
    markup = value[1:-1] if is_quoted else value
    text = TextRun(markup, _RUN_OF_SPACES.sub(" ", _shown(markup)))
    translation = translate_passage([text], translate, _escaper(markup, quote))
    if translation == markup:
        return attribute[0]
    return attribute[0].removesuffix(value) + quote + translation + quote


def _translate_pieces(translate: TranslateSegment, pieces: list[InlinePiece]) -> str:
    """The translation of some sentences, as HTML."""
    return translate_passage(pieces, translate, _escaper(markup_of(pieces)))


def _escaper(source: str, quote: str = "") -> Callable[[str], str]:
    """A function that spells text as HTML, with the references that its source used, as &nbsp;.

    `quote` is the mark around an attribute's value.
    """
    spellings = {}
    for reference in _REFERENCE.findall(source):
        character = html.unescape(reference)
        if len(character) == 1 and not character.isascii():
            spellings[ord(character)] = reference
    for character in f"&<>{quote}":
        spellings[ord(character)] = html.escape(character)
    return lambda text: text.translate(spellings)
