"""Translates Markdown block by block. What is not translated is copied as it was written."""

import logging
import re
from collections.abc import Sequence

from markdown_it import MarkdownIt

from ...etl.formats.review_files import APPROVED, MACHINE_MADE, UNTRANSLATED, ReviewLine
from .block_merging import KeptBlock, kept_blocks, without_blank_lines
from .document import Document, Languages, Translated
from .markdown_blocks import MarkdownBlock, MarkdownText, markdown_blocks
from .markdown_inline import Environment, InlineTranslator, markdown_parser
from .segments import LookUpSegment, TranslateSegments, UnitTranslator, with_segments_together

log = logging.getLogger(__name__)

_BROKEN_MARKS = "left untranslated: its marks would break"
_NEXT_LINES = re.compile(r"(?:[ \t]*+\S.*+\n?){1,2}")  # as a table's header and its rule are
# The place for a backslash, in a line that would otherwise start a list, a heading or the like.
_BLOCK_MARK = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=(?:[-+*]|#{1,6})\s|>|[-=]+$))", re.M)


def update_markdown(
    source: Document, earlier: Translated | None, languages: Languages, translate: TranslateSegments
) -> Translated:
    """A document's translation, which keeps what it can of an `earlier` one."""
    parser = markdown_parser()
    environment: Environment = {}
    blocks = markdown_blocks(source, parser, environment)
    document = earlier.document if earlier else source
    plan: Sequence[int | KeptBlock] = range(len(blocks))  # a block to translate, or one that stays
    if earlier:
        targets = _spellings(document, markdown_blocks(document, parser, {}))
        plan = kept_blocks(_spellings(source, blocks), targets, earlier.lines)

    def translate_blocks(look_up: LookUpSegment) -> tuple[list[KeptBlock], list[int]]:
        """The blocks of the translation, and the lines of the texts that were left."""
        translator = _BlockTranslator(source, parser, environment, document.newline)
        translated = [
            translator.translate(blocks[step], UnitTranslator(look_up))
            if isinstance(step, int)
            else step
            for step in plan
        ]
        return translated, translator.lines_left

    translated, lines_left = with_segments_together(translate_blocks, translate)
    for line in lines_left:
        log.warning("%s:%d: %s", source.name, line, _BROKEN_MARKS)
    text = _joined([block.spelling for block in translated if block.spelling], document.newline)
    return Translated(document._replace(text=text), [block.line for block in translated])


def _spellings(document: Document, blocks: list[MarkdownBlock]) -> list[str]:
    """The text of each block."""
    return [document.text[block.start : block.end] for block in blocks]


class _BlockTranslator:
    """Translates the blocks of a source, for an output whose lines end with `newline`."""

    def __init__(
        self, source: Document, parser: MarkdownIt, environment: Environment, newline: str
    ) -> None:
        self.lines_left: list[int] = []
        self._source = source.text
        self._parser = parser
        self._environment = environment
        self._newline = newline
        self._source_newline = source.newline

    def translate(self, block: MarkdownBlock, unit: UnitTranslator) -> KeptBlock:
        """A block's translation."""
        inline = InlineTranslator(self._parser, self._environment, unit)
        parts = []
        position = block.start
        for text in block.texts:
            translation = _translate_text(text, inline)
            if translation is None:
                self._leave(text, unit)
            elif translation != text.content:
                parts.append(self._source[position : text.start])
                parts.append(_spell(translation, text, self._source_newline))
                position = text.end
        spelling = "".join([*parts, self._source[position : block.end]])
        if parts and not self._has_same_structure(spelling, block):
            self._leave(block.texts[0], unit)
            spelling = self._source[block.start : block.end]
        spelling = spelling.replace(self._source_newline, self._newline)
        source = without_blank_lines(self._source[block.start : block.end])
        status = MACHINE_MADE if block.texts else APPROVED  # code is copied, and needs no review
        if unit.is_passed_through:
            status = UNTRANSLATED
        line = ReviewLine(status, (), source, without_blank_lines(spelling), tuple(unit.problems))
        return KeptBlock(spelling, line)

    def _has_same_structure(self, spelling: str, block: MarkdownBlock) -> bool:
        """Whether a translation parses as its block does, with the lines that could join it."""
        following = _NEXT_LINES.match(self._source, block.end)
        structures = []
        for text in (spelling, self._source[block.start : block.end]):
            tokens = self._parser.parse(text.lstrip() + (following[0] if following else ""), {})
            structures.append([token.type for token in tokens])
        return structures[0] == structures[1]

    def _leave(self, text: MarkdownText, unit: UnitTranslator) -> None:
        """Note that a text stays as it is."""
        self.lines_left.append(text.line)
        unit.give_up(_BROKEN_MARKS)


def _translate_text(text: MarkdownText, inline: InlineTranslator) -> str | None:
    """A text's translation, or None if it has none that is sound."""
    if text.kind == "html":
        return inline.translate_html(text.content)
    return inline.translate(text.content)


def _spell(translation: str, text: MarkdownText, newline: str) -> str:
    """A translation as it must be written in its text's place."""
    if text.kind == "cell":
        return translation.replace("|", "\\|").replace("\n", " ")
    if text.kind == "heading":
        return translation.replace("\n", " ")
    if text.kind == "paragraph":
        translation = _BLOCK_MARK.sub(r"\g<0>\\", translation)
    return translation.replace("\n", newline + text.margin)


def _joined(spellings: list[str], newline: str) -> str:
    """Blocks end to end. One that ended its file may lack a line break."""
    ended = [each if each.endswith(("\n", "\r")) else each + newline for each in spellings[:-1]]
    return "".join(ended + spellings[-1:])
