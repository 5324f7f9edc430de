"""The task of translating, as the queue takes it."""

from dataclasses import dataclass
from functools import partial

from ...scoring.documents.html import translate_html
from ...scoring.glossaries.glossary import Glossary
from ...scoring.system.results import TranslatedText
from ...scoring.translator import Translator
from .parameters import GlossaryPairs


@dataclass(frozen=True)
class TaskOptions:
    """How a request wants its texts translated."""

    text_format: str = "text"
    alternatives: int = 0
    glossary: GlossaryPairs = ()


@dataclass(frozen=True)
class TranslationTask:
    """Translating texts with one translator and one choice of options."""

    translator: Translator
    options: TaskOptions

    def run(self, texts: list[str]) -> list[TranslatedText]:
        """The translation of each text. That of HTML has no alternatives and no sentences."""
        glossary = None
        if self.options.glossary:
            languages = self.translator.source_language, self.translator.target_language
            glossary = Glossary.from_pairs(self.options.glossary, *languages)
        if self.options.text_format == "text":
            return self._translate(texts, glossary, self.options.alternatives)
        return self._translate_html(texts, glossary)

    def _translate(
        self, texts: list[str], glossary: Glossary | None, alternatives: int = 0
    ) -> list[TranslatedText]:
        """The translation of each text. A batch mixes clients, so none is another's context."""
        return self.translator.translate_texts(
            texts, glossary=glossary, alternatives=alternatives, consecutive=False
        )

    def _translate_html(self, pages: list[str], glossary: Glossary | None) -> list[TranslatedText]:
        """The translation of each page, with the problems of its segments."""
        results: dict[str, TranslatedText] = {}  # by segment

        def translate_segments(problems: list[str], segments: list[str]) -> list[str]:
            """The translation of each segment. Their problems are added to the list."""
            new = [segment for segment in segments if segment not in results]
            if new:
                translations = self._translate(new, glossary)
                results.update(zip(new, translations, strict=True))
            for segment in segments:
                problems += results[segment].problems
            return [results[segment].text for segment in segments]

        all_problems: list[str] = []
        texts = translate_html(pages, partial(translate_segments, all_problems))
        translations = list(map(bare_translation, texts))
        if all_problems:  # go through each page alone, to find whose they are
            for page, translation in zip(pages, translations, strict=True):
                translate_html([page], partial(translate_segments, translation.problems))
        return translations


def bare_translation(text: str, *problems: str) -> TranslatedText:
    """A translation of which nothing is known but its text, and any problems."""
    return TranslatedText(text, problems=list(problems), alternatives=[], sentences=[])
