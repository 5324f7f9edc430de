"""`Learner`: stores a system's learnt pairs, and follows them as they change."""

from collections.abc import Sequence
from threading import Lock

from ...schemas.errors import DbicsError
from ..system.system import Lessons, System
from .learnt_file import LearntFile, clean_pairs
from .learnt_pair import PairAnalyser
from .lessons import lessons_of


class Learner:
    """Learns and withdraws pairs, and says what they teach a system. Threads may share one."""

    def __init__(self, system: System) -> None:
        path = system.files.learnt
        self._system = system
        self._file = LearntFile(path, PairAnalyser(system)) if path else None
        self._lessons: Lessons | None = None
        self._version: tuple[int, ...] | None = None  # of the file, when it was last read
        self._reading = Lock()

    def lessons(self) -> Lessons | None:
        """The lessons of the pairs that this process or another has stored by now, if any."""
        if self._file is None:
            return None
        with self._reading:
            version = self._file.version()
            if version != self._version:
                pairs = self._file.read()
                self._lessons = lessons_of(pairs, self._system) if pairs else None
                self._version = version
            return self._lessons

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
        self.lessons()

    def _own_file(self) -> LearntFile:
        """The file of learnt pairs, which only a system folder has."""
        if self._file is None:
            raise DbicsError("only a system folder can learn")
        return self._file
