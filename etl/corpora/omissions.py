"""The count of what a corpus holds besides usable pairs."""

from collections import Counter
from dataclasses import dataclass, field

from ...schemas.errors import InputError

Pair = tuple[str, str]  # a source text and its translation


@dataclass
class Omissions:
    """The entries that have been left out of a corpus so far, by reason."""

    skip_bad: bool  # whether a faulty entry is left out too, or stops the reading
    counts: Counter[str] = field(default_factory=Counter)
    keeps_empty_targets: bool = False  # a glossary does: they are terms that are not translated

    def count(self, reason: str) -> None:
        """Count an entry that is sound, but is not a pair to learn from."""
        self.counts[reason] += 1

    def reject(self, fault: InputError) -> None:
        """Raise a faulty entry's error, or count the entry if bad ones are to be skipped."""
        if not self.skip_bad:
            raise fault
        self.count(fault.reason)
