"""The task of translating, as the queue takes it."""

from dataclasses import dataclass

from ...scoring.documents.html import translate_html
from ...scoring.glossaries.glossary import Glossary
from ...scoring.system.results import TranslatedText
from ...scoring.translator import Translator
from .parameters import GlossaryPairs


@dataclass(frozen=True)
class TranslationTask:
    """Translating texts with one translator and one choice of options."""

    translator: Translator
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


def bare_translation(text: str) -> TranslatedText:
    """A translation of which nothing is known but its text."""
    return TranslatedText(text, problems=[], alternatives=[], sentences=[])
