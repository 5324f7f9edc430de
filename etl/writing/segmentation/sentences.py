"""Cuts paragraphs into sentences, and pairs of paragraphs into pairs of sentences."""

import re
import unicodedata
from itertools import accumulate, pairwise

from icu4py.breakers import SentenceBreaker

from ...text.languages import primary_language
from .abbreviations import abbreviation_dots
from .protected import PLACEHOLDER, ProtectedSpan, find_protected
from .rules import NO_RULES, CuttingRules
from .tags import paired_tags

# A stop with more text after it. ICU is slow to start, so it sees no text without one.
_INNER_STOP = re.compile(r"[.!?…։؟۔।॥።]\W{0,20}\s\S|[。！？].")
# A sentence ends in a stop and a space, or in a wide stop. Closing marks may follow the stop.
_SENTENCE_END = re.compile(r"(?:[.!?…։؟۔।॥።]\W*\s|[。！？]\W*)\Z")
# An initial, a list's number, or a dotted abbreviation such as U.S. or e.g.
_FALSE_END = re.compile(r"(?:(?:^|[\s(])[A-Z]|^\s*\d{1,3}|\b[^\W\d_]\.[^\W\d_])\.\s+\Z")
# Lone tags that stand for the space between a stop and the next word, as a line break does.
_TAGS_AFTER_STOP = re.compile(r"(?<=\w\w[.!?])(?:<[^<>]*/>|<br>)++(?=(\w))")
# A number after the stop of a word that is too long to be an unknown abbreviation.
_OPENING_NUMBER = re.compile(r"(?<=[^\W\d_]{4}[.!?])\s+(\d)")
_END_LETTERS = 20  # of a sentence's end, which those two patterns look at
_MAX_LENGTH_RATIO = 2.0  # between a sentence's share of its paragraph and its translation's share

_TagPairs = list[tuple[ProtectedSpan, ProtectedSpan]]  # each an opening tag and its closing one


def split_sentences(paragraph: str, language: str, rules: CuttingRules = NO_RULES) -> list[str]:
    """A paragraph's sentences, each with the white space after it, so that they join to it again.

    No cut falls in a protected span or between paired tags.
    """
    if "<" not in paragraph and not _INNER_STOP.search(paragraph):
        return [paragraph]
    spans = list(find_protected(paragraph, rules.patterns))
    tag_pairs = list(paired_tags(paragraph, spans))
    uncuttable = _places_inside(spans, tag_pairs)
    dots = abbreviation_dots(paragraph, rules.abbreviations)
    plain_text, places = _as_searched(paragraph, spans, tag_pairs, dots)

    cuts = [0]
    for start in _sentence_starts(plain_text, language):
        # Tags may stand between the two sentences. The cut falls at the first place outside them.
        between = range(places[start - 1] + 1, places[start] + 1)
        cut = next((place for place in between if place not in uncuttable), None)
        if cut is not None:
            cuts.append(cut)
    for tags in _TAGS_AFTER_STOP.finditer(paragraph):
        if tags[1].isupper() and tags.start() not in uncuttable:
            cuts.append(tags.start())
    return [paragraph[start:end] for start, end in pairwise(sorted({*cuts, len(paragraph)}))]


def _places_inside(spans: list[ProtectedSpan], tag_pairs: _TagPairs) -> set[int]:
    """The places that lie inside a protected span, or inside a pair of tags."""
    places: set[int] = set()
    for span in spans:
        places.update(range(span.start + 1, span.end))
    for opening, closing in tag_pairs:
        places.update(range(opening.start + 1, closing.end))
    return places


def _as_searched(
    paragraph: str, spans: list[ProtectedSpan], tag_pairs: _TagPairs, dots: set[int]
) -> tuple[str, list[int]]:
    """The text in which sentences are looked for, and each of its letters' place in the paragraph.

    Paired tags are left out, and so are the `dots` of abbreviations. A number, a placeholder, or an
    element without content or of code may start a sentence though small letters follow, so it is
    shown with a capital.
    """
    letters = list(paragraph)
    for span in spans:
        is_element = paragraph.endswith(("/>", "</code>"), span.start, span.end)
        if is_element or span.span_class == PLACEHOLDER:
            letters[span.start] = "X"
    for number in _OPENING_NUMBER.finditer(paragraph):
        letters[number.start(1)] = "X"

    left_out = set(dots)
    for opening, closing in tag_pairs:
        left_out.update(range(opening.start, opening.end), range(closing.start, closing.end))
    places = [place for place in range(len(paragraph)) if place not in left_out]
    return "".join(letters[place] for place in places), places


def _sentence_starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first starts, in a text without paired tags."""
    if not _INNER_STOP.search(text):
        return []
    starts = [0]
    breaker = SentenceBreaker(text, f"{primary_language(language)}@ss=standard")
    # ICU's own offsets count UTF-16 units, so an emoji would shift them.
    for end in accumulate(map(len, list(breaker)[:-1])):
        start = _before_opening_marks(text, end)
        ending = text[max(starts[-1], start - _END_LETTERS) : start]
        ends_sentence = _SENTENCE_END.search(ending) and not _FALSE_END.search(ending)
        if ends_sentence and not text[start].islower():
            starts.append(start)
    return starts[1:]


def _before_opening_marks(paragraph: str, cut: int) -> int:
    """A cut, moved back over an opening quotation mark, which ICU leaves with the stop before."""
    return cut - 1 if unicodedata.category(paragraph[cut - 1]) in ("Pi", "Ps") else cut


def split_pair(
    source: str,
    target: str,
    source_language: str,
    target_language: str,
    rules: CuttingRules = NO_RULES,
) -> list[tuple[str, str]]:
    """A pair of paragraphs as pairs of sentences, or whole if its sentences do not match up."""
    sources = split_sentences(source, source_language, rules)
    if len(sources) == 1:
        return [(source, target)]
    targets = split_sentences(target, target_language, rules)
    if len(targets) != len(sources):
        return [(source, target)]
    pairs = []
    for source_sentence, target_sentence in zip(sources, targets, strict=True):
        ratio = (len(source_sentence) / len(source)) / (len(target_sentence) / len(target))
        if not 1 / _MAX_LENGTH_RATIO <= ratio <= _MAX_LENGTH_RATIO:
            return [(source, target)]
        pairs.append((source_sentence.strip(), target_sentence.strip()))
    return pairs
