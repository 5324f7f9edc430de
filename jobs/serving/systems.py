"""The systems that a server has loaded, and the choice among them by language."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from http import HTTPStatus

from babel import Locale
from fastapi import HTTPException

from ...etl.formats.corpora.languages import is_compatible, normalised_code
from ...etl.runtime.files.paths import PathLike, as_path, resolved
from ...schemas.engine_settings import EngineSettings
from ...schemas.errors import DbicsError
from ...scoring.engines.adapters.catalogue import load_engine
from ...scoring.system.system_files import SystemFiles
from ...scoring.translator import Translator
from .language_detection import DetectedLanguage, LanguageDetector, WordCounts, count_words
from .tasks import TranslationTask

log = logging.getLogger(__name__)

_WARMING_WORDS = 12  # in the sentence that each system translates before the server is ready


class ServedSystems:
    """Translators by their two languages, and a detector for all of those languages."""

    def __init__(self, translators: Sequence[Translator], detector: LanguageDetector) -> None:
        self.detector = detector
        self.translators = {
            (translator.source_language, translator.target_language): translator
            for translator in translators
        }
        self.languages = list(dict.fromkeys(code for pair in self.translators for code in pair))

    @classmethod
    def load(cls, folders: Sequence[PathLike], engine: EngineSettings) -> ServedSystems:
        """Load the systems in some folders, and any engine, and warm them."""
        if engine.engine and len(folders) > 1:
            raise DbicsError("an engine has one pair of languages: serve it with one system")
        systems = [SystemFiles.open(resolved(as_path(folder))) for folder in folders]
        _refuse_repeated_pairs(folders, systems)
        word_counts = count_words(systems)
        translators = []
        for folder, files in zip(folders, systems, strict=True):
            log.info("loading %s", folder)
            translator = Translator(
                files, engine=load_engine(engine), weights=engine.weights or None
            )
            try:
                _warm(translator, word_counts[translator.source_language])
            except DbicsError as error:
                raise DbicsError(f"{folder} cannot be served: {error}") from error
            translators.append(translator)
        return cls(translators, LanguageDetector(word_counts))

    def detect_source(self, texts: Sequence[str], target: str) -> DetectedLanguage:
        """The language of some texts. One that can be translated into `target` wins close cases."""
        expected = [source for source, into in self.translators if is_compatible(into, target)]
        ranking = self.detector.detect(" ".join(texts), expected)
        for detected in ranking:
            if detected.language in expected or detected.confidence > 0:
                return detected
        return ranking[0]

    def find(self, source: str, target: str) -> Translator:
        """The translator between the languages that a client named.

        `fr` finds `fr-CA`, and `fr-CA` finds `fr`, unless a system has the very code.
        """
        self._check_served(source)
        self._check_served(target)
        matches = [
            pair
            for pair in self.translators
            if is_compatible(pair[0], source) and is_compatible(pair[1], target)
        ]
        if not matches:
            reason = (
                f"{language_name(target)} ({target}) is not available as a target language "
                f"from {language_name(source)} ({source})"
            )
            raise HTTPException(HTTPStatus.BAD_REQUEST, reason)

        def exactness(pair: tuple[str, str]) -> tuple[bool, bool]:
            """Whether a system has the very target that was named, and the very source."""
            same_target = normalised_code(pair[1]) == normalised_code(target)
            same_source = normalised_code(pair[0]) == normalised_code(source)
            return same_target, same_source

        return self.translators[max(matches, key=exactness)]

    def is_copy(self, source: str, target: str) -> bool:
        """Whether a client named one served language twice, so that its texts stay as they are."""
        self._check_served(target)
        return normalised_code(source) == normalised_code(target)

    def _check_served(self, language: str) -> None:
        """Refuse a language that no system has on either side."""
        if not any(is_compatible(code, language) for code in self.languages):
            raise HTTPException(HTTPStatus.BAD_REQUEST, f"{language} is not supported")


def language_name(code: str) -> str:
    """A language's English name, such as "French (CA)" for `fr-CA`, or else its code."""
    language, _, variant = normalised_code(code).partition("-")
    name = Locale("en").languages.get(language)
    if name is None:
        return code
    return f"{name} ({variant.upper()})" if variant else name


def _refuse_repeated_pairs(folders: Sequence[PathLike], systems: Sequence[SystemFiles]) -> None:
    """Refuse two systems for the same two languages, which no request could tell apart."""
    folder_of_pair: dict[tuple[str, str], PathLike] = {}
    for folder, files in zip(folders, systems, strict=True):
        preprocessing = files.preprocessing()
        source = normalised_code(preprocessing.source_language)
        target = normalised_code(preprocessing.target_language)
        if (source, target) in folder_of_pair:
            raise DbicsError(
                f"{folder_of_pair[source, target]} and {folder} both translate {source} into "
                f"{target}: serve them on different ports"
            )
        folder_of_pair[source, target] = folder


def _warm(translator: Translator, source_words: WordCounts) -> None:
    """Translate in each way that a request can ask for, so that none waits for a compiler."""
    words = [word for word, _ in source_words.most_common(_WARMING_WORDS)]
    sentence = " ".join(words)  # known to the models, and yet not in the memory
    TranslationTask(translator, "html").run([f"<p>{sentence}</p>"])
    glossary = tuple((word, word) for word in words[:1])
    TranslationTask(translator, alternatives=1, glossary=glossary).run([sentence])
