"""Translates a program's messages as the plain texts that they hold, as models have learnt them.

Those are an ICU message's branches, and a plural form with a real number for its count.
"""

from collections.abc import Callable, Sequence
from functools import partial

from ...etl.formats.apostrophes import (
    has_doubled_apostrophes,
    with_doubled_apostrophes,
    with_safe_apostrophes,
    with_single_apostrophes,
)
from ...etl.formats.icu_syntax import IcuSyntaxError, has_choice
from ...etl.formats.plural_counts import (
    count_placeholder,
    plain_number,
    with_number,
    with_placeholder,
)
from ..system.memory import TranslationMemory
from ..system.results import SEARCH, TranslatedSentence, TranslatedText
from .app_messages import with_same_references
from .icu_messages import ANY_COUNT, Count, translate_icu_message
from .segments import Segment, in_rounds

TranslateTexts = Callable[[list[str]], list[TranslatedText]]


def translate_messages(
    segments: Sequence[Segment], language: str, translate: TranslateTexts, memory: TranslationMemory
) -> list[TranslatedText]:
    """The translation of each segment into a language, by a translator of plain texts.

    The `memory` shows how words are inflected after a count.
    """
    is_plain = list(map(_is_plain, segments))
    texts = [segment.text for segment, plain in zip(segments, is_plain, strict=True) if plain]
    messages = [segment for segment, plain in zip(segments, is_plain, strict=True) if not plain]

    def translate_each(look_up: Callable[[str], TranslatedText]) -> list[TranslatedText]:
        """The translation of each message."""
        return [_MessageTranslator(each, language, look_up, memory).result() for each in messages]

    of_texts = iter(translate(texts) if texts else [])
    of_messages = iter(in_rounds(translate_each, translate, _untranslated))
    return [next(of_texts if plain else of_messages) for plain in is_plain]


def _is_plain(segment: Segment) -> bool:
    """Whether models can read a segment as it is."""
    text, context = segment
    is_plural_form = bool(context and context.number)
    has_escapes = segment.is_message and has_doubled_apostrophes(text)
    return not (is_plural_form or has_escapes or has_choice(text))


def _untranslated(text: str) -> TranslatedText:
    """What stands in for a text's translation."""
    return TranslatedText(text, [], [], [])


class _MessageTranslator:
    """Translates one message, and notes the sentences of the texts that it is made of."""

    def __init__(
        self,
        message: Segment,
        language: str,
        look_up: Callable[[str], TranslatedText],
        memory: TranslationMemory,
    ) -> None:
        self._message = message
        self._language = language
        self._look_up = look_up
        self._memory = memory
        self._doubles_apostrophes = has_doubled_apostrophes(message.text)
        self._sentences: list[TranslatedSentence] = []

    def result(self) -> TranslatedText:
        """The message's translation, as one sentence."""
        try:
            whole = self._as_sentence(self._translate_message())
        except IcuSyntaxError as error:
            problem = f"malformed ICU message: {error}"
            whole = TranslatedSentence.unchanged(self._message.text, problem)
        return TranslatedText(whole.text, [whole.problem] if whole.problem else [], [], [whole])

    def _translate_message(self) -> str:
        """The text of its translation."""
        text, context = self._message
        if not has_choice(text):
            return self._translate_text(
                text, Count(context.number, context.singular) if context else ANY_COUNT
            )
        translation = translate_icu_message(text, self._language, self._translate_branch)
        return with_safe_apostrophes(translation, text)

    def _translate_branch(self, text: str, count: Count) -> str:
        """The translation of the text of a branch, with its references."""
        translate = partial(self._translate_text, count=count)
        return with_same_references(text, translate(text), translate) or text

    def _translate_text(self, text: str, count: Count) -> str:
        """The translation of a text without choices. It doubles apostrophes as the message does."""
        if not self._doubles_apostrophes:
            return self._translate_form(text, count)
        translation = self._translate_form(with_single_apostrophes(text), count)
        return with_doubled_apostrophes(translation, text)

    def _translate_form(self, text: str, count: Count) -> str:
        """A text's translation for any count that takes the same form as this one."""
        placeholder = count_placeholder(text) if count.number else ""
        number = plain_number(count.number)
        if placeholder and (numbered := with_number(text, placeholder, number)):
            result = self._look_up(numbered)
            inflected = self._inflected(result, number, count.singular)
            if translation := with_placeholder(inflected, placeholder, number):
                self._sentences += result.sentences
                return translation
        result = self._look_up(text)
        self._sentences += result.sentences
        return result.text

    def _inflected(self, result: TranslatedText, number: str, singular: str) -> str:
        """The models' translation of a text with a number, inflected from that of its singular."""
        endings = self._memory.plural_endings
        placeholder = count_placeholder(singular)
        is_searched = all(sentence.origin == SEARCH for sentence in result.sentences)
        if not placeholder or not is_searched or not endings:
            return result.text
        uncounted = " ".join(singular.replace(placeholder, "").split())
        for_one = self._look_up(uncounted[:1].upper() + uncounted[1:])  # as a label would be
        return endings.inflect(result.text, number, for_one.text)

    def _as_sentence(self, translation: str) -> TranslatedSentence:
        """The translation with what is known of its parts. If one was left, all of it is."""
        sentences = self._sentences
        problem = "; ".join(dict.fromkeys(each.problem for each in sentences if each.problem))
        if any(sentence.is_passed_through for sentence in sentences):
            return TranslatedSentence.unchanged(self._message.text, problem)
        unknown_words = [word for sentence in sentences for word in sentence.unknown_words]
        return TranslatedSentence(
            source=self._message.text,
            text=translation,
            origin=SEARCH,
            confidence=min((sentence.confidence for sentence in sentences), default=1.0),
            unknown_words=list(dict.fromkeys(unknown_words)),
            terms=list(dict.fromkeys(term for sentence in sentences for term in sentence.terms)),
            problem=problem,
        )
