"""The corpus file in a system folder that holds its learnt pairs, the oldest first.

It is replaced by one rename, under a lock, and no manifest lists it. So a job that is killed leaves
the old pairs or the new ones, and two jobs that learn at once lose nothing.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from upath import UPath

from ...etl.formats.corpora.characters import without_controls
from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.encodings import decode_whole
from ...etl.runtime.files.outputs import PARTIAL_SUFFIX, atomic_write, remove
from ...etl.runtime.files.paths import is_local
from ...schemas.errors import DbicsError, InputError
from ...schemas.limits import MAX_LEARNT_CHARACTERS, MAX_LEARNT_PAIRS
from ..system.memory import normalised_source
from ..system.system_files import LEARNT_LOCK
from .learnt_pair import LearntPair, PairAnalyser


class LearntFile:
    """Reads and changes a system's learnt pairs. Several threads and processes may at once."""

    def __init__(self, path: UPath, analyser: PairAnalyser) -> None:
        self.path = path
        self._analyser = analyser
        self._by_line: dict[str, LearntPair] = {}  # the last reading, so that the next is quick

    def version(self) -> tuple[int, ...]:
        """A value that changes whenever a local file does. That of a remote file never changes."""
        if not is_local(self.path):
            return ()
        try:
            status = Path(self.path.path).stat()
        except FileNotFoundError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_size

    def read(self) -> list[LearntPair]:
        """The pairs. A line that someone wrote or edited is analysed afresh."""
        lines = self._numbered_lines()
        known = self._by_line
        by_line = {}
        edited = {}
        for number, line in lines:
            if line in known:
                by_line[line] = known[line]
            elif self._analyser.is_current(line):
                fields = json.loads(line)
                pair = LearntPair(fields["source"], fields["target"], fields["analysis"], line)
                by_line[line] = pair
            else:
                edited[line] = self._parse_edited(number, line)
        by_line.update(zip(edited, self._analyser.analyse(list(edited.values())), strict=True))
        self._by_line = by_line
        return [by_line[line] for _, line in lines]

    def add(self, pairs: Sequence[Pair]) -> int:
        """Store pairs as the newest, moving any that are there already. Gives how many there are.

        They must be as `clean_pairs` gives them.
        """
        added = self._analyser.analyse(pairs)
        with locked(self.path):
            newest_first: dict[Pair, LearntPair] = {}
            for pair in reversed([*self.read(), *added]):
                newest_first.setdefault(_identity(pair.source, pair.target), pair)
            if len(newest_first) > MAX_LEARNT_PAIRS:
                raise DbicsError(
                    f"a system holds at most {MAX_LEARNT_PAIRS:,} learnt pairs: build it again "
                    f"with {self.path} among its corpora, and then withdraw them"
                )
            self._write(list(reversed(newest_first.values())))
        return len(newest_first)

    def withdraw(self, pairs: Sequence[Pair]) -> int:
        """Remove those of these pairs that were learnt. Gives how many it removed."""
        unwanted = {_identity(source, target) for source, target in pairs}
        with locked(self.path):
            learnt = self.read()
            kept = [pair for pair in learnt if _identity(pair.source, pair.target) not in unwanted]
            self._write(kept)
        return len(learnt) - len(kept)

    def withdraw_all(self) -> int:
        """Remove every pair, even from a damaged file. Gives how many it removed."""
        with locked(self.path):
            text = self.path.read_bytes() if self.path.is_file() else b""
            self._write([])
        return sum(1 for line in text.splitlines() if line.strip())

    def _numbered_lines(self) -> list[tuple[int, str]]:
        """The lines that are not blank, each with its number from 1."""
        if not self.path.is_file():
            return []
        # With its analysis, a long pair's line may be over the limit that `read_lines` sets.
        text, _ = decode_whole(str(self.path), self.path.read_bytes())
        lines = map(str.strip, text.split("\n"))
        return [(number, line) for number, line in enumerate(lines, 1) if line]

    def _parse_edited(self, number: int, line: str) -> Pair:
        """The source and the target on a line, whatever else it holds."""
        try:
            fields = json.loads(line)
            return _clean_text(fields["source"]), _clean_text(fields["target"])
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            detail = 'expected {"source": "…", "target": "…"} with text on both sides'
            raise InputError(str(self.path), number, "malformed pair", detail) from error

    def _write(self, pairs: list[LearntPair]) -> None:
        """Replace the file, and clear away what a killed writer left. The lock must be held."""
        for half_written in list(self.path.parent.glob(f".{self.path.name}.*{PARTIAL_SUFFIX}")):
            remove(half_written)
        with atomic_write(self.path) as file:
            file.write("".join([f"{pair.line}\n" for pair in pairs]).encode())
            file.flush()
            os.fsync(file.fileno())  # unlike a model, a correction cannot be computed again
        self._by_line = {pair.line: pair for pair in pairs}


@contextmanager
def locked(learnt: UPath) -> Iterator[None]:
    """Keep other writers from a file of learnt pairs. An object store has no locks."""
    if not is_local(learnt):
        yield
        return
    with FileLock(learnt.with_name(LEARNT_LOCK).path):
        yield


def clean_pairs(sources: Sequence[str], targets: Sequence[str]) -> list[Pair]:
    """Texts as pairs, stripped as a corpus's are. If any cannot be learnt, all are refused."""
    if isinstance(sources, str) or isinstance(targets, str):
        raise DbicsError("give the sources and the targets as lists of strings")
    if len(sources) != len(targets):
        raise DbicsError(f"there are {len(sources)} sources, but {len(targets)} targets")
    pairs = []
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        try:
            pairs.append((_clean_text(source), _clean_text(target)))
        except ValueError as error:
            raise DbicsError(f"pair {number} cannot be learnt: {error}") from error
    return pairs


def _clean_text(text: object) -> str:
    """One side of a pair, stripped. Raises a ValueError that says why if it cannot be learnt."""
    if not isinstance(text, str):
        raise ValueError(f"a side is {type(text).__name__}, and not a string")
    if len(text) > MAX_LEARNT_CHARACTERS:
        raise ValueError(f"a side has over {MAX_LEARNT_CHARACTERS:,} characters")
    text.encode()  # a lone surrogate is no text
    text = without_controls(text).strip()
    if not text:
        raise ValueError("a side is empty")
    return text


def _identity(source: str, target: str) -> Pair:
    """What two spellings of one pair have in common."""
    return normalised_source(source), normalised_source(target)
