"""The entries of a corpus: the pairs that are learnt, and those that are left out, by reason."""

from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from ....schemas.errors import InputError
from ..message_context import MessageContext

Pair = tuple[str, str]  # a source text and its translation

# The reasons for leaving out an entry that is sound. docs/reference/formats.md defines them.
EMPTY_SIDE = "empty"
NO_TRANSLATION = "untranslated"
FUZZY = "fuzzy"  # gettext's word for a draft; any other `Standing` is its own reason
SUPERSEDED = "superseded"
OBSOLETE = "obsolete"
NOT_TRANSLATABLE = "not translatable"
OTHER_LANGUAGE = "other language"
FILE_IN_OTHER_LANGUAGES = "file in other languages"
TITLE = "title"  # in a glossary

_PLACE = attrgetter("place")


class CorpusEntry(NamedTuple):
    """A pair, or the reason why there is none, with the place of its record in the file.

    The place is the line on which the record starts. In XML it is the unit's number, and in
    Parquet the row's. All count from 1. A plural or a segmented unit has several entries.
    """

    place: int
    source: str = ""
    target: str = ""
    omission: str = ""  # why it is left out, or "" for a pair
    context: MessageContext | None = None


@dataclass
class Omissions:
    """The entries that have been left out of a corpus so far, by reason."""

    skip_bad: bool  # whether a faulty entry is left out too, or stops the reading
    counts: Counter[str] = field(default_factory=Counter)
    keeps_empty_targets: bool = False  # a glossary does: they are terms that are not translated
    # Those that have not been passed on. A reader that looks ahead finds some before their turn.
    waiting: list[CorpusEntry] = field(default_factory=list)

    def count(self, reason: str, place: int) -> None:
        """Count an entry that is sound, but is not a pair to learn from."""
        self.counts[reason] += 1
        insort(self.waiting, CorpusEntry(place, omission=reason), key=_PLACE)

    def reject(self, fault: InputError, place: int) -> None:
        """Raise a faulty entry's error, or count the entry if bad ones are to be skipped."""
        if not self.skip_bad:
            raise fault
        self.count(fault.reason, place)

    def note_blank_line(self, place: int) -> None:
        """Note a table's blank line. It is not counted, but holds its place among the entries."""
        insort(self.waiting, CorpusEntry(place, omission=EMPTY_SIDE), key=_PLACE)

    def take_until(self, place: float) -> list[CorpusEntry]:
        """Remove the waiting entries up to a place, and give them in the file's order."""
        end = bisect_right(self.waiting, place, key=_PLACE)
        due = self.waiting[:end]
        del self.waiting[:end]
        return due


def describe_omissions(counts: Mapping[str, int]) -> str:
    """The counts of what was left out, for a message: `empty: 2, fuzzy: 1`, or `none`."""
    return ", ".join(f"{reason}: {count}" for reason, count in counts.items()) or "none"
