"""Finds the words by which a translation addresses its reader otherwise than the memory does.

No language is named. A French memory that nearly always has "vous" where its source has "you" or
"take", and never "toi" or "prends", makes those two words rivals of "vous". To replace a rival by
the usual word is a good edit, and to replace only some of them mixes two forms of address.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...system.concordance import Concordance, words_of
from .linked_text import LinkedText, Word, spellings
from .proposals import Proposal

_LEAST_USES = 10  # of a source word, in the memory
_RIVAL_SHARE = 0.04  # a rival is in fewer of that word's translations
_USUAL_SHARE = 0.5  # and the usual word is in more
_LEAST_LIFT = 1.25  # of that share over its share of all translations, which an article lacks
_PRONOUN_SHARE = 0.05  # of all sources, that have a word as common as "you"


class Address(NamedTuple):
    """The rivals in an engine's translation, each with the usual words that it stands against."""

    concordance: Concordance
    rivals: dict[Word, set[str]]

    @classmethod
    def of(cls, concordance: Concordance, engine: LinkedText) -> "Address":
        """The rivals of such usual words as the translation lacks."""
        present = spellings(engine.words)
        usual = {word: _usual_words(concordance, word) - present for word in engine.words}
        return cls(concordance, {word: against for word, against in usual.items() if against})

    def is_corrected_by(self, proposal: Proposal) -> bool:
        """Whether an edit puts a common word in the place of a rival that may be a pronoun."""
        pronouns = [word for word in proposal.lost if word in self.rivals and self._is_common(word)]
        gained = spellings(proposal.gained)
        return bool(pronouns) and not gained.isdisjoint(self.concordance.common_targets)

    def is_mixed_by(self, proposal: Proposal) -> bool:
        """Whether an edit gains a usual word or drops its rival, and leaves another such rival."""
        left = [word for word in self.rivals if word not in proposal.lost]
        changed = spellings(proposal.gained) | self._opposed_by(proposal.lost)
        return not self._opposed_by(left).isdisjoint(changed)

    def _is_common(self, word: Word) -> bool:
        """Whether all that a word translates is among the memory's commonest source words."""
        least = _PRONOUN_SHARE * len(self.concordance.sources)
        return all(self.concordance.usage(each).pairs >= least for each in word.depends_on)

    def _opposed_by(self, words: Sequence[Word]) -> set[str]:
        """The usual words that any of some words stands against."""
        return set().union(*(self.rivals.get(word, ()) for word in words))


def _usual_words(concordance: Concordance, word: Word) -> set[str]:
    """The common words that come with a word's source, if the memory shuns the word itself."""
    usual = set()
    for source_word in word.translates:
        uses, shares = concordance.usage(source_word)
        is_shunned = any(
            max(shares.get(part, 0), concordance.target_shares.get(part, 0)) < _RIVAL_SHARE
            for part in words_of(word.text)
        )
        if uses < _LEAST_USES or not is_shunned:
            continue
        for other, overall in concordance.common_targets.items():
            if shares.get(other, 0) >= max(_USUAL_SHARE, _LEAST_LIFT * overall):
                usual.add(other)
    return usual
