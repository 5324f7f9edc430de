"""The spelling of words: Moses's escapes, case, and when two spellings are the same word."""

import re
from collections.abc import Callable, Sequence

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text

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


def normalised(text: Text, keep_case: bool) -> Text:
    """The text as models see it: unescaped, and in lower case unless `keep_case`."""
    spellings = text.spellings if keep_case else map(str.lower, text.spellings)
    return Text(text.codes, [unescape(word) for word in spellings])


def normalised_hypotheses(hypotheses: Hypotheses, keep_case: bool) -> Hypotheses:
    """The hypotheses with their source words and their target words `normalised`."""
    source = normalised(hypotheses.trees.words, keep_case)
    target = normalised(hypotheses.target, keep_case)
    return hypotheses._replace(trees=hypotheses.trees._replace(words=source), target=target)


def loose_spelling(word: str) -> str:
    """A key under which a parser's or an aligner's spelling of a word equals the text's.

    It ignores case, escapes, the kind of space, and the Penn Treebank's names for brackets. A tree
    may or may not be escaped, so the escapes of an escape go too.
    """
    word = unescape(unescape(word.lower()))
    word = word.replace(_NO_BREAK_SPACE, " ")
    return _TREEBANK_BRACKETS.get(word, word)


def retokenised(text: Text, split: Callable[[str], Sequence[str]]) -> tuple[Text, Array]:
    """The text with each token replaced by its parts, and how many parts each token became.

    `split` gives a token's parts, and is called once for each spelling.
    """
    parts_by_spelling = Text.from_lists([split(word) for word in text.spellings])
    parts_by_token = parts_by_spelling.codes.take(text.codes.values)
    part_counts = parts_by_token.lengths  # [tokens]
    sentence_offsets = offsets_of(part_counts)[text.codes.offsets]
    codes = Ragged(parts_by_token.values, sentence_offsets)
    return Text(codes, parts_by_spelling.spellings), part_counts
