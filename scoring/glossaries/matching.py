"""Finds a glossary's terms in a sentence, and their forms in a finished translation."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ...etl.writing.segmentation.letter_case import capitalise, fold
from ...etl.writing.segmentation.segmenter import Token, join_tokens
from ...etl.writing.terms import Term
from ...schemas.limits import MAX_SOURCE_PHRASE_WORDS
from .glossary import Glossary
from .keys import SPACED_LETTER, term_key

log = logging.getLogger(__name__)

_CACHED_TOKENS = 1 << 16


class _TokenKey(NamedTuple):
    """A token's part of a term's key."""

    written: str
    folded: str
    starts_with_letter: bool  # of a script that has spaces between its words
    ends_with_letter: bool


def find_terms(tokens: Sequence[Token], glossaries: Sequence[Glossary]) -> list[Term]:
    """The terms of a sentence, from the left. They do not overlap.

    The longest is taken first. For one span, an earlier glossary's entry beats a later one's.
    """
    matches = [term for glossary in glossaries for term in _all_matches(tokens, glossary)]
    terms = []
    taken: set[int] = set()
    for term in sorted(matches, key=lambda term: (-len(term.text), term.start)):
        positions = range(term.start, term.end)
        if taken.isdisjoint(positions):
            terms.append(term)
            taken.update(positions)
    return sorted(terms)


def searchable_terms(terms: Sequence[Term]) -> list[Term]:
    """The terms that are short enough for the search. Any other is reported."""
    searchable = []
    for term in terms:
        if term.end - term.start <= MAX_SOURCE_PHRASE_WORDS:
            searchable.append(term)
        else:
            limit = MAX_SOURCE_PHRASE_WORDS
            log.warning("a glossary term of over %d tokens is not used: %s", limit, term.text)
    return searchable


def find_form(translation: str, term: Term, language: str) -> str:
    """The first of a term's forms that a translation has, as spelt or with a capital, or ""."""
    key = term_key(translation)
    for form in term.forms:
        if _has_words(key, term_key(form)) or _has_words(key, term_key(capitalise(form, language))):
            return form
    return ""


def _has_words(key: str, words: str) -> bool:
    """Whether one key holds another as whole words."""
    for match in re.finditer(re.escape(words), key):
        if not _is_inside_word(key, match.start()) and not _is_inside_word(key, match.end()):
            return True
    return False


def _is_inside_word(text: str, place: int) -> bool:
    """Whether a place lies between two letters of a script that has spaces between its words."""
    return place > 0 and all(SPACED_LETTER.match(text, side) for side in (place - 1, place))


def _all_matches(tokens: Sequence[Token], glossary: Glossary) -> Iterator[Term]:
    """Every span that is a term of the glossary. An entry with the span's own capitals wins."""
    keys = [_token_key(token.text, glossary.source_language) for token in tokens]

    @cache  # a term may have thousands of forms, and a sentence may have it hundreds of times
    def forms_of(written: str, folded: str, text: str) -> list[str]:
        """The distinct forms of a span that has these keys and this text."""
        forms = glossary.forms(written) or glossary.forms(folded)
        return list(dict.fromkeys(form or text for form in forms))

    for start, key in enumerate(keys):
        written = key.written
        folded = key.folded
        end = start + 1
        while (next_key := glossary.next_key(folded)).startswith(folded):
            if next_key == folded and _is_word_edge(tokens, start) and _is_word_edge(tokens, end):
                text = join_tokens(tokens[start:end]).lstrip()
                if forms := forms_of(written, folded, text):
                    yield Term(start, end, text, forms)
            if end == len(keys):
                break
            is_between_words = keys[end - 1].ends_with_letter and keys[end].starts_with_letter
            space = " " if is_between_words and tokens[end].space else ""
            written += space + keys[end].written
            folded += space + keys[end].folded
            end += 1


def _is_word_edge(tokens: Sequence[Token], position: int) -> bool:
    """Whether a word may end before this token. A parser also cuts inside one, as in do|n't."""
    if position in (0, len(tokens)):
        return True
    before, after = tokens[position - 1 : position + 1]
    if before.is_protected or after.is_protected:
        return True
    return not _is_inside_word(before.text + after.space + after.text, len(before.text))


@lru_cache(_CACHED_TOKENS)
def _token_key(text: str, language: str) -> _TokenKey:
    """The key of one token."""
    key = term_key(text)
    return _TokenKey(
        written=key,
        folded=fold(key, language),
        starts_with_letter=bool(SPACED_LETTER.match(key)),
        ends_with_letter=bool(SPACED_LETTER.match(key[-1:])),
    )
