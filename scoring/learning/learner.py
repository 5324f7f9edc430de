"""A loaded system's link to its learnt pairs, which it follows as they change."""

from collections.abc import Sequence
from threading import Lock

from ...schemas.errors import DbicsError
from ..translation.memory import TranslationMemory
from ..translation.system_files import SystemFiles
from .learnt_file import LearntFile, clean_pairs
from .learnt_pair import PairAnalyser


class Learner:
    """Learns and withdraws pairs, and gives the memory as it stands with them."""

    def __init__(self, files: SystemFiles) -> None:
        self._file = LearntFile(files.learnt, PairAnalyser(files)) if files.learnt else None
        self._built = TranslationMemory.load(files.memory)
        self._current = self._built
        self._version: tuple[int, ...] | None = None  # of the file, when it was last read
        self._reading = Lock()
        self.current()

    def current(self) -> TranslationMemory:
        """The memory with the pairs that are learnt by now, by this process or by another."""
        if self._file is None:
            return self._built
        with self._reading:
            version = self._file.version()
            if version != self._version:
                self._current = self._built.with_learnt(self._file.read())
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
