"""The flaws that make a candidate lose, whatever the weights say of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ...etl.formats.placeholders import placeholder_fault
from ...etl.writing.numerals.comparison import unmatched_numbers
from ...etl.writing.segmentation.protected import ADDRESS, ESCAPE, PLACEHOLDER, TAG, find_protected
from ...etl.writing.segmentation.tags import bracketed_words
from ..glossaries.matching import find_form
from ..system.search_task import PreparedSentence
from .chatter import has_chatter, has_marker, sentence_count
from .wrong_language import is_in_wrong_language

EMPTY = "empty"
UNTRANSLATED = "untranslated"
LOOPING = "looping"
CUT_OFF = "cut off"
TOO_LONG = "too long"
WRONG_SPAN = "a placeholder, tag or address is lost or added"
LOST_TERM = "a glossary term is lost"
WRONG_LANGUAGE = "in the wrong language"
CHANGED_NUMBER = "a number is changed"
MARKER = "a model's marker is left in"
CHATTER = "more than a translation"

# A candidate with one of these says nothing reliable of its sentence.
GRAVE_FLAWS = frozenset(
    [EMPTY, UNTRANSLATED, LOOPING, TOO_LONG, WRONG_LANGUAGE, CHANGED_NUMBER, MARKER, CHATTER]
)

# An engine may rightly localise a number, or translate what only looks like code.
_STRICT_CLASSES = frozenset([PLACEHOLDER, TAG, ADDRESS, ESCAPE])
_LABEL_IN_BRACKETS = "<…>"  # stands for any such as <no table>, whose words may be translated

_COPIED_SHARE = 0.7  # of the words that the corpus translates, in an untranslated candidate
_LOOP = re.compile(r" ((?:\S+ ){1,12}?)\1\1")  # some words, three times running
_STUTTER = re.compile(r"(\w{1,12}?)\1{5}")  # a piece of a word, six times running
_REPEATED_SHARE = 0.3  # of a looping candidate's word pairs, beyond its source's share
# Lengths, as shares of the length that the source leads one to expect.
_SHORTEST = 0.5
_SHORTEST_WITHOUT_STOP = 0.85  # for a candidate that lacks its source's final punctuation
_LONGEST = 2.5
_LONGEST_WITH_MORE_SENTENCES = 1.7  # than its source has
_SPARE_TOKENS = 2  # a short label's translation may well be half or twice as long
_FINAL_PUNCTUATION = re.compile(r"[.!?:…。！？：।؟۔][\W_]*$")


def find_flaws(
    sentence: PreparedSentence,
    text: str,
    words: Sequence[str],
    translated_words: set[str],
    expected_length: float,
    language: str,
    patterns: Sequence[str] = (),
) -> list[str]:
    """The flaws of a candidate, given as its `text` and as its folded `words`.

    `translated_words` are those of the source that should not be copied, and `expected_length` is
    in tokens. The `patterns` are those of the system's further placeholders.
    """
    flaws = find_text_flaws(sentence.line, text, patterns)
    if EMPTY in flaws:
        return flaws
    copied_count = len(translated_words.intersection(words))
    if copied_count > _COPIED_SHARE * len(translated_words):
        flaws.append(UNTRANSLATED)
    if is_in_wrong_language(sentence.line, text, language):
        flaws.append(WRONG_LANGUAGE)
    if _is_looping(words, sentence.source.words):
        flaws.append(LOOPING)
    if _is_cut_off(text, len(words), sentence.line, expected_length):
        flaws.append(CUT_OFF)
    if _is_too_long(text, len(words), sentence.line, expected_length):
        flaws.append(TOO_LONG)
    flaws += [LOST_TERM for term in sentence.source.terms if not find_form(text, term, language)]
    return flaws


def find_text_flaws(source: str, text: str, patterns: Sequence[str] = ()) -> list[str]:
    """Those of a candidate's flaws that show without its words."""
    has_letters = any(letter.isalnum() for letter in text)
    if text.strip() != source.strip() and not has_letters:
        return [EMPTY]
    flaws = [WRONG_SPAN] * _count_wrong_spans(source, text, patterns)
    lost_numbers, added_numbers = unmatched_numbers(source, text)
    if lost_numbers and added_numbers:  # one alone is no flaw, since a side may spell it out
        flaws.append(CHANGED_NUMBER)
    if has_marker(source, text):
        flaws.append(MARKER)
    if has_chatter(source, text):
        flaws.append(CHATTER)
    return flaws


def _is_looping(words: Sequence[str], source_words: Sequence[str]) -> bool:
    """Whether a translation repeats itself in a way that its source does not."""
    text = f" {' '.join(words)} "
    source_text = f" {' '.join(source_words)} "
    for pattern in (_LOOP, _STUTTER):
        if pattern.search(text) and not pattern.search(source_text):
            return True
    return _repeated_share(words) > _repeated_share(source_words) + _REPEATED_SHARE


def _repeated_share(words: Sequence[str]) -> float:
    """The share of the pairs of neighbouring words that repeat an earlier pair."""
    pairs = list(pairwise(words))
    return 1 - len(set(pairs)) / len(pairs) if pairs else 0.0


def _is_cut_off(text: str, length: int, source: str, expected_length: float) -> bool:
    """Whether a translation is far too short, or is rather short and stops in mid-sentence."""
    if length + _SPARE_TOKENS < _SHORTEST * expected_length:
        return True
    lacks_stop = _FINAL_PUNCTUATION.search(source) and not _FINAL_PUNCTUATION.search(text)
    return bool(lacks_stop) and length + _SPARE_TOKENS < _SHORTEST_WITHOUT_STOP * expected_length


def _is_too_long(text: str, length: int, source: str, expected_length: float) -> bool:
    """Whether a translation is far too long, or is rather long and has a sentence too many."""
    has_more_sentences = sentence_count(text) > sentence_count(source)
    longest = _LONGEST_WITH_MORE_SENTENCES if has_more_sentences else _LONGEST
    return length > longest * (expected_length + _SPARE_TOKENS)


def _count_wrong_spans(source: str, text: str, patterns: Sequence[str]) -> int:
    """How many spans a translation loses or adds. Placeholders in a wrong order count as one."""
    wanted = strict_spans(source, patterns)
    found = strict_spans(text, patterns)
    if "&" not in text:
        del wanted["&amp;"]  # which may well have become a word
    lost, added = wanted - found, found - wanted
    if lost or added:
        return lost.total() + added.total()
    return 1 if placeholder_fault(source, text) else 0


def strict_spans(text: str, patterns: Sequence[str]) -> Counter[str]:
    """A text's protected spans that its translation must have too."""
    spans = Counter[str]()
    for start, end, kind in find_protected(text, patterns):
        # Such as the end of German's Ein-/Ausschalter, which looks like a path.
        is_part_of_word = text[start] == "/" and text[:start].endswith(("-", "- "))
        if kind in _STRICT_CLASSES and not is_part_of_word:
            span = text[start:end]
            is_label = bracketed_words(span) and "</" not in text
            spans[_LABEL_IN_BRACKETS if is_label else span] += 1
    return spans
