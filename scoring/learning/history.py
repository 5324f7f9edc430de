"""`History`: every pair that a system was taught, in order, whether it is learnt or withdrawn."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...etl.formats.corpora.omissions import Pair
from ...etl.formats.message_context import MessageContext, MessagePair
from ..system.memory import normalised_source

# What has become of a pair that was taught.
LEARNT = "learnt"
REPLACED = "replaced"  # by a newer translation of its source
WITHDRAWN = "withdrawn"

Slot = tuple[str, MessageContext | None]  # a source in its context, which has one translation


class HistoryEntry(NamedTuple):
    """A pair as it was taught."""

    pair: MessagePair
    withdrawal: int = 0  # the number, from 1, of the withdrawal that took it out; or 0


class TaughtPair(NamedTuple):
    """A sentence, or a passage whose sentences do not match up, with what has become of it."""

    source: str
    target: str
    state: str  # LEARNT, REPLACED or WITHDRAWN


class History:
    """Some entries, the oldest first. A withdrawn one keeps its place, so restoring it is exact.

    `sentences_of` gives a pair as pairs of sentences, or whole.
    """

    def __init__(
        self, entries: list[HistoryEntry], sentences_of: Callable[[Pair], list[Pair]]
    ) -> None:
        self.entries = entries
        self._sentences_of = sentences_of

    def learnt(self) -> list[MessagePair]:
        """The pairs that are not withdrawn."""
        return [entry.pair for entry in self.entries if not entry.withdrawal]

    def newest_first(self) -> Iterator[TaughtPair]:
        """Each sentence that was taught."""
        newer = set()
        for entry in reversed(self.entries):
            for source, target in reversed(self._sentences_of(entry.pair.texts)):
                if entry.withdrawal:
                    yield TaughtPair(source, target, WITHDRAWN)
                    continue
                slot = slot_of(entry.pair._replace(source=source))
                is_replaced = slot in newer or slot_of(MessagePair(source, target)) in newer
                yield TaughtPair(source, target, REPLACED if is_replaced else LEARNT)
                newer.add(slot)

    def add(self, pairs: Sequence[MessagePair]) -> None:
        """Make these pairs the newest, moving any that are there already."""
        newest_first: dict[tuple[Slot, str], HistoryEntry] = {}
        for pair in reversed(pairs):
            newest_first.setdefault(identity_in_context(pair), HistoryEntry(pair))
        older = [
            each for each in self.entries if identity_in_context(each.pair) not in newest_first
        ]
        self.entries = [*older, *reversed(newest_first.values())]

    def withdraw(self, pairs: Sequence[Pair]) -> list[bool]:
        """Take these pairs out, in every context. Gives whether each was learnt."""
        return self._mark(pairs, self._last_withdrawal() + 1)

    def restore(self, pairs: Sequence[Pair]) -> list[bool]:
        """Bring these pairs back. Gives whether each was withdrawn."""
        return self._mark(pairs, withdrawal=0)

    def withdraw_all(self) -> None:
        """Take every pair out."""
        self._renumber(0, self._last_withdrawal() + 1)

    def restore_last(self) -> int:
        """Undo the last withdrawal. Gives how many pairs came back."""
        last = self._last_withdrawal()
        return self._renumber(last, 0) if last else 0

    def _last_withdrawal(self) -> int:
        """The number of the last withdrawal that has not been undone, or 0."""
        return max((entry.withdrawal for entry in self.entries), default=0)

    def _renumber(self, old: int, new: int) -> int:
        """Move the entries of one withdrawal to another, where 0 is none. Gives their number."""
        places = [place for place, entry in enumerate(self.entries) if entry.withdrawal == old]
        for place in places:
            self.entries[place] = self.entries[place]._replace(withdrawal=new)
        return len(places)

    def _mark(self, pairs: Sequence[Pair], withdrawal: int) -> list[bool]:
        """Give these pairs a withdrawal, or take theirs away for 0. Gives whether each changed.

        A pair may be one sentence of an entry, or a passage whose sentences are entries.
        """

        def can_change(entry: HistoryEntry) -> bool:
            """Whether an entry is not yet as these pairs are to be."""
            return bool(entry.withdrawal) != bool(withdrawal)

        whole = {identity(entry.pair.texts) for entry in self.entries if can_change(entry)}
        keys_by_pair = [self._keys(pair, whole) for pair in pairs]
        wanted = set().union(*keys_by_pair)

        changed = set()
        entries = []
        for entry in self.entries:
            if not can_change(entry):
                entries.append(entry)
                continue
            for part in self._parts(entry.pair.texts, wanted):
                pair = entry.pair if part == entry.pair.texts else MessagePair(*part)
                if identity(part) in wanted:
                    changed.add(identity(part))
                    entries.append(HistoryEntry(pair, withdrawal))
                else:
                    entries.append(HistoryEntry(pair, entry.withdrawal))
        self.entries = entries
        return [not keys.isdisjoint(changed) for keys in keys_by_pair]

    def _keys(self, pair: Pair, whole: set[Pair]) -> set[Pair]:
        """A pair's identity if it is among the `whole` ones, and else those of its sentences."""
        if identity(pair) in whole:
            return {identity(pair)}
        return set(map(identity, self._sentences_of(pair)))

    def _parts(self, pair: Pair, wanted: set[Pair]) -> list[Pair]:
        """A pair's sentences if some of them are wanted without it, and else the pair."""
        if identity(pair) in wanted:
            return [pair]
        sentences = self._sentences_of(pair)
        return [pair] if wanted.isdisjoint(map(identity, sentences)) else sentences


def identity(pair: Pair) -> Pair:
    """What two spellings of one pair have in common."""
    source, target = pair
    return normalised_source(source), normalised_source(target)


def slot_of(pair: MessagePair) -> Slot:
    """What a pair has in common with the one that it replaces."""
    context = pair.context and pair.context._replace(spacing="")
    return normalised_source(pair.source), context


def identity_in_context(pair: MessagePair) -> tuple[Slot, str]:
    """What two spellings of one pair have in common, if they are in one context."""
    return slot_of(pair), normalised_source(pair.target)
