"""Translates the text of a Markdown paragraph, heading or cell, with its marks and its links."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ...schemas.limits import MAX_MARKDOWN_DEPTH
from .html import translate_html
from .inline import (
    Barrier,
    InlineCode,
    InlinePiece,
    InlineToken,
    Span,
    Tag,
    TextRun,
    markup_of,
    split_passages,
    text_runs,
)
from .neutral_tags import translate_passage
from .passages import rewrite_passage
from .segments import TranslateSegment

Environment = dict[str, Any]  # in which markdown-it keeps a document's link definitions
_Rule = Callable[[StateInline, bool], bool]

# What CommonMark takes for text, though GitHub or a site's generator does not.
_EXTENSION = re.compile(
    r"""(?P<mark>\[\^[^\s\[\]]{1,99}\] | \{[\#:.][^{}\n]{1,200}\})    # a footnote; attributes
    | \{\{[^{}]{1,500}\}\} | \{%[^{}]{1,500}%\} | \[\[[^\[\]\n]{1,200}\]\](?![(\[])
    | (?<!\w):[a-z][a-z0-9_+-]{1,40}:(?!\w)                           # an emoji
    | \$\$[^$]{1,999}\$\$ | \$(?![\s\d])[^$\n`]{1,200}(?<!\s)\$(?!\w)   # mathematics
    | <(?P<element>code|kbd|samp|tt|var)\b[^<>]*+>[^<]*+</(?P=element)>""",
    re.VERBOSE,
)
_HTML_TAG = re.compile(r"<(?P<ends>/?)(?P<name>[\w-]+)")
_SPECIAL_CHARACTERS = "\\`*_[]<~"
_STARRED = {"_": "*", "__": "**"}


def markdown_parser() -> MarkdownIt:
    """A parser of CommonMark with GitHub's tables, whose inline tokens keep their spelling."""
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_DEPTH + 1})
    parser.enable(["table", "strikethrough"]).disable(["inline", "text_join"])
    parser.inline.ruler.before("backticks", "extension", _read_extension)
    parser.inline.ruler.at("backticks", partial(_with_spelling, rules_inline.backtick))
    for name in ("link", "image", "autolink", "newline", "escape"):
        parser.inline.ruler.at(name, partial(_with_spelling, getattr(rules_inline, name)))
    return parser


def _read_extension(state: StateInline, silent: bool) -> bool:
    """The inline rule for an `_EXTENSION`."""
    match = _EXTENSION.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("mark" if match["mark"] else "extension", "", 0).meta["spelling"] = match[0]
    state.pos = match.end()
    return True


def _with_spelling(rule: _Rule, state: StateInline, silent: bool) -> bool:
    """Apply an inline rule, and note in its last token what it read, and any label in that."""
    start = state.pos
    count = len(state.tokens)
    if not rule(state, silent):
        return False
    if len(state.tokens) > count:
        token = state.tokens[-1]
        token.meta["spelling"] = state.src[start : state.pos]
        if rule in (rules_inline.link, rules_inline.image):
            bracket = state.src.index("[", start)
            token.meta["label"] = state.src[bracket + 1 : parseLinkLabel(state, bracket)]
    return True


class InlineTranslator:
    """Translates the inline texts of one document."""

    def __init__(
        self, parser: MarkdownIt, environment: Environment, translate: TranslateSegment
    ) -> None:
        self._parser = parser
        self._environment = environment
        self._translate = translate

    def translate(self, text: str) -> str | None:
        """A text's translation, on one line but for hard breaks, or None if its marks would break.

        A mark counts only beside the right characters. So each way of translating is parsed again,
        and the first that has the source's marks is taken.
        """
        tokens = self._parse(text)
        spellings = {ord(token.content[0]): token.markup for token in tokens if _is_escape(token)}
        escaped = {ord(character): f"\\{character}" for character in _SPECIAL_CHARACTERS}
        # Inside a word, as in a German compound, only asterisks mark emphasis.
        starred = [token.copy(markup=_STARRED.get(token.markup, token.markup)) for token in tokens]
        ways = [
            (tokens, partial(self._translate_whole, spellings)),
            (tokens, partial(self._translate_whole, escaped | spellings)),
            (starred, partial(self._translate_whole, escaped | spellings)),
            (tokens, partial(self._translate_apart, escaped | spellings)),
        ]
        for spelt, translate_pieces in ways:
            translation = self._rewrite(spelt, translate_pieces)
            if translation == self._rewrite(spelt, markup_of, is_copy=True):
                return text
            if _marks(self._parse(translation)) == _marks(tokens):
                return translation
        return None

    def _parse(self, text: str) -> list[Token]:
        """The tokens of an inline text."""
        return self._parser.inline.parse(text, self._parser, self._environment, [])

    def _rewrite(
        self,
        tokens: Sequence[Token],
        translate_pieces: Callable[[list[InlinePiece]], str],
        is_copy: bool = False,
    ) -> str:
        """Some tokens as text, with each passage translated. A copy keeps its images' texts too."""
        parts = []
        for passage in split_passages(self._as_inline(tokens, is_copy)):
            if isinstance(passage, Barrier):
                parts.append(passage.markup)
            else:
                parts.append(rewrite_passage(passage, translate_pieces))
        return "".join(parts)

    def _translate_whole(self, escapes: dict[int, str], pieces: list[InlinePiece]) -> str:
        """A passage translated as one, across its marks."""
        return translate_passage(pieces, self._translate, lambda text: text.translate(escapes))

    def _translate_apart(self, escapes: dict[int, str], pieces: list[InlinePiece]) -> str:
        """A passage in which each marked text is translated alone, and moves as a word."""
        apart = partial(self._translate_apart, escapes)
        flat: list[InlinePiece] = [
            InlineCode(rewrite_passage([piece], apart), True) if isinstance(piece, Span) else piece
            for piece in pieces
        ]
        return self._translate_whole(escapes, flat)

    def _as_inline(self, tokens: Sequence[Token], is_copy: bool) -> Iterator[InlineToken]:
        """What each token is to the sentences around it."""
        remaining = iter(tokens)
        for token in remaining:
            spelling = token.meta.get("spelling", "")
            if token.type == "text":
                yield from text_runs(token.content)
            elif token.type == "text_special":
                yield TextRun(token.markup, token.content)
            elif token.type == "softbreak":
                yield TextRun(" ", " ")
            elif token.type == "hardbreak":
                yield Barrier("\\\n" if spelling.startswith("\\") else "  \n")
            elif token.markup == "autolink":
                _, closing = next(remaining), next(remaining)
                yield InlineCode(closing.meta["spelling"], is_word=True)
            elif token.type == "link_open":
                yield Tag("[", token.tag, is_opening=True)
            elif token.type == "link_close":
                yield Tag(_after_label(token), token.tag, is_opening=False)
            elif token.nesting:
                yield Tag(token.markup, token.tag, is_opening=token.nesting > 0)
            elif token.type == "image":
                yield InlineCode(spelling if is_copy else self._translate_image(token))
            elif token.type == "html_inline":
                yield _html_token(token.content if is_copy else self.translate_html(token.content))
            else:
                yield InlineCode(spelling, is_word=token.type != "mark")

    def translate_html(self, markup: str) -> str:
        """Some HTML with its text and its attributes translated."""
        return translate_html([markup], lambda segments: list(map(self._translate, segments)))[0]

    def _translate_image(self, image: Token) -> str:
        """An image with its description translated, unless that holds another image."""
        label = image.meta["label"]
        translation = None if "![" in label else self.translate(label)
        if translation in (None, label):
            return str(image.meta["spelling"])
        return f"![{translation}{_after_label(image)}"


def _after_label(token: Token) -> str:
    """The end of a link or an image. Where its text named its definition, the end now does."""
    label = token.meta["label"]
    end = token.meta["spelling"].removeprefix("!")[1 + len(label) :]
    return f"][{label}]" if end in ("]", "][]") else end


def _html_token(markup: str) -> InlineToken:
    """What an HTML tag or comment is to the sentence around it."""
    tag = _HTML_TAG.match(markup)
    if tag and tag["name"].lower() == "br":
        return Barrier(markup)
    if not tag or tag["name"].lower() == "img" or markup.endswith("/>"):
        return InlineCode(markup)
    return Tag(markup, tag["name"].lower(), is_opening=not tag["ends"])


def _is_escape(token: Token) -> bool:
    """Whether a token is one character that is spelt with a backslash or as an entity."""
    return token.type == "text_special" and len(token.content) == 1


def _marks(tokens: Sequence[Token]) -> Counter[tuple[str, object]]:
    """The marks, links and codes among some tokens, which a translation must have too."""
    return Counter(
        (token.type, token.attrs.get("href") or token.attrs.get("src"))
        for token in tokens
        if token.type not in ("text", "text_special", "softbreak")
    )
