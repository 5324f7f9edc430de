"""A system folder that a server has loaded, and loads again once it has been rebuilt."""

import logging
import time
from collections.abc import Container
from typing import NamedTuple

from ...etl.formats.corpora.language_tags import LanguageTag
from ...etl.runtime.files.manifests import MANIFEST
from ...etl.runtime.files.paths import PathLike, as_path, is_local, resolved
from ...schemas.errors import DbicsError
from ...scoring.engines.candidates import Engine
from ...scoring.engines.questions import AnyPairEngine
from ...scoring.system.system_files import SystemFiles
from ...scoring.translator import Translator
from .language_detection import WordCounts, count_words
from .tasks import TaskOptions, TranslationTask

log = logging.getLogger(__name__)

_WARMING_WORDS = 12  # in the sentence that a system translates before it is served
_PAUSE_SECONDS = 10  # between two looks at a remote folder, or two tries at one that failed

LanguagePair = tuple[LanguageTag, LanguageTag]


class LoadedSystem(NamedTuple):
    """A system that is ready for requests."""

    translator: Translator
    word_counts: dict[str, WordCounts]  # by language

    @property
    def languages(self) -> LanguagePair:
        """Its source and its target language."""
        source, target = self.translator.source_language, self.translator.target_language
        return LanguageTag.parse(source), LanguageTag.parse(target)


class SystemFolder:
    """A folder, and the last system in it that could be loaded."""

    def __init__(self, path: PathLike, engine: Engine | AnyPairEngine | None, weights: str) -> None:
        self.path = as_path(path)
        self._engine = engine
        self._weights = weights
        self._version = self._read_version()  # when a system was last loaded, or tried
        self._failure = ""  # why that one is not the one that is served
        self._next_look = time.monotonic() + _PAUSE_SECONDS
        self.system = self._load()

    def may_have_changed(self) -> bool:
        """Whether `reload` is due. This is quick enough to ask for each request."""
        is_time = time.monotonic() >= self._next_look
        if not is_local(self.path):
            return is_time
        return self._read_version() != self._version or (is_time and bool(self._failure))

    def reload(self, taken: Container[LanguagePair]) -> bool:
        """Take up a new system, unless it fails or its languages are `taken`. Says if it did."""
        version = self._read_version()
        self._next_look = time.monotonic() + _PAUSE_SECONDS
        if version == self._version and not self._failure:
            return False
        self._version = version
        try:
            system = self._load()
            if system.languages in taken:
                raise DbicsError("another served system has its languages")
        except Exception as error:  # whatever is in the folder, the loaded system still works
            if str(error) != self._failure:
                log.warning("the earlier system of %s is still served: %s", self.path, error)
            self._failure = str(error) or repr(error)
            return False
        self.system = system
        self._failure = ""
        log.info("serving the new system in %s", self.path)
        return True

    def problems(self) -> list[str]:
        """How what is served falls short of what the folder holds. They name no path."""
        translator = self.system.translator
        problems = []
        if self._failure:
            problems.append("its folder cannot be loaded, so the earlier system is served")
        if damage := translator.learnt_problem():
            problems.append(f"{damage}, so the earlier learnt pairs are used")
        pair = f"{translator.source_language} to {translator.target_language}"
        return [f"{pair}: {problem}" for problem in problems]

    def _read_version(self) -> str:
        """A value that changes whenever the manifest is replaced, and is empty without one."""
        manifest = self.path / MANIFEST
        self.path.fs.invalidate_cache(manifest.path)
        try:
            return str(self.path.fs.ukey(manifest.path))
        except OSError:
            return ""

    def _load(self) -> LoadedSystem:
        """The system that is in the folder now, with any engine, warmed."""
        files = SystemFiles.open(resolved(self.path))
        log.info("loading %s", self.path)
        word_counts = count_words(files)
        translator = Translator(files, engine=self._engine, weights=self._weights or None)
        try:
            _warm(translator, word_counts[translator.source_language])
        except DbicsError as error:
            raise DbicsError(f"{self.path} cannot be served: {error}") from error
        return LoadedSystem(translator, word_counts)


def _warm(translator: Translator, source_words: WordCounts) -> None:
    """Translate in each way that a request can ask for, so that none waits for a compiler."""
    words = [word for word, _ in source_words.most_common(_WARMING_WORDS)]
    sentence = " ".join(words)  # known to the models, and yet not in the memory
    TranslationTask(translator, TaskOptions("html")).run([f"<p>{sentence}</p>"])
    glossary = tuple((word, word) for word in words[:1])
    TranslationTask(translator, TaskOptions(alternatives=1, glossary=glossary)).run([sentence])
