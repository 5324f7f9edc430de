"""The file of a system's withdrawn pairs, each with its place among the learnt ones."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from upath import UPath

from ...etl.formats.message_context import MessagePair
from ...schemas.errors import InputError
from .history import HistoryEntry, identity_in_context
from .line_files import numbered_lines
from .texts import pair_fields, pair_in


def with_withdrawn(learnt: Sequence[MessagePair], path: UPath) -> list[HistoryEntry]:
    """The learnt pairs, with those of the file in their places.

    A job that was killed between its two files leaves a pair in both. It counts as learnt.
    """
    withdrawn = [_parse(path, number, line) for number, line in numbered_lines(path)]
    learnt_keys = set(map(identity_in_context, learnt)) if withdrawn else set()
    by_place = defaultdict(list)
    for place, entry in withdrawn:
        if identity_in_context(entry.pair) not in learnt_keys:
            by_place[min(max(place, 0), len(learnt))].append(entry)

    entries = []
    for place, pair in enumerate(learnt):
        entries += [*by_place.get(place, ()), HistoryEntry(pair)]
    return entries + by_place[len(learnt)]


def withdrawn_lines(entries: Sequence[HistoryEntry]) -> Iterator[str]:
    """The line of each entry that is withdrawn. Its place is the number of learnt ones before."""
    place = 0
    for entry in entries:
        if entry.withdrawal:
            fields = pair_fields(entry.pair) | {"withdrawal": entry.withdrawal, "place": place}
            yield json.dumps(fields, ensure_ascii=False)
        else:
            place += 1


def _parse(path: UPath, number: int, line: str) -> tuple[int, HistoryEntry]:
    """The place and the entry on a line."""
    try:
        fields = json.loads(line)
        return int(fields["place"]), HistoryEntry(
            pair_in(fields), max(int(fields["withdrawal"]), 1)
        )
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        detail = "expected a source, a target, a withdrawal and a place; mend or delete the line"
        raise InputError(str(path), number, "malformed pair", detail) from error
