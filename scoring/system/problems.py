"""Names what the search could not keep of a sentence: words left, guessed, lost or added."""

from collections.abc import Sequence

from ...etl.formats.placeholder_syntax import is_java_choice
from ...etl.text.subwords import JOINER
from ...etl.writing.morphology.known_words import KnownWords, is_translated
from ...etl.writing.orthography.linked_pair import LinkedPair, is_punctuation
from ...etl.writing.segmentation.letter_case import LOWER, TITLE, UPPER, case_of
from ...etl.writing.segmentation.tags import bracketed_words
from ...etl.writing.source_sentence import SourceSentence
from ..decoding.rescored_search import SearchResult

_MOST_NAMED = 8  # words of each kind
_MOST_LETTERS = 60  # of a word
_COGNATE_LETTERS = 2  # a word that starts as its usual translation does may well be its own


def unknown_words(sentence: SourceSentence, result: SearchResult) -> list[str]:
    """The words that the corpus lacks or that the search had to copy, each once."""
    copies = [sentence.tokens[position] for position in result.copied_words]
    texts = [*sentence.unknown_words, *(token.text for token in copies if not token.is_protected)]
    return [text for text in dict.fromkeys(texts) if not is_punctuation(text)]


def guessed_words(sentence: SourceSentence) -> list[str]:
    """The unknown words in whose place the search translates other forms, or their parts."""
    texts = {token.text for token in sentence.tokens}
    return [word for word in sentence.unknown_words if word not in texts]


def lost_words(sentence: SourceSentence, result: SearchResult) -> list[str]:
    """The source's words that matter, and that have no counterpart in the best translation."""
    return [sentence.tokens[position].text for position in sorted(result.doubts.lost)]


def added_words(result: SearchResult) -> list[str]:
    """The best translation's words that matter, and that have no counterpart in its source."""
    words = result.translations[0].words
    return [words[position].removesuffix(JOINER) for position in result.doubts.gained]


def describe_problems(
    sentence: SourceSentence, result: SearchResult, known_words: KnownWords | None
) -> str:
    """The problems of a sentence's best translation in one line, or "" if it has none."""
    kinds = {
        "not translated": _untranslated(sentence, result, known_words),
        "guessed": guessed_words(sentence),
        "may be lost": lost_words(sentence, result),
        "may be added": added_words(result),
    }
    problems = [_described(kinds), describe_spans(sentence, known_words)]
    return "; ".join(filter(None, problems))


def describe_spans(sentence: SourceSentence, known_words: KnownWords | None) -> str:
    """The problem of a sentence whose protected spans hold words to translate, or else ""."""
    spans = [token.text for token in sentence.tokens if token.is_protected]
    return _described({"kept as code": [span for span in spans if _is_prose(span, known_words)]})


def _is_prose(span: str, known_words: KnownWords | None) -> bool:
    """Whether a span is a choice of Java's, or a lone tag of words that the corpus translates."""
    if words := bracketed_words(span):
        return all(is_translated(word.lower(), known_words or {}) for word in words)
    return is_java_choice(span)


def _described(kinds: dict[str, list[str]]) -> str:
    """Each kind of problem that has any words, with those."""
    return "; ".join(f"{kind}: {_listed(texts)}" for kind, texts in kinds.items() if texts)


def _untranslated(
    sentence: SourceSentence, result: SearchResult, known_words: KnownWords | None
) -> list[str]:
    """The source's words that its translation has too, for no reason that the corpus gives.

    An acronym, and anything with a digit, is taken to be the same in both languages.
    """
    pair = LinkedPair.from_links(sentence.tokens, *result.translations[0])
    copies = zip(pair.copied_from, result.is_free, strict=True)
    positions = {position for position, is_free in copies if position is not None and is_free}
    is_in_capitals = _is_in_capitals(sentence)
    texts = []
    for position in sorted(positions.union(result.copied_words)):
        token = sentence.tokens[position]
        is_acronym = case_of(token.text) == UPPER and not is_in_capitals
        is_name = is_acronym or any(map(str.isdigit, token.text))
        is_word = any(map(str.isalpha, token.text)) and not token.is_protected and not is_name
        is_in_doubt = position in result.copied_words or _needs_translating(
            sentence, position, known_words
        )
        if is_word and is_in_doubt:
            texts.append(token.text)
    return texts


def _is_in_capitals(sentence: SourceSentence) -> bool:
    """Whether a sentence has several words and no small letter, so that capitals mark nothing."""
    words = [token.text for token in sentence.tokens if token.word.isalpha()]
    return len(words) > 1 and all(map(str.isupper, words))


def _needs_translating(
    sentence: SourceSentence, position: int, known_words: KnownWords | None
) -> bool:
    """Whether a copied word is unknown, or is written as a plain word and usually translated."""
    token = sentence.tokens[position]
    if known_words is None or token.word not in known_words:
        return known_words is not None
    case = case_of(token.text)
    is_plain = len(token.word) > 1 and (case in (LOWER, UPPER) or (case == TITLE and position == 0))
    translation = known_words[token.word].translation
    is_cognate = bool(translation) and token.word.startswith(translation[:_COGNATE_LETTERS])
    return is_plain and not is_cognate


def _listed(words: Sequence[str]) -> str:
    """Some words in quotation marks, each once."""
    quoted = [f'"{word[:_MOST_LETTERS]}"' for word in dict.fromkeys(words)]
    more = len(quoted) - _MOST_NAMED
    return ", ".join(quoted[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
