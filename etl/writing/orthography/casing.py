"""Gives folded words their case, by the case of their source words and the corpus's habits.

A word takes the form that it most often had beside a source word of the same case. The first word
of a sentence is no evidence of that. It gets a capital if the corpus has one there after a source
that starts alike. So does a word after a mark such as a colon or an opening quotation mark.
"""

from collections.abc import Iterator, Sequence

from ...text.languages import capitalises_nouns
from ...text.subwords import is_modifier
from ..segmentation.letter_case import (
    LOWER,
    MIXED,
    QUOTE,
    TITLE,
    UPPER,
    capitalise,
    case_of,
    upper_case,
    with_plain_apostrophes,
)
from ..segmentation.protected import CLASSES
from ..segmentation.segmenter import Token
from .linked_pair import Choices, LinkedPair, Observation, is_punctuation

# Further cases of a source word. In the first two, its capital says nothing about the word itself.
_SENTENCE_START = "first"
_IN_HEADLINE = "headline"
_PROTECTED = "protected"
_UNLINKED = "unlinked"
# How the corpus opens a sentence.
_CAPITAL = "capital"
_NO_CAPITAL = "no capital"

_SENTENCE_STOPS = frozenset(".!?。！？")
_INSIDE_PHRASES = frozenset(",)]'’%")  # marks after which nothing starts anew
_MINOR_WORD_LETTERS = 4  # a headline may leave words as short as "with" in lower case
_ACRONYM_LETTERS = 3  # a word in capitals that is no longer than this may well be one


def observe_case(pair: LinkedPair, target: Sequence[Token]) -> Iterator[Observation]:
    """What a training pair shows about case. `target` is its translation as it was written."""
    source_cases = _source_cases(pair.source)
    openings = _sentence_openings(pair)
    for position, token in enumerate(target):
        if token.is_protected or token.word == token.word.upper():
            continue
        form = with_plain_apostrophes(token.text)
        has_capital = token.text[0].isupper()
        if position in openings:
            context = _opening_context(pair, position, openings[position])
        else:
            context = _context_after_mark(pair, position, source_cases)
        if context:
            yield context, _CAPITAL if has_capital else _NO_CAPITAL
        if _mirrors_capitals(pair, position, form, source_cases):
            yield _word_context(pair, position, source_cases), form
        elif _word_start(pair, position) in openings or (context and has_capital):
            yield f"case {token.word} {_SENTENCE_START} word", form
        else:
            yield _word_context(pair, position, source_cases), form
            yield f"case {token.word}", form


def restore_case(pair: LinkedPair, choices: Choices, language: str) -> list[str]:
    """The text of each target word. A protected span gets back its source's."""
    source_cases = _source_cases(pair.source)
    openings = _sentence_openings(pair)
    in_capitals = _is_in_capitals(pair)
    capitalised = _with_opening_capital(pair, openings, choices)
    texts = []
    for position, word in enumerate(pair.words):
        original = pair.copied_from[position]
        if original is not None and (word in CLASSES or original == openings.get(position)):
            texts.append(pair.source[original].text)
            continue
        text = _inner_form(pair, position, source_cases, choices, language)
        after_mark = (
            "" if position in openings else _context_after_mark(pair, position, source_cases)
        )
        if in_capitals and original is None:
            text = upper_case(text, language)
        elif position in capitalised or choices.get(after_mark) == _CAPITAL:
            text = capitalise(text, language)
        texts.append(text)
    return texts


def capitalised_openings(pair: LinkedPair, choices: Choices) -> set[int]:
    """The positions of the target words that open a sentence, and get a capital for that."""
    return _with_opening_capital(pair, _sentence_openings(pair), choices)


def _with_opening_capital(
    pair: LinkedPair, openings: dict[int, int | None], choices: Choices
) -> set[int]:
    """The positions among a pair's `_sentence_openings` that get a capital."""
    return {
        position
        for position, source in openings.items()
        if _starts_with_capital(pair, position, source, choices)
    }


def _inner_form(
    pair: LinkedPair, position: int, source_cases: list[str], choices: Choices, language: str
) -> str:
    """A word as it would be written inside a sentence."""
    word = pair.words[position]
    if is_modifier(word) and "-" not in word:  # its head decides
        return word
    form_here = choices.get(_word_context(pair, position, source_cases))
    original = pair.copied_from[position]
    if original is None:
        return form_here or usual_form(word, choices, language)
    source_text = pair.source[original].text
    if source_cases[original] in (UPPER, MIXED):
        return source_text
    if source_cases[original] in (_SENTENCE_START, _IN_HEADLINE):
        return form_here or choices.get(f"case {word}", source_text)
    return form_here or source_text


def usual_form(word: str, choices: Choices, language: str) -> str:
    """A word as it is mostly written inside a sentence, whatever its source."""
    return choices.get(f"case {word}") or _form_by_openings(word, choices, language)


def _word_start(pair: LinkedPair, position: int) -> int:
    """The position of the first part of the compound that a token is in, or else its own."""
    while position > 0 and is_modifier(pair.words[position - 1]):
        position -= 1
    return position


