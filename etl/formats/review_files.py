"""The review file beside a translated JSON or Markdown file, which has no marks of its own.

It has a line of JSON for each string, with the source that the string translates and its status.
A string that is no longer as its line has it was written by a person.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from upath import UPath

from ...schemas.errors import InputError
from .encodings import decode_whole
from .standing import Standing

APPROVED = "approved"
MACHINE_MADE = "machine-made"
OUTDATED = "outdated"  # a person wrote it, and its source has changed since
UNTRANSLATED = "untranslated"  # dbics left it empty or, in Markdown, in the source language

STANDING_OF_STATUS = {
    APPROVED: Standing.APPROVED,
    MACHINE_MADE: Standing.MACHINE_MADE,
    OUTDATED: Standing.DRAFT,
    UNTRANSLATED: Standing.DRAFT,
}


class ReviewLine(NamedTuple):
    """A string of a translated file, as dbics last saw it."""

    status: str
    key: tuple[str, ...]  # in JSON. Markdown's blocks go by their order
    source: str
    target: str
    problems: tuple[str, ...] = ()  # of a machine's translation

    @property
    def has_machines_text(self) -> bool:
        """Whether the string is there, as dbics wrote it."""
        return self.status == MACHINE_MADE or (self.status == UNTRANSLATED and bool(self.target))

    def updated(self, source: str, target: str) -> "ReviewLine":
        """The line for the string as it is now.

        If both sides have changed, nothing shows which did first, so it is outdated too.
        """
        is_edited = target != self.target
        if self.has_machines_text and not is_edited:
            return self
        if source != self.source:
            return ReviewLine(OUTDATED, self.key, source, target)
        return ReviewLine(APPROVED, self.key, source, target) if is_edited else self


class KeyedLines:
    """The lines of a catalogue's review file. After a stopped job, a key may have two."""

    def __init__(self, lines: Sequence[ReviewLine]) -> None:
        self._by_key = {line.key: line for line in lines}
        self._by_target = {(line.key, line.target): line for line in lines}

    def line_for(self, key: tuple[str, ...], source: str, target: str) -> ReviewLine:
        """The line for a string as it is now. One that dbics never saw is a person's."""
        line = self._by_target.get((key, target)) or self._by_key.get(key)
        return line.updated(source, target) if line else ReviewLine(APPROVED, key, source, target)


def review_file_of(path: UPath) -> UPath:
    """Where a translated file's review file lies. It is hidden, so that no build ships it."""
    return path.parent / f".{path.name}.dbics"


def read_review_lines(path: UPath) -> list[ReviewLine]:
    """The lines of a translated file's review file, or none if it has no such file."""
    review_file = review_file_of(path)
    if not review_file.is_file():
        return []
    text, _ = decode_whole(str(review_file), review_file.read_bytes())
    numbered = enumerate(text.split("\n"), 1)
    return [_parse(str(review_file), number, line) for number, line in numbered if line.strip()]


def spell_review_lines(lines: Iterable[ReviewLine]) -> bytes:
    """The contents of a review file."""
    return "".join(map(_spell, lines)).encode(errors="backslashreplace")


def _spell(line: ReviewLine) -> str:
    """One line of a review file. Only a string that awaits its review has problems."""
    fields = line._asdict()
    if line.status == APPROVED or not line.problems:
        del fields["problems"]
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _parse(name: str, number: int, text: str) -> ReviewLine:
    """One line of a review file."""
    try:
        line = ReviewLine(**json.loads(text))
        texts = [*line.key, line.source, line.target, *line.problems]
        if all(isinstance(text, str) for text in texts) and line.status in STANDING_OF_STATUS:
            return line._replace(key=tuple(line.key), problems=tuple(line.problems))
    except (ValueError, TypeError, RecursionError):
        pass
    statuses = ", ".join(STANDING_OF_STATUS)
    detail = f"expected a JSON object with a status ({statuses}), a key, a source and a target"
    raise InputError(name, number, "damaged review file", detail)
