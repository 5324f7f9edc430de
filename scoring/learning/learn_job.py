"""`learn`: adds a corpus's pairs to a system in place, withdraws them, or restores them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

from ...etl.formats.corpora.omissions import Pair, describe_omissions
from ...etl.formats.corpora.reader import CorpusReader, open_corpus
from ...etl.formats.message_context import MessageContext, MessagePair
from ...etl.formats.placeholders import OTHER_PLACEHOLDERS
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, given_paths
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LEARNT_PAIRS
from ..system.corpus_settings import system_corpus_settings
from ..system.system import System
from .faults import SWAPPED, FaultFinder
from .history import Slot, slot_of
from .learner import Learner, Outcome
from .texts import clean_pairs

log = logging.getLogger(__name__)


class GivenPairs(NamedTuple):
    """A corpus's pairs, with where each stands in it, and the counts of its other entries."""

    pairs: list[Pair]
    contexts: list[MessageContext | None]
    places: list[str]  # each a file and a line, or the number of a unit or a row
    left_out: Counter[str]


def learn(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    system: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    withdraw: bool = False,
    withdraw_all: bool = False,
    restore: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Add the pairs of a corpus, or of its two sides, to the folder `system`. Returns the counts.

    With `withdraw` it takes those pairs out of use, and with `withdraw_all` every learnt pair.
    `restore` puts withdrawn pairs back: those of the corpus, or else those of the last withdrawal.
    Other keywords are fields of `CorpusFileSettings`, whose languages are the system's by default.
    """
    paths = as_paths(corpus)
    sides = given_paths(source=source, target=target)
    if withdraw_all and (paths or sides):
        raise DbicsError("--withdraw-all takes no pairs; withdraw a corpus's with --withdraw")
    if restore and (withdraw or withdraw_all):
        raise DbicsError("--restore undoes a withdrawal, and cannot go with one")
    loaded = System.open(as_path(system))
    learner = Learner(loaded)
    if withdraw_all:
        count = learner.withdraw_all()
        if count:
            log.info("to have them back, run learn with --restore")
        return {"withdrawn": count}
    if restore and not (paths or sides):
        count = learner.restore_last()
        if not count:
            raise DbicsError(f"{system} has no withdrawn pairs")
        return {"restored": count}

    reader = open_corpus(paths, sides, system_corpus_settings(settings, loaded))
    given = _read_pairs(reader, takes_any=withdraw or restore)
    if withdraw or restore:
        outcomes = learner.withdraw(given.pairs) if withdraw else learner.restore(given.pairs)
        done, left_out = _report(given, outcomes)
        change = "withdrawn" if withdraw else "restored"
        return {"pairs": len(given.pairs), "left_out": left_out, change: done}

    _refuse_swapped_corpus(given, learner.faults, loaded)
    done, left_out = _report(given, learner.learn(_in_their_contexts(given)))
    if not done:
        raise _no_pairs(reader, left_out)
    return {"pairs": done, "left_out": left_out, "stored": learner.count()}


def _read_pairs(reader: CorpusReader, takes_any: bool) -> GivenPairs:
    """A corpus's pairs. One that is empty, or that only `build` can take, is refused.

    With `takes_any`, a pair that is not fit to learn counts too, since it may have been learnt.
    """
    sources = []
    targets = []
    contexts = []
    places = []
    for file, entry in reader.entries(every_pair=takes_any):
        if entry.omission == OTHER_PLACEHOLDERS:  # a slip, which its author will want to find
            log.warning("%s:%d: left out (%s)", file, entry.place, entry.omission)
        if entry.omission:
            continue
        sources.append(entry.source)
        targets.append(entry.target)
        contexts.append(entry.context)
        places.append(f"{file}:{entry.place}")
        if len(sources) > MAX_LEARNT_PAIRS:
            raise DbicsError(f"learn takes at most {MAX_LEARNT_PAIRS:,} pairs: give them to build")
    if not sources:
        raise _no_pairs(reader, reader.left_out)
    return GivenPairs(clean_pairs(sources, targets), contexts, places, reader.left_out)


def _in_their_contexts(given: GivenPairs) -> list[MessagePair]:
    """The pairs with their contexts. Only entries that disagree keep their catalogues' names.

    So a correction holds for its entry whatever the reviewer has called the file.
    """
    named = [
        MessagePair(*pair, each) for pair, each in zip(given.pairs, given.contexts, strict=True)
    ]
    unnamed = [
        pair._replace(context=pair.context and pair.context._replace(catalogue=""))
        for pair in named
    ]
    targets = defaultdict[Slot, set[str]](set)
    for pair in unnamed:
        targets[slot_of(pair)].add(pair.target)
    return [
        with_name if len(targets[slot_of(pair)]) > 1 else pair
        for with_name, pair in zip(named, unnamed, strict=True)
    ]


def _no_pairs(reader: CorpusReader, left_out: dict[str, int]) -> DbicsError:
    """The refusal of a corpus that has nothing to learn."""
    reasons = describe_omissions(left_out)
    return DbicsError(f"{reader.paths[0]} gives no pairs (left out: {reasons})")


def _refuse_swapped_corpus(given: GivenPairs, faults: FaultFinder, system: System) -> None:
    """Refuse a corpus that is mostly swapped, as are then the pairs that do not show it."""
    is_swapped = faults.is_swapped
    swapped = list(compress(given.places, map(is_swapped, given.pairs)))
    if swapped and len(swapped) > sum(is_swapped((b, a)) for a, b in given.pairs):
        raise DbicsError(
            f"{swapped[0]}: {SWAPPED}: {len(swapped):,} of {len(given.pairs):,} pairs seem to "
            f"translate {system.target_language} into {system.source_language}, so none is learnt; "
            "swap the sides, or name the columns by language in a header"
        )


def _report(given: GivenPairs, outcomes: Sequence[Outcome]) -> tuple[int, dict[str, int]]:
    """Log each pair's notes. Gives the number that were done, and of all others by reason."""
    for place, outcome in zip(given.places, outcomes, strict=True):
        for note in outcome.notes:
            log.warning("%s: %s", place, note)
    not_done = Counter(outcome.left_out for outcome in outcomes if outcome.left_out)
    return len(outcomes) - not_done.total(), dict(given.left_out + not_done)
