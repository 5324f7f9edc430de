"""When two spellings are the same word."""

import re
from collections.abc import Callable, Sequence

from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text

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
_ESCAPE = re.compile("|".join(ESCAPES))
_ESCAPING = str.maketrans({plain: escaped for escaped, plain in ESCAPES.items()})
_TREEBANK = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}


def unescape(text: str) -> str:
    """Undo Moses's escapes. One pass, so `&amp;lt;` gives `&lt;`."""
    return _ESCAPE.sub(lambda match: ESCAPES[match[0]], text) if "&" in text else text


def escape(text: str) -> str:
    return text.translate(_ESCAPING)


def normalised(text: Text, keep_case: bool) -> Text:
    """The text as models see it."""
    words = [unescape(word if keep_case else word.lower()) for word in text.spellings]
    return Text(text.codes, words)


def normalised_hypotheses(hypotheses: Hypotheses, keep_case: bool) -> Hypotheses:
    trees = hypotheses.trees._replace(words=normalised(hypotheses.trees.words, keep_case))
    return hypotheses._replace(trees=trees, target=normalised(hypotheses.target, keep_case))


def loose_spelling(word: str) -> str:
    """A key under which a parser's spelling of a word equals the source line's.

    A tree may or may not be escaped, so the escapes of an escape go too.
    """
    word = unescape(unescape(word.lower())).replace("\xa0", " ")
    return _TREEBANK.get(word, word)


def retokenised(text: Text, split: Callable[[str], Sequence[str]]) -> tuple[Text, Array]:
    """Each token replaced by its parts, and how many parts each token became."""
    parts = Text.from_lists([split(word) for word in text.spellings])
    tokens = parts.codes.take(text.codes.values)
    codes = Ragged(tokens.values, offsets_of(tokens.lengths)[text.codes.offsets])
    return Text(codes, parts.spellings), tokens.lengths