def _form_by_openings(word: str, choices: Choices, language: str) -> str:
    """The inner form of a word that only ever started a sentence, as most words of labels do.

    An acronym keeps its capitals. So does any word in German, where such a word is mostly a noun.
    """
    form = choices.get(f"case {word} {_SENTENCE_START} word", word)
    if capitalises_nouns(language) or form[1:2].isupper():
        return form
    return word[:1] + form[1:]


def _word_context(pair: LinkedPair, position: int, source_cases: list[str]) -> str:
    """The context of a word inside a sentence: itself, and the case of its source word."""
    word = pair.words[position]
    original = pair.copied_from[position]
    if original is not None:
        return f"case {word} copies {source_cases[original]}"
    sources = pair.linked_sources[position]
    return f"case {word} {source_cases[sources[-1]] if sources else _UNLINKED}"


def _context_after_mark(pair: LinkedPair, position: int, source_cases: list[str]) -> str:
    """The context of a word after a mark that may explain a capital, or "" for any other word.

    Only the translation of a word with a capital counts, as in the name of a command in quotes.
    """
    mark = pair.words[position - 1] if position else ""
    if not is_punctuation(mark) or mark in _INSIDE_PHRASES:
        return ""
    sources = pair.linked_sources[position]
    is_closing = mark == QUOTE and pair.words[:position].count(QUOTE) % 2 == 0
    if is_closing or not sources or pair.copied_from[position] is not None:
        return ""
    has_capital = source_cases[sources[0]] in (TITLE, _IN_HEADLINE, _SENTENCE_START)
    return f"opening after {mark}" if has_capital else ""


def _mirrors_capitals(pair: LinkedPair, position: int, form: str, source_cases: list[str]) -> bool:
    """Whether a word is in capitals only as its source word is, as a function's name may be."""
    is_acronym = len(form) <= _ACRONYM_LETTERS or pair.copied_from[position] is not None
    cases = {source_cases[source] for source in pair.linked_sources[position]}
    return form.isupper() and cases == {UPPER} and not is_acronym


def _opening_context(pair: LinkedPair, position: int, opening: int | None) -> str:
    """The context of a sentence's first word: how its source sentence starts.

    A word that is copied from further on is a case of its own: Japanese gives it no capital.
    """
    if opening is None:
        return f"opening {_UNLINKED}"
    token = pair.source[opening]
    original = pair.copied_from[position]
    if original is not None and pair.source[original].text.islower() and not token.text.islower():
        return "opening with a moved copy"
    return f"opening {_PROTECTED if token.is_protected else case_of(token.text)}"


def _starts_with_capital(
    pair: LinkedPair, position: int, opening: int | None, choices: Choices
) -> bool:
    """Whether a sentence starts with a capital, given the source word that opens it."""
    context = _opening_context(pair, position, opening)
    if context == f"opening {LOWER}":  # a fragment stays one, whatever most of the corpus does
        return False
    return choices.get(context, _CAPITAL) == _CAPITAL


def _sentence_openings(pair: LinkedPair) -> dict[int, int | None]:
    """For the first word of each target sentence, the first word of its source, if it is known."""
    source_words = [token.word for token in pair.source]
    openings = {}
    first = _next_word(pair.words, 0)
    if first is not None:
        openings[first] = _next_word(source_words, 0)
    for position, word in enumerate(pair.words):
        if word not in _SENTENCE_STOPS or not pair.linked_sources[position]:
            continue
        first = _next_word(pair.words, position)
        if first is not None:
            openings[first] = _next_word(source_words, pair.linked_sources[position][-1])
    return openings


def _next_word(words: Sequence[str], start: int) -> int | None:
    """The first position from `start` on that holds no punctuation."""
    for position in range(start, len(words)):
        if not is_punctuation(words[position]):
            return position
    return None


def _source_cases(source: Sequence[Token]) -> list[str]:
    """The case of each source token, with those capitals set apart that its place explains."""
    in_headline = is_headline(source)
    cases = []
    starts_sentence = True
    for token in source:
        case = _PROTECTED if token.is_protected else case_of(token.text)
        if case == TITLE and starts_sentence:
            case = _SENTENCE_START
        elif case == TITLE and in_headline:
            case = _IN_HEADLINE
        cases.append(case)
        if is_punctuation(token.word):
            starts_sentence = starts_sentence or token.word in _SENTENCE_STOPS
        else:
            starts_sentence = False
    return cases


def is_headline(source: Sequence[Token]) -> bool:
    """Whether a source is a headline, in which all the longer words have capitals."""
    for token in source:
        if len(token.text) > _MINOR_WORD_LETTERS and token.text == token.word:
            return False
    return True


def _is_in_capitals(pair: LinkedPair) -> bool:
    """Whether the whole source is in capitals, and not only because it holds acronyms."""
    letters = "".join(token.text for token in pair.source if not token.is_protected)
    if not all(letter.isupper() for letter in letters if letter.isalpha()):
        return False
    for position, token in enumerate(pair.source):
        is_translated = position not in pair.copied_from
        if is_translated and token.text.isupper() and len(token.text) > _ACRONYM_LETTERS:
            return True
    return False
