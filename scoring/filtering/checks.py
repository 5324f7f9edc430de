"""Compares what a translation must repeat from its source: numbers, placeholders and code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...etl.formats.placeholders import OTHER_PLACEHOLDERS, placeholder_fault
from ...etl.writing.numerals.comparison import unmatched_numbers
from ...etl.writing.segmentation.accelerators import without_accelerators
from ...etl.writing.segmentation.protected import ADDRESS, CODE, TAG, find_protected
from .verdicts import OTHER_NUMBERS, UNTRANSLATED, PairScore

# Each finding, with a rough probability that a pair is good in spite of it. A corpus cannot teach
# these, since its faulty pairs would pass for its habits.
_CHANGED_NUMBER = PairScore(0.1, OTHER_NUMBERS)
_LOST_NUMBER = PairScore(0.4, OTHER_NUMBERS)  # or an added one
_LOST_SMALL_NUMBER = PairScore(0.9, OTHER_NUMBERS)  # the other side has mostly spelt it out
_CHANGED_PLACEHOLDER = PairScore(0.05, OTHER_PLACEHOLDERS)
_CHANGED_TAG = PairScore(0.3, OTHER_PLACEHOLDERS)
_CHANGED_CODE = PairScore(0.6, OTHER_PLACEHOLDERS)  # examples' names and URLs get localised
_COPIED_SENTENCE = PairScore(0.1, UNTRANSLATED)

_OFTEN_SPELT = re.compile(r"\d{0,2}|10+")  # numbers under 100, and such as "a thousand"
_MAY_HAVE_SPAN = re.compile(r"[%{$<`_/@(=]|\w[.:]+\w|[a-z][A-Z]|(?<!\w)-")
_PLAIN_WORDS = re.compile(r"(?:(?<!\S)[^\W\d_A-Z]+\s+){3}")  # three in a row make it prose
_NAME = re.compile(r"[A-Za-z0-9_]+")


def check_pair(source: str, target: str) -> Iterator[PairScore]:
    """What is wrong with a pair, as far as that shows without knowing its languages."""
    if source == target:
        if _PLAIN_WORDS.search(source):
            yield _COPIED_SENTENCE
        return
    source, target = without_accelerators(source, target)
    source_spans = _protected_spans(source)
    target_spans = _protected_spans(target)
    if placeholder_fault(source, target):
        yield _CHANGED_PLACEHOLDER
    if _elements(source_spans) != _elements(target_spans):
        yield _CHANGED_TAG
    if _lacks_code(target, source_spans) and _lacks_code(source, target_spans):
        yield _CHANGED_CODE
    lost, added = unmatched_numbers(source, target)
    if lost and added:
        yield _CHANGED_NUMBER
    elif lost or added:
        is_small = all(_OFTEN_SPELT.fullmatch(part) for each in lost + added for part in each.parts)
        yield _LOST_SMALL_NUMBER if is_small else _LOST_NUMBER


def _protected_spans(text: str) -> dict[str, list[str]]:
    """A text's protected spans, by class."""
    spans = defaultdict(list)
    if _MAY_HAVE_SPAN.search(text):  # most texts have none, and this is the quicker search
        for start, end, span_class in find_protected(text):
            spans[span_class].append(text[start:end])
    return spans


def _elements(spans: dict[str, list[str]]) -> Counter[str]:
    """The tags that end an element. A lone `<file>` is a word in brackets, to be translated."""
    ends = [span for span in spans[TAG] if span.startswith("</") or span.endswith("/>")]
    return Counter(span.strip("</>").split()[0] for span in ends)


def _lacks_code(text: str, other_spans: dict[str, list[str]]) -> bool:
    """Whether a text lacks a name that the other side has in its code or in its addresses."""
    names = _NAME.findall(" ".join(other_spans[CODE] + other_spans[ADDRESS]))
    return any(name.lower() not in text.lower() for name in names)
