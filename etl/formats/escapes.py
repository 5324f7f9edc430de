"""Moses's escapes, and the other ways in which tools' files respell a word."""

import re

# What Moses writes for each character that has a meaning in its own formats.
ESCAPES = {
    "&amp;": "&",
    "&#124;": "|",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
}
_ANY_ESCAPE = re.compile("|".join(ESCAPES))
_ESCAPE_TABLE = str.maketrans({plain: escaped for escaped, plain in ESCAPES.items()})

# How the Penn Treebank, and the parsers that follow it, spell brackets.
_TREEBANK_BRACKETS = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
}
_NO_BREAK_SPACE = "\xa0"


def escape(text: str) -> str:
    """The text with Moses's escapes in place of the characters that its formats reserve."""
    return text.translate(_ESCAPE_TABLE)


def unescape(text: str) -> str:
    """The text with Moses's escapes undone. It takes one pass, so `&amp;lt;` gives `&lt;`."""
    if "&" not in text:
        return text
    return _ANY_ESCAPE.sub(lambda match: ESCAPES[match[0]], text)


def loose_spelling(word: str) -> str:
    """A key under which a parser's or an aligner's spelling of a word equals the text's.

    It ignores case, escapes, the kind of space, and the Penn Treebank's names for brackets. A tree
    may or may not be escaped, so the escapes of an escape go too.
    """
    word = unescape(unescape(word.lower()))
    word = word.replace(_NO_BREAK_SPACE, " ")
    return _TREEBANK_BRACKETS.get(word, word)
