"""The flaws that make a candidate lose, whatever the weights say of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ...etl.writing.segmentation.protected import ADDRESS, ESCAPE, PLACEHOLDER, TAG, find_protected
from ..glossaries.matching import find_form
from ..system.search_task import PreparedSentence

EMPTY = "empty"
UNTRANSLATED = "untranslated"
LOOPING = "looping"
CUT_OFF = "cut off"
TOO_LONG = "too long"
WRONG_SPAN = "a placeholder, tag or address is lost or added"
LOST_TERM = "a glossary term is lost"

# A candidate with one of these says nothing reliable of its sentence.
GRAVE_FLAWS = frozenset([EMPTY, UNTRANSLATED, LOOPING, TOO_LONG])

# An engine may rightly localise a number, or translate what only looks like code.
_STRICT_CLASSES = frozenset([PLACEHOLDER, TAG, ADDRESS, ESCAPE])

_COPIED_SHARE = 0.7  # of the words that the corpus translates, in an untranslated candidate
_LOOP = re.compile(r" ((?:\S+ ){1,12}?)\1\1")  # some words, three times running
_STUTTER = re.compile(r"(\w{1,12}?)\1{5}")  # a piece of a word, six times running
_REPEATED_SHARE = 0.3  # of a looping candidate's word pairs, beyond its source's share
# Lengths, as shares of the length that the source leads one to expect.
_SHORTEST = 0.5
_SHORTEST_WITHOUT_STOP = 0.85  # for a candidate that lacks its source's final punctuation
_LONGEST = 2.5
_SPARE_TOKENS = 2  # a short label's translation may well be half or twice as long
_FINAL_PUNCTUATION = re.compile(r"[.!?:…。！？：।؟۔][\W_]*$")


def find_flaws(
    sentence: PreparedSentence,
    text: str,
    words: Sequence[str],
    translated_words: set[str],
    expected_length: float,
    language: str,
) -> list[str]:
    """The flaws of a candidate, given as its `text` and as its folded `words`.

    `translated_words` are those of the source that should not be copied, and `expected_length` is
    in tokens.
    """
    flaws = find_text_flaws(sentence.line, text)
    if EMPTY in flaws:
        return flaws
    copied_count = len(translated_words.intersection(words))
    if copied_count > _COPIED_SHARE * len(translated_words):
        flaws.append(UNTRANSLATED)
    if _is_looping(words, sentence.source.words):
        flaws.append(LOOPING)
    if _is_cut_off(text, len(words), sentence.line, expected_length):
        flaws.append(CUT_OFF)
    if len(words) > _LONGEST * (expected_length + _SPARE_TOKENS):
        flaws.append(TOO_LONG)
    flaws += [LOST_TERM for term in sentence.source.terms if not find_form(text, term, language)]
    return flaws


def find_text_flaws(source: str, text: str) -> list[str]:
    """Those of a candidate's flaws that show without its words."""
    has_letters = any(letter.isalnum() for letter in text)
    if text.strip() != source.strip() and not has_letters:
        return [EMPTY]
    wanted = _strict_spans(source)
    found = _strict_spans(text)
    return [WRONG_SPAN] * ((wanted - found) | (found - wanted)).total()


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
    return bool(lacks_stop) and length + 1 < _SHORTEST_WITHOUT_STOP * expected_length


def _strict_spans(text: str) -> Counter[str]:
    """A text's protected spans that its translation must have too."""
    spans = find_protected(text)
    return Counter(text[start:end] for start, end, kind in spans if kind in _STRICT_CLASSES)
