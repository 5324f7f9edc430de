"""Redoes the translation of a text that is an ICU message, whose braces hide its branches."""

from collections.abc import Callable, Sequence

from ..system.results import MEMORY, SEARCH, TranslatedSentence, TranslatedText
from .app_messages import translate_app_message
from .icu_messages import IcuSyntaxError, has_choice
from .segments import with_segments_together

TranslateTexts = Callable[[Sequence[str]], list[TranslatedText]]


def with_branches_translated(
    text: str, result: TranslatedText, language: str, translate: TranslateTexts
) -> TranslatedText:
    """A text's result, or one that is made of its branches if the memory lacks the message."""
    if not has_choice(text) or [each.origin for each in result.sentences] == [MEMORY]:
        return result
    sentences: list[TranslatedSentence] = []

    def translate_branches(branches: list[str]) -> list[str]:
        """The translation of each branch, whose sentences are noted."""
        results = translate(branches)
        sentences.extend(sentence for each in results for sentence in each.sentences)
        return [each.text for each in results]

    try:
        translation = with_segments_together(
            lambda translate_branch: translate_app_message(text, language, translate_branch),
            translate_branches,
        )
    except IcuSyntaxError as error:
        whole = TranslatedSentence.unchanged(text, f"malformed ICU message: {error}")
    else:
        whole = TranslatedSentence(
            source=text,
            text=translation,
            origin=SEARCH,
            confidence=min((sentence.confidence for sentence in sentences), default=1.0),
            unknown_words=[word for sentence in sentences for word in sentence.unknown_words],
            terms=[term for sentence in sentences for term in sentence.terms],
            problem=next((sentence.problem for sentence in sentences if sentence.problem), ""),
        )
    return TranslatedText(whole.text, [whole.problem] if whole.problem else [], [], [whole])
