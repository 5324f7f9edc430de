"""Changing a word's case as its language does, and naming the case that it has."""

import unicodedata

from ...text.languages import has_dotless_i

# The cases that a word can have.
UNCASED = "uncased"
LOWER = "lower"
TITLE = "title"
UPPER = "upper"
MIXED = "mixed"

TYPOGRAPHIC_APOSTROPHE = "’"
SOFT_HYPHEN = "\N{SOFT HYPHEN}"
QUOTE = '"'  # what models see for any of the double quotation marks
_DOUBLE_QUOTES = frozenset("“”„«»「」")


def fold(word: str, language: str) -> str:
    """A word as models see it: composed, in lower case, and with plain quotation marks.

    A soft hyphen is no part of it.
    """
    if word in _DOUBLE_QUOTES:
        return QUOTE
    if has_dotless_i(language):
        word = unicodedata.normalize("NFC", word).replace("I", "ı")
    elif word.isascii():
        return word.lower()
    # Python lowers İ to an i and a loose dot.
    lowered = with_plain_apostrophes(word).replace("İ", "i").lower()
    return unicodedata.normalize("NFC", lowered.replace(SOFT_HYPHEN, "") or lowered)


def with_plain_apostrophes(word: str) -> str:
    """The word with ' for each ’. A ’ that stands alone closes a quotation, and so it stays."""
    if len(word) == 1:
        return word
    return word.replace(TYPOGRAPHIC_APOSTROPHE, "'")


def upper_case(word: str, language: str) -> str:
    """The word in capitals."""
    if has_dotless_i(language):
        word = word.replace("i", "İ")
    return word.upper()


def capitalise(word: str, language: str) -> str:
    """The word with a capital first letter. Its other letters stay as they are."""
    if has_dotless_i(language) and word.startswith("i"):
        return "İ" + word[1:]
    return word[:1].title() + word[1:]


def case_of(word: str) -> str:
    """Which of the five kinds of case a word has. A single capital counts as TITLE."""
    if word.islower():
        return LOWER
    if word == word.lower():
        return UNCASED
    if word[1:] == word[1:].lower():
        return TITLE
    return UPPER if word.isupper() else MIXED
