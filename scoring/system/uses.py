"""Chooses among the translations that a message has in several contexts.

`State` is `Status` under one key and `Bundesland` under another, and `%d files` has a translation
for each plural form.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from ...etl.formats.message_context import MessageContext
from ...etl.formats.plural_counts import plain_number

BEFORE_ALL_LEARNT = -1  # the place of the corpus's pairs among the learnt ones

# A use has one vote, and up to so many more by its key's likeness. Chosen on LibreOffice's `sd`.
_LIKENESS_VOTES = 10
_LIKENESS_POWER = 2
_MOST_VOTERS = 200  # the newest, so that a common word costs no more in a large memory


class Use(NamedTuple):
    """A message's translation in one context. One that was learnt without any holds in all."""

    target: str
    context: MessageContext | None
    place: int = BEFORE_ALL_LEARNT  # of its pair among the learnt ones

    def is_in(self, context: MessageContext) -> bool:
        """Whether it is the very entry that has this context."""
        own = self.context
        return own is not None and (own.key, own.number) == (context.key, context.number)


def choose_use(context: MessageContext, layers: Sequence[Sequence[Use]]) -> Use | None:
    """The use that suits a context, if any has its plural form.

    The newest layer comes first, and within a layer the oldest use.
    """
    layers = [_of_form(uses, context.number) for uses in layers]
    for uses in layers:
        own = [use for use in uses if use.context is None or use.context.key == context.key]
        if own:
            return max(reversed(own), key=lambda use: _catalogue_likeness(use, context))
    return next((_most_voted(uses, context.key) for uses in layers if uses), None)


def _of_form(uses: Sequence[Use], number: str) -> list[Use]:
    """The uses of a plural form, or else of the form that stands in for it."""
    by_number = defaultdict(list)
    for use in uses:
        by_number[use.context.number if use.context else ""].append(use)
    return by_number[number] or by_number[number and plain_number(number)]


def _catalogue_likeness(use: Use, context: MessageContext) -> int:
    """2 for a use in the same catalogue or in any, 1 for one in a file of the same name, or 0."""
    catalogue = use.context.catalogue if use.context else ""
    if catalogue in ("", context.catalogue):
        return 2
    return int(catalogue.split("/")[-1] == context.catalogue.split("/")[-1])


def _most_voted(uses: Sequence[Use], key: str) -> Use:
    """The newest use of the translation that is commonest, above all under keys like this one."""
    voters = uses[-_MOST_VOTERS:]
    votes = defaultdict[str, float](float)
    for use in voters:
        other_key = use.context.key if use.context else ""
        likeness = Indel.normalized_similarity(key.lower(), other_key.lower())
        votes[use.target] += 1 + _LIKENESS_VOTES * likeness**_LIKENESS_POWER
    return max(reversed(voters), key=lambda use: votes[use.target])
