"""`System`: all that a system folder holds, loaded as one object."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import NamedTuple

from upath import UPath

from ...etl.runtime.files.paths import resolved
from ...etl.writing.preprocessing import load_preprocessor
from ...etl.writing.preprocessor import Preprocessor
from ...schemas.settings import SearchSettings
from ..agreement.form_model import FormModel
from ..decoding.decoder import Decoder
from ..decoding.rescored_search import RescoredSearch
from ..decoding.rescorer import Rescorer
from ..glossaries.glossary import Glossary
from ..nbest.weights import read_weights
from ..scorers import Scorers
from .agreeing import Agreement
from .linking import PairLinker
from .memory import TranslationMemory
from .system_files import SystemFiles


class LearntTranslation(NamedTuple):
    """The newest translation that was learnt for a source."""

    target: str
    place: int  # of its pair among the learnt ones, the oldest first
    has_context: bool  # if so, it corrects no other entry of a catalogue


class Lessons(NamedTuple):
    """The parts of a system that its learnt pairs change."""

    preprocessor: Preprocessor
    memory: TranslationMemory
    decoder: Decoder
    translations: Mapping[str, LearntTranslation]  # by `normalised_source`


class System:
    """A system's preprocessor, memory, search, glossary and aligner. Threads may share one.

    It never changes. Each part is read when it is first used, so that a job which needs no search,
    such as `learn`, does not wait for one. `best` runs on the `device`.
    """

    def __init__(self, files: SystemFiles, device: str = "cpu") -> None:
        self.files = files
        self.device = device
        self.preprocessor = load_preprocessor(files.tables, files.preprocessing()).protecting(
            files.protect
        )
        self.source_language = self.preprocessor.source_language
        self.target_language = self.preprocessor.target_language
        self.finish = self.preprocessor.finish_like_corpus(files.escapes)
        self.linker = PairLinker(files.aligner)
        self.learnt_translations: Mapping[str, LearntTranslation] = {}

    @classmethod
    def open(cls, folder: UPath, device: str = "cpu") -> System:
        """The system in a folder, which is checked."""
        return cls(SystemFiles.open(resolved(folder)), device)

    def load(self) -> None:
        """Read now all that translating will need, so that a fault shows at once."""
        self.preprocessor.load()
        _ = self.memory, self.search, self.agreement, self.glossary

    def with_lessons(self, lessons: Lessons | None) -> System:
        """The system as it is after some learning. It shares all else with this one."""
        if lessons is None:
            return self
        system = copy(self)
        system.preprocessor = lessons.preprocessor
        system.memory = lessons.memory
        system.learnt_translations = lessons.translations
        system.search = RescoredSearch(lessons.decoder, self.search.rescorer)
        return system

    @cached_property
    def memory(self) -> TranslationMemory:
        """The corpus's sentences with their translations. It may be empty."""
        return TranslationMemory.load(self.files.memory, self.preprocessor.rules.patterns)

    @cached_property
    def search(self) -> RescoredSearch:
        """The decoder, and any second pass."""
        files = self.files
        limits = dict(files.limits)
        beam_width = limits.pop("beam_width", 0)
        decoder = Decoder.load(
            files.tables,
            list(files.search_models.values()),
            read_weights(files.search_weights),
            SearchSettings().with_overrides(limits),
            self.preprocessor,
        )
        if files.rescoring_weights is None:
            return RescoredSearch(decoder, rescorer=None)
        scorers = Scorers.load(list(files.rescoring_models.values()), device=self.device)
        rescorer = Rescorer(scorers, read_weights(files.rescoring_weights), beam_width)
        return RescoredSearch(decoder, rescorer)

    @cached_property
    def agreement(self) -> Agreement | None:
        """What chooses the forms of a translation's words, if that paid on the held-back pairs."""
        if self.files.forms is None:
            return None
        return Agreement(FormModel.load(self.files.forms), self.files.form_margin)

    @cached_property
    def glossary(self) -> Glossary | None:
        """The glossary that the system was built with, if any."""
        if self.files.glossary is None:
            return None
        return Glossary.load(self.files.glossary, self.source_language, self.target_language)
