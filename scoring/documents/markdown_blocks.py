"""Cuts Markdown into blocks that join to that very text again, and finds the texts in each."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...schemas.errors import InputError
from ...schemas.limits import MAX_MARKDOWN_DEPTH
from .document import Document
from .markdown_inline import Environment

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*+\r?\n(?!\s*?\n).*?^(?:\1|\.\.\.)[ \t\r]*$", re.M | re.S
)
_BLOCK_STARTS = ("paragraph_open", "heading_open", "tr_open", "fence", "code_block", "html_block")
# Lines that CommonMark takes for a paragraph's, though GitHub or a site's generator does not.
_DIRECTIVE = re.compile(r"\[![A-Za-z]+\]\Z|:::|!!! |\?\?\?\+? |\{[:%].*\}\Z|\{\{.*\}\}\Z|\[TOC\]\Z")
_ITEM_MARK = re.compile(r"\[\^[^\s\]]+\]:\s+|\[[ xX]\]\s+|:\s+")  # footnote, task or definition
_HEADING_MARK = re.compile(r"[^#]*#+")


class MarkdownText(NamedTuple):
    """A stretch of a block that is translated."""

    kind: Literal["paragraph", "heading", "cell", "html"]
    line: int  # from 1
    start: int  # in the document
    end: int
    content: str  # without the marks of the lists and quotations around it
    margin: str = ""  # which starts each further line


class MarkdownBlock(NamedTuple):
    """A paragraph, a heading, a table's row or the like, after the blank lines before it."""

    start: int
    end: int
    texts: list[MarkdownText]


def markdown_blocks(
    document: Document, parser: MarkdownIt, environment: Environment
) -> list[MarkdownBlock]:
    """The blocks of a document. Its link definitions are entered in the environment."""
    lines = _MarkdownLines(document.text)
    tokens = _parse(document, parser, environment)
    texts_from: dict[int, list[MarkdownText]] = {0: []}  # by the start of their block
    texts = texts_from[0]
    cells_end = 0
    for token, following in pairwise([*tokens, Token("end", "", 0)]):
        if not token.map:
            if token.type in ("th_open", "td_open") and following.map:
                cell = lines.cell(following.map[0], following.content, cells_end)
                texts += cell
                cells_end = cell[0].end if cell else cells_end
            continue
        first, end = token.map
        if token.type in _BLOCK_STARTS:
            texts = texts_from.setdefault(lines.end_of_text_before(first), [])
        if token.type == "html_block":
            texts += lines.html(first, token.content)
        elif token.type == "heading_open" and token.markup.startswith("#"):
            texts += lines.heading(first, following.content)
        elif token.type in ("paragraph_open", "heading_open"):
            texts += lines.paragraph(first, following.content)
        if token.type in _BLOCK_STARTS and token.type != "tr_open":
            texts_from.setdefault(lines.end_of_text_before(end), [])
    text_end = len(document.text.rstrip())  # the blank lines after it are the last block's
    starts = [start for start in sorted(texts_from) if not start or start < text_end]
    bounds = pairwise([*starts, len(document.text)])
    return [MarkdownBlock(start, end, texts_from[start]) for start, end in bounds if start < end]


def _parse(document: Document, parser: MarkdownIt, environment: Environment) -> Sequence[Token]:
    """The block tokens of a document, to which any front matter is blank lines."""
    text = document.text
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(document.name, line, "not Markdown", "it has a NUL byte")
    if front_matter := _FRONT_MATTER.match(text):
        text = re.sub(r"[^\r\n]", " ", front_matter[0]) + text[front_matter.end() :]
    tokens = parser.parse(text, environment)
    for token in tokens:
        if token.map and token.nesting > 0 and token.level >= MAX_MARKDOWN_DEPTH:
            detail = f"it has over {MAX_MARKDOWN_DEPTH} lists, items and quotations in one another"
            raise InputError(document.name, token.map[0] + 1, "nested too deeply", detail)
    return tokens


class _MarkdownLines:
    """A document's lines, in which it finds the contents that markdown-it gives without places."""

    def __init__(self, text: str) -> None:
        self._lines = _LINE.findall(text)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def end_of_text_before(self, line: int) -> int:
        """The end of the last line that is not blank, of those before this one."""
        line = min(line, len(self._lines))
        while line and not self._lines[line - 1].strip():
            line -= 1
        return self._starts[line]

    def heading(self, line: int, content: str) -> list[MarkdownText]:
        """The text of a heading that starts with #."""
        mark = _HEADING_MARK.match(self._lines[line])
        return self._found("heading", line, content, content, mark.end() if mark else 0)

    def cell(self, line: int, content: str, cells_end: int) -> list[MarkdownText]:
        """The text of a table's cell, which follows the end of those before it."""
        column = max(cells_end - self._starts[line], 0)
        return self._found("cell", line, content, content.replace("|", "\\|"), column)

    def html(self, first: int, content: str) -> list[MarkdownText]:
        """The text of a block of HTML."""
        rows = content.rstrip().split("\n")
        return [self._rows(first, rows)._replace(kind="html")] if content.strip() else []

    def paragraph(self, first: int, content: str) -> Iterator[MarkdownText]:
        """The texts of a paragraph: one, unless it holds the lines of some extension."""
        if content.startswith("$$"):
            return
        rows: list[str] = []
        for line, row in enumerate([*content.split("\n"), ":::"], first):
            is_directive = _DIRECTIVE.match(row.strip())
            item_mark = _ITEM_MARK.match(row.lstrip())
            if is_directive or item_mark:
                if "".join(rows).strip():
                    yield self._rows(line - len(rows), rows)
                rows = []
            if not is_directive:
                rows.append(row.lstrip()[item_mark.end() :] if item_mark else row)

    def _rows(self, first: int, rows: list[str]) -> MarkdownText:
        """The text whose rows are the ends of the lines from `first` on, bar blank ones."""
        filled = [position for position, row in enumerate(rows) if row.strip()]
        first, last = first + filled[0], first + filled[-1]
        column = len(self._lines[first].rstrip()) - len(rows[filled[0]].strip())
        end = self._starts[last] + len(self._lines[last].rstrip())
        margin = re.sub(r"[^>\t]", " ", self._lines[first][:column])
        content = "\n".join(rows).strip()
        start = self._starts[first] + column
        return MarkdownText("paragraph", first + 1, start, end, content, margin)

    def _found(
        self, kind: Literal["heading", "cell"], line: int, content: str, spelling: str, column: int
    ) -> list[MarkdownText]:
        """The text that is spelt so in a line, from a column on, unless it is empty."""
        column = self._lines[line].find(spelling, column)
        if not content or column < 0:
            return []
        start = self._starts[line] + column
        return [MarkdownText(kind, line + 1, start, start + len(spelling), content)]
