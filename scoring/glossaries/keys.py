"""Keys, in which two spellings of a term are the same text.

A key is composed, has plain apostrophes, and has a space only between two words of a script that
needs one. So `l’eau` meets the tokens `l' eau`, and `数据库` meets `数据 库`.
"""

import re
import unicodedata

from ...etl.text.languages import UNSPACED_LETTERS
from ...etl.writing.segmentation.letter_case import TYPOGRAPHIC_APOSTROPHE

SPACED_LETTER = re.compile(rf"[^\W{UNSPACED_LETTERS}]")  # or digit

_NEEDLESS_SPACE = re.compile(rf" (?:(?!{SPACED_LETTER.pattern})|(?<!{SPACED_LETTER.pattern} ))")


def term_key(text: str) -> str:
    """A text's key, with its capitals."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    return _NEEDLESS_SPACE.sub("", composed.replace(TYPOGRAPHIC_APOSTROPHE, "'"))
