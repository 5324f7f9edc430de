"""The count in a plural form: which placeholder stands for it, and a real number in its place.

Models learn and translate `%d files` as `2 files` or `5 files`, so that its words agree with the
count as they do in any sentence.
"""

import re

from .message_context import MessagePair
from .placeholders import placeholder_fault

_PLACEHOLDER = re.compile(
    r"""(?<!%)%(?:\(\w++\)|\d\$)?['\d]*+(?:[lhzj]*[dius]|<PRI\w++>)    # printf's
    | %L?[n1-9](?!\w) | \$[1-9](?!\w)                                 # Qt's and LibreOffice's
    | \{\{\s*+\w++[^{}]*+\}\} | %?\{\w*+(?:[:,][^{}]*+)?\}""",
    re.VERBOSE,
)
_COUNTING_NAME = re.compile(r"(?i)count|num|total|(?<![a-z])l?n(?![a-z])")
_WHOLE_NUMBER = re.compile(r"%.*[diu>]")
_NEXT_WORD = re.compile(r" [^\W\dA-Z]")
_SMALL_NUMBER = re.compile(r"\d{1,3}")
_USUAL_NUMBER = "2"  # for a form that only fractions or millions take


def count_placeholder(text: str) -> str:
    """The placeholder that stands for a plural form's count, or "" if none does so once only.

    It is the one that is named as a count, or else an integer's, or else one before a word.
    """
    ranks = {}
    for match in _PLACEHOLDER.finditer(text):
        is_named = bool(_COUNTING_NAME.search(match[0]))
        is_integer = bool(_WHOLE_NUMBER.fullmatch(match[0]))
        leads_word = bool(_NEXT_WORD.match(text, match.end()))
        ranks[match[0]] = is_named, is_integer, leads_word, match.start()
    best = max(ranks, key=ranks.__getitem__, default="")
    return best if best and any(ranks[best][:-1]) and text.count(best) == 1 else ""


def plain_number(number: str) -> str:
    """The number with which a form is translated: its own, if that is a small whole one."""
    return number if _SMALL_NUMBER.fullmatch(number) else _USUAL_NUMBER


def with_number(text: str, placeholder: str, number: str) -> str | None:
    """A text with a number for its placeholder, or None if that could not be undone."""
    numbered = text.replace(placeholder, number)
    return numbered if with_placeholder(numbered, placeholder, number) == text else None


def with_placeholder(text: str, placeholder: str, number: str) -> str | None:
    """A text with a placeholder for a number, or None unless it has that number exactly once."""
    alone = rf"(?<![0-9A-Za-z%${{<])(?<!\d[.,]){number}(?![\d$}}>]|[.,]\d)"
    parts = re.split(alone, text)
    return placeholder.join(parts) if len(parts) == 2 else None


def counted_singular(singular: str, plural: str) -> str:
    """A singular that shows its count, as it must where its form also serves 21.

    `One file` beside `%d files` gives `%d file`. If their words do not line up, the plural serves.
    """
    placeholder = count_placeholder(plural)
    if not placeholder or placeholder in singular:
        return singular
    words = singular.split(" ")
    plural_words = plural.split(" ")
    if len(words) != len(plural_words) or placeholder not in plural_words:
        return plural
    words[plural_words.index(placeholder)] = placeholder
    return " ".join(words)


def source_of_form(message: str, plural: str, translation: str) -> str:
    """The wording of a form's message that has its translation's placeholders, if any has."""
    wordings = [message, counted_singular(message, plural), plural]
    return next((each for each in wordings if not placeholder_fault(each, translation)), message)


def message_fault(pair: MessagePair) -> str:
    """A pair's `placeholder_fault`. A plural form may omit its count, as Arabic's for two does."""
    fault = placeholder_fault(pair.source, pair.target)
    placeholder = count_placeholder(pair.source) if fault and pair.number else ""
    if placeholder and not placeholder_fault(pair.source.replace(placeholder, ""), pair.target):
        return ""
    return fault


def holds_for_any_count(pair: MessagePair) -> bool:
    """Whether a pair is anything but a plural form that omits its count."""
    return not pair.number or not placeholder_fault(pair.source, pair.target)
