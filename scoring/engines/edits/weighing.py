"""Gathers every edit that could be made to a sentence, with the evidence for each."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from ...system.concordance import ClosePair
from ...system.system import System
from .acceptance import WEIGHTS, Features, memory_features
from .address import Address
from .evidence import Change, Testimony, Witnesses
from .guards import drops_a_word, fits, means_the_same, splits_a_word
from .invariants import is_safe
from .linked_text import LinkedText, link_texts
from .mending import mend
from .proposals import Proposal, propose, with_ending_of

_MOST_MATCHES = 3  # of a sentence, that are mended
_LEAST_CLOSENESS = 0.25  # of such a match
_MOST_SUPPORT = 3  # pairs that an edit shows
# The kinds of version.
_REBUILT = "rebuilt"
_OWN = "own"
_MATCH = "match"
_OTHER = "other"


class Draft(NamedTuple):
    """An engine's translation of a sentence, and other versions of it."""

    source: str
    text: str
    rebuilt: str  # the one that the system's models like best, with the engine's help
    own: str  # the system's, without that help
    others: Sequence[str] = ()


class WeighedEdit(NamedTuple):
    """A proposal that some pairs of the memory support."""

    proposal: Proposal
    features: Features
    support: list[ClosePair]  # from the closest
    log_odds: float  # that it brings the text nearer to what a translator would write


def weigh_edits(system: System, drafts: Sequence[Draft]) -> list[list[WeighedEdit]]:
    """The edits to each draft that no guard forbids, from its versions and its close matches."""
    all_witnesses = [Witnesses(system.memory.concordance, draft.source) for draft in drafts]
    all_matches = [_close_matches(witnesses) for witnesses in all_witnesses]
    pairs = [match for matches in all_matches for match in matches]
    for source, text, rebuilt, own, others in drafts:
        pairs += [(source, version) for version in (text, rebuilt, own, *others)]
    pairs = list(dict.fromkeys(pairs))
    linked = dict(zip(pairs, link_texts(system, pairs), strict=True))

    weighed = []
    for draft, witnesses, matches in zip(drafts, all_witnesses, all_matches, strict=True):
        engine = linked[draft.source, draft.text]
        kinds = [(_REBUILT, draft.rebuilt), (_OWN, draft.own)]
        kinds += [(_OTHER, other) for other in draft.others]
        versions = [(kind, linked[draft.source, text].words) for kind, text in kinds]
        versions += [(_MATCH, mend(linked[match], engine)) for match in matches]
        proposals = [
            (kind, proposal)
            for kind, words in versions
            for proposal in propose(engine.words, with_ending_of(engine, words))
        ]
        weighed.append(list(_weigh(draft, engine, witnesses, proposals)))
    return weighed


def _close_matches(witnesses: Witnesses) -> list[tuple[str, str]]:
    """The source and the target of a sentence's closest pairs, if those are close at all."""
    closest = witnesses.neighbours[:_MOST_MATCHES]
    return [(pair.source, pair.target) for pair in closest if pair.closeness > _LEAST_CLOSENESS]


def _weigh(
    draft: Draft, engine: LinkedText, witnesses: Witnesses, proposals: list[tuple[str, Proposal]]
) -> Iterator[WeighedEdit]:
    """The evidence for each distinct proposal, given the kind of version that makes it."""
    source_words = set(engine.source)
    by_result: dict[str, list[tuple[str, Proposal]]] = {}
    for kind, proposal in proposals:
        if proposal.source_words <= source_words:  # a match may say what the sentence does not
            by_result.setdefault(proposal.applied_to(draft.text), []).append((kind, proposal))

    likeness = Indel.normalized_similarity(draft.text, draft.own)
    concordance = witnesses.concordance
    address = Address.of(concordance, engine)
    for same in by_result.values():
        kinds, alike = zip(*same, strict=True)
        proposal = alike[0]._replace(is_whole=any(each.is_whole for each in alike))
        if address.is_mixed_by(proposal):
            continue
        change = Change.of(draft.text, proposal)
        testimony = Testimony(witnesses.having(proposal.source_words), change)
        if not testimony.supports.any() or not fits(engine, proposal, change, testimony):
            continue
        if not is_safe(draft.source, draft.text, proposal):
            continue
        if drops_a_word(concordance, engine, proposal):
            continue
        supporters = compress(testimony.pairs, testimony.supports)
        is_sound = partial(means_the_same, concordance, draft.source, change=change)
        support = list(islice(filter(is_sound, supporters), _MOST_SUPPORT))
        if not support or splits_a_word(concordance, engine, proposal, support):
            continue
        features = Features(
            **memory_features(testimony, Testimony(witnesses.neighbours, change)),
            is_in_rebuilt=_REBUILT in kinds,
            is_in_own=_OWN in kinds,
            is_in_match=_MATCH in kinds,
            corrects_address=address.is_corrected_by(proposal),
            lost_words=np.log1p(len(proposal.lost)),
            sentence_words=np.log(len(engine.words)),
            likeness_to_own=likeness,
        )
        yield WeighedEdit(proposal, features, support, float(np.dot(features, WEIGHTS)))
