"""The corpus file in a system folder that holds its learnt pairs, the oldest first.

It is replaced whole, under a lock, and no manifest lists it. So a job that is killed leaves the old
pairs or the new ones, and two jobs that learn at once lose nothing.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from upath import UPath

from ...etl.formats.message_context import MessagePair
from ...etl.runtime.files.manifests import MANIFEST
from ...etl.runtime.files.paths import is_local
from ...schemas.errors import DbicsError, InputError, StoppedError
from ...schemas.limits import MAX_LEARNT_PAIRS
from ..system.matching_sentences import match_sentences
from ..system.system import System
from ..system.system_files import WITHDRAWN_PAIRS
from .history import History
from .learnt_pair import LearntPair, PairAnalyser
from .line_files import numbered_lines, replace_lines
from .locking import locked
from .texts import pair_in
from .withdrawn_file import with_withdrawn, withdrawn_lines


class LearntFile:
    """Reads and changes a system's learnt pairs. Several threads and processes may at once."""

    def __init__(self, path: UPath, system: System) -> None:
        self.path = path
        self._withdrawn_path = path.with_name(WITHDRAWN_PAIRS)
        self._analyser = PairAnalyser(system)
        self._sentences_of = partial(match_sentences, system.preprocessor)
        self._by_line: dict[str, LearntPair] = {}  # the last reading, so that the next is quick

    def version(self) -> tuple[int, ...]:
        """A value that changes whenever a local file does. That of a remote file never changes."""
        if not is_local(self.path):
            return ()
        file = Path(self.path.path)
        try:
            status = file.stat()
        except OSError as error:
            return error.errno or 0, file.parent.is_dir()
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size

    def read(self) -> list[LearntPair]:
        """The pairs. A line that someone wrote or edited is analysed afresh."""
        lines = numbered_lines(self.path)
        known = self._by_line
        by_line = {}
        edited = {}
        for number, line in lines:
            if line in known:
                by_line[line] = known[line]
            elif self._analyser.is_current(line):
                fields = json.loads(line)
                by_line[line] = LearntPair(pair_in(fields), fields["analysis"], line)
            else:
                edited[line] = parse_pair(self.path, number, line)
        by_line.update(zip(edited, self._analyser.analyse(list(edited.values())), strict=True))
        self._by_line = by_line
        return [by_line[line] for _, line in lines]

    def history(self) -> History:
        """The learnt pairs and the withdrawn ones."""
        return self._history_of(self.read())

    @contextmanager
    def changing(self, new_pairs: Sequence[MessagePair] = ()) -> Iterator[History]:
        """Give the history to a block, and store what the block makes of it.

        Any `new_pairs` are analysed first, so that other writers need not wait for that.
        """
        analysed = self._analyser.analyse(new_pairs)
        with locked(self.path) as confirm_lock:
            stored = self.read()
            self._check_system()
            history = self._history_of(stored)
            was_withdrawn = list(withdrawn_lines(history.entries))
            yield history

            learnt = self._with_analyses(history.learnt(), [*stored, *analysed])
            withdrawn = list(withdrawn_lines(history.entries))
            changes = []
            if learnt != stored:
                changes.append((self.path, [pair.line for pair in learnt]))
            if withdrawn != was_withdrawn:
                changes.append((self._withdrawn_path, withdrawn))
            if len(withdrawn) > len(was_withdrawn):
                changes.reverse()  # a pair enters one file before it leaves the other
            for path, lines in changes:
                confirm_lock()
                replace_lines(path, lines)
            self._by_line = {pair.line: pair for pair in learnt}

    def _check_system(self) -> None:
        """Refuse to write into a folder that a build has yet to fill."""
        if not self.path.with_name(MANIFEST).is_file():
            raise StoppedError(f"a build is replacing {self.path.parent}: try again after it")

    def _history_of(self, stored: list[LearntPair]) -> History:
        """The history of which these are the learnt pairs."""
        learnt = [pair.given for pair in stored]
        return History(with_withdrawn(learnt, self._withdrawn_path), self._sentences_of)

    def _with_analyses(self, pairs: list[MessagePair], known: list[LearntPair]) -> list[LearntPair]:
        """The pairs as they are to be stored. Those that are not `known` are analysed."""
        if len(pairs) > MAX_LEARNT_PAIRS:
            raise DbicsError(
                f"a system holds at most {MAX_LEARNT_PAIRS:,} learnt pairs: build it again "
                f"with {self.path} among its corpora, and then withdraw them"
            )
        by_pair = {pair.given: pair for pair in known}
        unknown = [pair for pair in pairs if pair not in by_pair]
        by_pair.update(zip(unknown, self._analyser.analyse(unknown), strict=True))
        return [by_pair[pair] for pair in pairs]


def parse_pair(path: UPath, number: int, line: str) -> MessagePair:
    """The pair on a line of learnt pairs, whatever else it holds."""
    try:
        return pair_in(json.loads(line))
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        detail = 'expected {"source": "…", "target": "…"} with text on both sides'
        raise InputError(str(path), number, "malformed pair", detail) from error
