"""How much each word of a corpus matters, by how seldom it goes without a counterpart."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ..text.vocabulary import Vocabulary
from .meanings import ESSENTIAL, MEANINGFUL, NO_WORD, OPTIONAL, MeaningfulWords, base_of

_WELL_KNOWN_USES = 30  # in the sample; a word is also well known if that has most of its uses
# Shares of a side's tokens. A common word must be well known too.
_COMMON = 0.0005
_VERY_COMMON = 0.01
# A word matters if it lacks a sure counterpart in under this share of its uses: if it is rare, if
# it is common, and if it is very common. Otherwise an article would.
_MOST_UNSURE = (0.5, 0.17, 0.1)
# It matters too if it hardly ever lacks a strong one, as a negation that unlinked prefixes carry.
_MOST_IDLE = 0.05
_MOST_IDLE_IF_ESSENTIAL = 0.08
_PRIOR_USES = 3  # each word starts with so many, of which a tenth were idle
_PRIOR_IDLE_USES = 0.3


class SampleSide(NamedTuple):
    """One side of the pairs that meanings are learnt from."""

    text: Text
    uses: Array  # [words]
    bases: Array  # [words]: the code of the word that each is after a prefix, or NO_WORD
    importance: Array  # [words]
    is_common: Array  # [words]
    is_well_known: Array  # [words]

    @property
    def is_key(self) -> Array:
        """Whether each word is common and matters, as a negation does."""
        return np.logical_and(self.is_common, self.importance != OPTIONAL)

    @property
    def has_prefix(self) -> Array:
        """Whether each word ends in another."""
        return np.not_equal(self.bases, NO_WORD)

    def as_words(self) -> MeaningfulWords:
        """Its words as they are stored."""
        columns = {
            "word": self.text.spellings,
            "importance": self.importance,
            "is_well_known": self.is_well_known,
            "base": self.bases,
        }
        return MeaningfulWords(pa.record_batch(columns))


def weigh_words(text: Text, vocabulary: Vocabulary, strong: Array, sure: Array) -> SampleSide:
    """A side with its words' importance, given the tokens with strong and sure counterparts."""
    codes = text.codes.values
    uses = np.bincount(codes)
    is_common = uses >= max(_COMMON * len(codes), _WELL_KNOWN_USES)
    is_very_common = is_common & (uses >= _VERY_COMMON * len(codes))
    most_unsure = np.take(_MOST_UNSURE, is_common.astype(int) + is_very_common)
    idle_shares = _shares_outside(codes, strong)

    matters = (_shares_outside(codes, sure) < most_unsure) | (idle_shares < _MOST_IDLE)
    matters &= [any(map(str.isalnum, word)) for word in text.spellings]
    importance = np.where(matters, MEANINGFUL, OPTIONAL).astype(np.int8)
    importance[matters & is_common & (idle_shares < _MOST_IDLE_IF_ESSENTIAL)] = ESSENTIAL
    importance[matters & [word[0].isdigit() for word in text.spellings]] = ESSENTIAL

    is_mostly_seen = 2 * uses > vocabulary.counts(text.spellings)
    is_well_known = is_mostly_seen | (uses >= _WELL_KNOWN_USES)
    code_of = {word: code for code, word in enumerate(text.spellings)}
    bases = np.array([base_of(word, code_of) for word in text.spellings])
    return SampleSide(text, uses, bases, importance, is_common, is_well_known)


def _shares_outside(codes: Array, tokens: Array) -> Array:
    """For each word, the share of its uses that are not among some tokens."""
    uses = np.bincount(codes)
    inside = np.bincount(codes[np.unique(tokens)], minlength=len(uses))
    shares: Array = (uses - inside + _PRIOR_IDLE_USES) / (uses + _PRIOR_USES)
    return shares
