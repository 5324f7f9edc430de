"""Compares what a translation must repeat from its source: numbers, placeholders and code."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...etl.formats.placeholders import OTHER_PLACEHOLDERS, placeholder_fault
from ...etl.writing.segmentation.labels import without_accelerators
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
_NUMBER = re.compile(r"\d+(?:[\s'’]\d{3}(?!\d)|[.,٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")
_MONTH = re.compile(r"\d{1,2} ?[月월]")  # which other languages name
_MYRIADS = re.compile("[万萬亿億만억]")  # counting in these, 150 million is 1.5亿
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
    lost, added = _unmatched_numbers(source, target)
    if lost and added:
        yield _CHANGED_NUMBER
    elif lost or added:
        is_small = all(map(_OFTEN_SPELT.fullmatch, lost + added))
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


def _unmatched_numbers(source: str, target: str) -> tuple[Counter[str], Counter[str]]:
    """The runs of digits that only the source has, and those that only the target has.

    Numbers match whatever their separators are, so 1,000.5 is 1 000,5. Those that are left may
    still match run by run, as the parts of a date do.
    """
    source_numbers = _numbers(source)
    target_numbers = _numbers(target)
    if not source_numbers and not target_numbers:
        return Counter(), Counter()
    in_myriads = bool(_MYRIADS.search(source + target))
    source_runs = _unmatched_runs(source_numbers, target_numbers, in_myriads)
    target_runs = _unmatched_runs(target_numbers, source_numbers, in_myriads)
    return source_runs - target_runs, target_runs - source_runs


def _numbers(text: str) -> list[list[str]]:
    """Each number in a text as its runs of digits, which are ASCII whatever the script."""
    numbers = []
    for number in _NUMBER.findall(_MONTH.sub(" ", text)):
        runs = _DIGITS.findall(number)
        numbers.append(["".join(str(unicodedata.decimal(digit)) for digit in run) for run in runs])
    return numbers


def _unmatched_runs(
    numbers: list[list[str]], others: list[list[str]], in_myriads: bool
) -> Counter[str]:
    """The runs of digits in the numbers that are not among the others."""
    unpaired = Counter(_value(runs, in_myriads) for runs in others)
    unmatched: Counter[str] = Counter()
    for runs in numbers:
        value = _value(runs, in_myriads)
        if unpaired[value]:
            unpaired[value] -= 1
        else:
            unmatched.update(run.lstrip("0") for run in runs)
    return unmatched


def _value(runs: list[str], in_myriads: bool) -> str:
    """The digits by which a number is compared."""
    digits = "".join(runs).lstrip("0")
    return digits.rstrip("0") if in_myriads else digits
