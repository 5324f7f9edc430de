"""`Learner`: stores a system's learnt pairs, and follows them as they change."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple

from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.message_context import MessagePair
from ...schemas.errors import DbicsError, InputError
from ..system.system import Lessons, System
from ..system.system_files import LEARNT_PAIRS
from .faults import FaultFinder
from .history import History, TaughtPair
from .learnt_file import LearntFile
from .lessons import lessons_of
from .notes import Note, built_in, kept_out_of_passages, overridden_by_glossary
from .texts import PairError

log = logging.getLogger(__name__)

NOT_LEARNT = "not learnt"
NOT_WITHDRAWN = "not withdrawn"


class Outcome(NamedTuple):
    """What became of a pair that was to be learnt, withdrawn or restored."""

    left_out: str  # the reason why that was not done, or "" if it was
    notes: list[str]  # what the user should be told of it


class Learner:
    """Learns and withdraws pairs, and says what they teach a system. Threads may share one."""

    def __init__(self, system: System) -> None:
        path = system.files.learnt
        self._system = system
        self._file = LearntFile(path, system) if path else None
        self.faults = FaultFinder(system)
        self._lessons: Lessons | None = None
        self._version: tuple[int, ...] | None = None  # of the file, when it was last read
        self._was_read = False
        self._problem = ""
        self._reading = Lock()

    def lessons(self) -> Lessons | None:
        """The lessons of the pairs that this process or another has stored by now, if any.

        A file that cannot be read is refused the first time. Later, the last good lessons stay.
        """
        if self._file is None:
            return None
        with self._reading:
            version = self._file.version()
            if version != self._version:
                self._read(self._file)
                self._version = version
            return self._lessons

    def problem(self) -> str:
        """Why the lessons are not those of the file as it is now, or "". It names no folder."""
        self.lessons()
        return self._problem

    def taught(self) -> Iterator[TaughtPair]:
        """Each sentence that was taught, the newest first."""
        return self._own_file().history().newest_first()

    def count(self) -> int:
        """How many pairs are learnt."""
        return len(self._own_file().read())

    def learn(self, given: Sequence[Pair | MessagePair], strict: bool = False) -> list[Outcome]:
        """Store the pairs that have no fault. If `strict`, one fault refuses them all."""
        pairs = [MessagePair(*pair) for pair in given]
        outcomes = []
        for number, fault in enumerate(self.faults.find(pairs), 1):
            if fault and strict:
                raise PairError(f"pair {number} cannot be learnt: {fault.detail}")
            notes = [f"left out ({fault.reason}): {fault.detail}"] if fault else []
            outcomes.append(Outcome(fault.reason if fault else "", notes))

        sound = [pair for pair, each in zip(pairs, outcomes, strict=True) if not each.left_out]
        with self._changing(sound) as history:
            earlier = [pair.texts for pair in history.learnt()]
            history.add(sound)

        of_sound = [outcome for outcome in outcomes if not outcome.left_out]
        texts = [pair.texts for pair in sound]
        _add_notes(of_sound, overridden_by_glossary(texts, self._system))
        _add_notes(of_sound, kept_out_of_passages(texts, earlier, self._system))
        return outcomes

    def withdraw(self, pairs: Sequence[Pair]) -> list[Outcome]:
        """Take these pairs out of use."""
        with self._changing() as history:
            were_learnt = history.withdraw(pairs)
        note = "it is not among the learnt pairs, with this translation"
        outcomes = [Outcome("", []) if was else Outcome(NOT_LEARNT, [note]) for was in were_learnt]
        _add_notes(outcomes, built_in(pairs, self._system))
        return outcomes

    def restore(self, pairs: Sequence[Pair]) -> list[Outcome]:
        """Put these withdrawn pairs back."""
        with self._changing() as history:
            were_out = history.restore(pairs)
        note = "it is not among the withdrawn pairs, with this translation"
        return [Outcome("", []) if was else Outcome(NOT_WITHDRAWN, [note]) for was in were_out]

    def withdraw_all(self) -> int:
        """Take every pair out of use, and give their number."""
        with self._changing() as history:
            pairs = [pair.texts for pair in history.learnt()]
            history.withdraw_all()
        if staying := len(list(built_in(pairs, self._system))):
            log.warning("the system's corpus has %d of these pairs, so they come back", staying)
        return len(pairs)

    def restore_last(self) -> int:
        """Undo the last withdrawal, and give the number of its pairs."""
        with self._changing() as history:
            count = history.restore_last()
        return count

    def _read(self, file: LearntFile) -> None:
        """Take up the file's lessons, or note why it cannot be read."""
        try:
            pairs = file.read()
        except (DbicsError, OSError) as error:
            if not self._was_read:
                raise
            log.warning("%s; the learnt pairs stay as they were last read", error)
            self._problem = f"{LEARNT_PAIRS} cannot be read"
            if isinstance(error, InputError):
                self._problem = f"{LEARNT_PAIRS}:{error.line}: {error.reason}"
            return
        self._lessons = lessons_of(pairs, self._system) if pairs else None
        self._was_read = True
        self._problem = ""

    @contextmanager
    def _changing(self, new_pairs: Sequence[MessagePair] = ()) -> Iterator[History]:
        """As the file's `changing`. It is then read again, since a remote version shows nothing."""
        with self._own_file().changing(new_pairs) as history:
            yield history
        with self._reading:
            self._version = None

    def _own_file(self) -> LearntFile:
        """The file of learnt pairs, which only a system folder has."""
        if self._file is None:
            raise DbicsError("only a system folder can learn")
        return self._file


def _add_notes(outcomes: Sequence[Outcome], notes: Iterable[Note]) -> None:
    """Give each note to the outcome of its pair."""
    for index, note in notes:
        outcomes[index].notes.append(note)
