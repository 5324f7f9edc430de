"""The systems that a server has loaded, and the choice among them by language."""

from __future__ import annotations

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from http import HTTPStatus

from fastapi import HTTPException

from ...etl.formats.corpora.language_tags import LanguageTag
from ...etl.runtime.files.paths import PathLike
from ...schemas.errors import DbicsError
from ...scoring.engines.candidates import Engine
from ...scoring.engines.questions import AnyPairEngine
from ...scoring.translator import Translator
from .language_codes import client_codes, closeness, language_name, serves
from .language_detection import DetectedLanguage, LanguageDetector, WordCounts
from .system_folder import LanguagePair, SystemFolder

_RELOAD_WAIT_SECONDS = 15  # that requests wait for a rebuilt system; Weblate gives up after 20


class ServedSystems:
    """Translators by their two languages, and a detector for all of those languages."""

    def __init__(self, folders: Sequence[SystemFolder]) -> None:
        self._folders = folders
        self._reloading: asyncio.Task[None] | None = None
        self._end_of_wait = 0.0
        self._take_up_systems()

    @classmethod
    def load(
        cls, paths: Sequence[PathLike], engine: Engine | AnyPairEngine | None, weights: str
    ) -> ServedSystems:
        """Load the systems in some folders, which share any engine, and warm them."""
        is_multilingual = isinstance(engine, AnyPairEngine) and engine.is_multilingual
        if len(paths) > 1 and engine and not is_multilingual:
            raise DbicsError("this engine has one pair of languages: serve it with one system")
        if len(paths) > 1 and weights:
            raise DbicsError("--weights are tuned for one system: serve it alone")
        folders = [SystemFolder(path, engine, weights) for path in paths]
        _refuse_repeated_pairs(folders)
        return cls(folders)

    async def refresh(self) -> None:
        """Load any system that has been rebuilt. If that takes long, the earlier one serves."""
        if self._reloading is None or self._reloading.done():
            changed = [folder for folder in self._folders if folder.may_have_changed()]
            if not changed:
                return
            self._reloading = asyncio.create_task(asyncio.to_thread(self._reload, changed))
            self._end_of_wait = time.monotonic() + _RELOAD_WAIT_SECONDS
        await asyncio.wait([self._reloading], timeout=self._end_of_wait - time.monotonic())

    def problems(self) -> list[str]:
        """How what is served falls short of what the folders hold."""
        return [problem for folder in self._folders for problem in folder.problems()]

    def targets_by_code(self) -> dict[str, list[str]]:
        """Each code that clients may name, with the codes that it can be translated into."""
        targets: dict[str, list[str]] = {}
        for source, target in self.translators:
            for code in client_codes(source):
                targets.setdefault(code, []).extend(client_codes(target))
            for code in client_codes(target):
                targets.setdefault(code, [])
        return {code: list(dict.fromkeys(codes)) for code, codes in targets.items()}

    def detect_source(self, texts: Sequence[str], target: str) -> DetectedLanguage:
        """The language of some texts. One that can be translated into `target` wins close cases."""
        expected = [source for source, into in self.translators if serves(into, target)]
        ranking = self.detector.detect(" ".join(texts), expected)
        for detected in ranking:
            if detected.language in expected or detected.confidence > 0:
                return detected
        return ranking[0]

    def pairs_serving(self, source: str, target: str) -> list[tuple[str, str]]:
        """The languages of each system that will do for those that a client named."""
        return [
            (own_source, own_target)
            for own_source, own_target in self.translators
            if serves(own_source, source) and serves(own_target, target)
        ]

    def find(self, source: str, target: str) -> Translator:
        """The translator that is closest to the languages that a client named."""
        self._check_served(source)
        self._check_served(target)
        pairs = self.pairs_serving(source, target)
        if not pairs:
            reason = (
                f"{language_name(target)} ({target}) is not available as a target language "
                f"from {language_name(source)} ({source})"
            )
            raise HTTPException(HTTPStatus.BAD_REQUEST, reason)
        best = max(pairs, key=lambda pair: (closeness(pair[1], target), closeness(pair[0], source)))
        return self.translators[best]

    def is_copy(self, source: str, target: str) -> bool:
        """Whether a client named one served language twice, so that its texts stay as they are."""
        self._check_served(target)
        if LanguageTag.parse(source) == LanguageTag.parse(target):
            return True
        return serves(source, target) and not self.pairs_serving(source, target)

    def _check_served(self, language: str) -> None:
        """Refuse a language that no system has on either side."""
        if not any(serves(code, language) for pair in self.translators for code in pair):
            raise HTTPException(HTTPStatus.BAD_REQUEST, f"{language} is not supported")

    def _reload(self, folders: Sequence[SystemFolder]) -> None:
        """Serve what these folders hold now."""
        for folder in folders:
            taken = [other.system.languages for other in self._folders if other is not folder]
            if folder.reload(taken):
                self._take_up_systems()

    def _take_up_systems(self) -> None:
        """Serve the systems that the folders have loaded."""
        translators = {}
        word_counts: dict[str, WordCounts] = defaultdict(Counter)
        for folder in self._folders:
            translator = folder.system.translator
            translators[translator.source_language, translator.target_language] = translator
            for language, counts in folder.system.word_counts.items():
                word_counts[language].update(counts)
        self.detector = LanguageDetector(word_counts)
        self.translators = translators


def _refuse_repeated_pairs(folders: Sequence[SystemFolder]) -> None:
    """Refuse two systems for the same two languages, which no request could tell apart."""
    folder_of_pair: dict[LanguagePair, SystemFolder] = {}
    for folder in folders:
        earlier = folder_of_pair.setdefault(folder.system.languages, folder)
        if earlier is not folder:
            translator = folder.system.translator
            raise DbicsError(
                f"{earlier.path} and {folder.path} both translate {translator.source_language} "
                f"into {translator.target_language}: serve them on different ports"
            )
