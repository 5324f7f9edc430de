"""Apostrophes in the messages of Java and ICU, where one starts a quotation and two mean one."""

import re

QUOTATION = r"'[{}#](?:[^']|'')*+'"  # which is text, whatever it holds

_DOUBLED = re.compile(r"[\w}]''|''[\w{]")
_DOUBLED_OR_QUOTATION = re.compile(f"''|{QUOTATION}")
_DOUBLED_IN_WORD = re.compile(r"[a-z]''[a-z]")
_APOSTROPHES = "''?"
_QUOTING = r"(?<!')'(?=\{(?!\{)|[}#])|(?<=\w)'(?=<)"  # as that of l'{name} does to ICU


def has_doubled_apostrophes(text: str) -> bool:
    """Whether a text doubles its apostrophes, as in `Can''t open ''{0}''`."""
    return "''" in text and bool(_DOUBLED.search(text))


def doubles_inside_word(text: str) -> bool:
    """Whether a text has such as `Can''t`, which only a program's message does."""
    return bool(_DOUBLED_IN_WORD.search(text))


def with_single_apostrophes(text: str) -> str:
    """A text that doubles its apostrophes, as it is shown."""
    return text.replace("''", "'")


def with_doubled_apostrophes(translation: str, source: str) -> str:
    """A translation with each apostrophe doubled, but for those of its source's quotations."""
    return _respelt(translation, source, _APOSTROPHES, "''")


def with_safe_apostrophes(translation: str, source: str) -> str:
    """A translation with the typographic apostrophe where ICU would start a new quotation.

    Unlike a doubled one, that is right in every library.
    """
    return _respelt(translation, source, _QUOTING, "’")


def _respelt(translation: str, source: str, apostrophe: str, spelling: str) -> str:
    """A translation with a new spelling for each match, outside its source's quotations."""
    quotations = sorted(set(_DOUBLED_OR_QUOTATION.findall(source)) - {"''"})
    pattern = "|".join([*map(re.escape, quotations), f"({apostrophe})"])
    return re.sub(pattern, lambda match: spelling if match[1] else match[0], translation)
