"""Puts known words in the place of a sentence's unknown ones."""

from ...text.languages import capitalises_nouns
from ..orthography.casing import is_headline
from ..segmentation.letter_case import LOWER, TITLE, UNCASED, UPPER, capitalise, case_of
from ..segmentation.segmenter import Token
from ..source_sentence import SourceSentence
from .unknown_words import Morphology


def with_substitutes(
    sentence: SourceSentence, morphology: Morphology, language: str
) -> SourceSentence:
    """The sentence, with each unknown word replaced by its substitutes if it has any."""
    tokens = sentence.tokens
    unknown_positions = sentence.unknown_positions(morphology.known)
    if not unknown_positions:
        return sentence
    word_positions = (place for place, token in enumerate(tokens) if token.word.isalnum())
    first_word = next(word_positions, len(tokens))
    has_any_capital = is_headline(tokens)
    parts = [[token] for token in tokens]
    for position in unknown_positions:
        token = tokens[position]
        if _may_replace(token, language, has_any_capital or position <= first_word):
            words = morphology.substitutes(token.word)
            parts[position] = _in_place_of(token, words, language) or [token]
    return sentence.retokenised(parts)


def _may_replace(token: Token, language: str, place_has_capital: bool) -> bool:
    """Whether a token looks like an ordinary word. A name or an acronym must be copied."""
    case = case_of(token.text)
    if case in (LOWER, UNCASED) or "-" in token.text:
        return case != UPPER
    return case == TITLE and (place_has_capital or capitalises_nouns(language))


def _in_place_of(token: Token, words: list[str], language: str) -> list[Token]:
    """Tokens for an unknown word's substitutes, which take over its space and its capitals."""
    written_parts = token.text.split("-")
    tokens = []
    for position, word in enumerate(words):
        written = written_parts[position] if position < len(written_parts) else ""
        if written.lower() == word:
            text = written
        else:
            text = capitalise(word, language) if written[:1].isupper() else word
        tokens.append(Token(text, " " if position else token.space, word))
    return tokens
