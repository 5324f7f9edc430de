"""A loaded system's link to its learnt pairs, which it follows as they change."""

from collections.abc import Sequence
from threading import Lock
from typing import NamedTuple

from ...schemas.errors import DbicsError
from ..system.memory import TranslationMemory, normalised_source
from ..system.sentence_translator import SentenceTranslator
from ..system.system_files import SystemFiles
from .learnt_file import LearntFile, clean_pairs
from .learnt_pair import LearntPair, PairAnalyser


class SystemState(NamedTuple):
    """A system's memory and models at one moment. Learning makes a new state, and changes none."""

    memory: TranslationMemory
    sentences: SentenceTranslator


class Learner:
    """Learns and withdraws pairs, and gives the system as it stands. Threads may share one."""

    def __init__(self, files: SystemFiles, device: str = "cpu") -> None:
        self._file = LearntFile(files.learnt, PairAnalyser(files)) if files.learnt else None
        memory = TranslationMemory.load(files.memory)
        self._built = SystemState(memory, SentenceTranslator(files, memory, device))
        self._current = self._built
        self._version: tuple[int, ...] | None = None  # of the file, when it was last read
        self._reading = Lock()
        self.current()

    def current(self) -> SystemState:
        """The system with the pairs that are learnt by now, by this process or by another."""
        if self._file is None:
            return self._built
        with self._reading:
            version = self._file.version()
            if version != self._version:
                self._current = self._state_with(self._file.read())
                self._version = version
            return self._current

    def learn(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Store these pairs."""
        self._own_file().add(clean_pairs(sources, targets))
        self._read_again()

    def withdraw(self, sources: Sequence[str], targets: Sequence[str]) -> int:
        """Remove these pairs, and give how many of them had been learnt."""
        count = self._own_file().withdraw(clean_pairs(sources, targets))
        self._read_again()
        return count

    def _state_with(self, pairs: list[LearntPair]) -> SystemState:
        """The built system with these pairs, which come oldest first."""
        if not pairs:
            return self._built
        pairs = _without_superseded(pairs)
        memory = self._built.memory.with_learnt(_memory_entries(pairs))
        return SystemState(memory, self._built.sentences.with_learnt(pairs, memory))

    def _read_again(self) -> None:
        """Take up a change that this learner made, which a remote file's version would not show."""
        with self._reading:
            self._version = None
        self.current()

    def _own_file(self) -> LearntFile:
        """The file of learnt pairs, which only a system folder has."""
        if self._file is None:
            raise DbicsError("only a system folder can learn")
        return self._file


def _without_superseded(pairs: list[LearntPair]) -> list[LearntPair]:
    """The newest pair of each source, in their order. An older one returns if that is withdrawn."""
    newest_first: dict[str, LearntPair] = {}
    for pair in reversed(pairs):
        newest_first.setdefault(normalised_source(pair.source), pair)
    return list(reversed(newest_first.values()))


def _memory_entries(pairs: list[LearntPair]) -> list[tuple[str, str]]:
    """The source and the target of each pair, after those of its sentences if it has several."""
    entries = []
    for pair in pairs:
        entries += [*pair.analysis["parts"], (pair.source, pair.target)]
    return entries
