"""The little that dbics must know of a language before it has seen any text."""

import re
from functools import lru_cache

# The ranges of Thai and Lao; Myanmar; Khmer; kana; and Chinese characters.
UNSPACED_LETTERS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)

_UNSPACED_LANGUAGES = frozenset(["zh", "yue", "wuu", "ja", "th", "lo", "km", "my"])
_JOINER_LANGUAGES = frozenset(["fa", "ps", "ckb", "si", "ml", "kn", "te", "mr"])  # U+200C, U+200D
_ELIDING_LANGUAGES = frozenset(["fr", "it", "ca", "oc", "wa", "co"])
_DOTLESS_I_LANGUAGES = frozenset(["tr", "az", "crh", "tt"])
_NOUN_CAPITALISING_LANGUAGES = frozenset(["de", "lb", "gsw"])


@lru_cache  # it is asked for at every token
def primary_language(code: str) -> str:
    """A language code without its script or region: `en` for `en-US` or `en_GB`."""
    return re.split("[-_@]", code)[0].lower()


def is_unspaced(code: str) -> bool:
    """Whether the language is written without spaces between its words."""
    return primary_language(code) in _UNSPACED_LANGUAGES


def elides(code: str) -> bool:
    """Whether an apostrophe ends the word before it (l'eau), and does not start one (it's)."""
    return primary_language(code) in _ELIDING_LANGUAGES


def has_dotless_i(code: str) -> bool:
    """Whether the language pairs I with ı, and İ with i."""
    return primary_language(code) in _DOTLESS_I_LANGUAGES


def capitalises_nouns(code: str) -> bool:
    """Whether a capital inside a sentence is no sign of a name, as in German."""
    return primary_language(code) in _NOUN_CAPITALISING_LANGUAGES


def defeats_moses_rules(code: str) -> bool:
    """Whether Moses's tokeniser misses the language's words, or cuts them at their joiners."""
    return is_unspaced(code) or primary_language(code) in _JOINER_LANGUAGES
