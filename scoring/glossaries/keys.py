"""Keys, in which two spellings of a term are the same text.

A key is composed, has plain apostrophes, and has a space only between two words of a script that
needs one. So `l’eau` meets the tokens `l' eau`, and `数据库` meets `数据 库`.
"""

import re
import unicodedata

from ...etl.writing.segmentation.letter_case import TYPOGRAPHIC_APOSTROPHE

# Thai and Lao; Myanmar; Khmer; kana; and the blocks of Chinese characters.
UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
SPACED_LETTER = re.compile(rf"[^\W{UNSPACED_LETTERS}]")  # or digit

_NEEDLESS_SPACE = re.compile(rf" (?:(?!{SPACED_LETTER.pattern})|(?<!{SPACED_LETTER.pattern} ))")


def term_key(text: str) -> str:
    """A text's key, with its capitals."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    return _NEEDLESS_SPACE.sub("", composed.replace(TYPOGRAPHIC_APOSTROPHE, "'"))
