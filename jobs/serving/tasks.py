"""What the server asks of a translator: the two tasks, and the interface that they need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ...scoring.documents.html import translate_html
from ...scoring.glossaries.glossary import Glossary
from ...scoring.system.results import TranslatedText
from .parameters import GlossaryPairs


class ServedTranslator(Protocol):
    """The part of `Translator` that the server uses. Several threads share one."""

    source_language: str
    target_language: str

    def translate_texts(
        self, texts: Sequence[str], *, glossary: Glossary | None = None, alternatives: int = 0
    ) -> list[TranslatedText]:
        """The translation of each text."""

    def learn(self, sources: Sequence[str], targets: Sequence[str]) -> object:
        """Add pairs to the system, so that they count at once."""


@dataclass(frozen=True)
class TranslationTask:
    """Translating texts with one translator and one choice of options."""

    translator: ServedTranslator
    text_format: str = "text"
    alternatives: int = 0
    glossary: GlossaryPairs = ()

    def run(self, texts: list[str]) -> list[TranslatedText]:
        """The translation of each text. That of HTML has no alternatives and no sentences."""
        glossary = None
        if self.glossary:
            languages = self.translator.source_language, self.translator.target_language
            glossary = Glossary.from_pairs(self.glossary, *languages)
        if self.text_format == "text":
            return self.translator.translate_texts(
                texts, glossary=glossary, alternatives=self.alternatives
            )

        def translate_segments(segments: list[str]) -> list[str]:
            """The translation of each segment of the documents."""
            translations = self.translator.translate_texts(segments, glossary=glossary)
            return [translation.text for translation in translations]

        return list(map(bare_translation, translate_html(texts, translate_segments)))


@dataclass(frozen=True)
class LearningTask:
    """Teaching pairs to one translator."""

    translator: ServedTranslator

    def run(self, pairs: list[tuple[str, str]]) -> list[None]:
        """Learn the pairs in their order. There is no result for any."""
        sources, targets = zip(*pairs, strict=True)
        self.translator.learn(sources, targets)
        return [None] * len(pairs)


def bare_translation(text: str) -> TranslatedText:
    """A translation of which nothing is known but its text."""
    return TranslatedText(text, problems=[], alternatives=[], sentences=[])
