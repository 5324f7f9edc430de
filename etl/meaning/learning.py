"""Learns a corpus's `Meanings` from its aligned pairs, with no knowledge of either language."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ..runtime.distinct import distinct_rows
from ..runtime.files.parquet import read_batch
from ..text.vocabulary import Vocabulary
from .causes import estimate_causes
from .cells import Cells
from .meanings import (
    CODE_BITS,
    ESSENTIAL,
    MEANINGFUL,
    NO_WORD,
    OPTIONAL,
    MeaningfulWords,
    Meanings,
    base_of,
)

_SAMPLE_SHARDS = 10
_SAMPLE_CELLS = 6_000_000  # of their shortest pairs, which teach the most for their cost
_WELL_KNOWN_USES = 30  # in the sample; a word is also well known if that has most of its uses

# These were chosen on the German and Russian catalogues' dev module.
_LEAST_RATE = 0.03  # at which one of two counterparts brings about the other
_LEAST_SHARE = 0.4  # of a token, that its counterpart must have brought about
_LEAST_PREFIX_SHARE = 0.05  # the same, where a prefix may stand for an essential word
_STRONG_RATE = 0.1
_SURE_SHARE = 0.8  # a strong counterpart is sure if it has this share, or is linked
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

_LEAST_ALONE = 0.25  # the share of their meetings in which a counterpart that suffices is alone
_LEAST_ALONE_IF_PREFIXED = 0.6
_LEAST_MEETINGS = 3  # of a word and a second part of its meaning


class _Side(NamedTuple):
    """One side of the sample."""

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


def learn_meanings(
    shards: Sequence[UPath], source_words: Vocabulary, target_words: Vocabulary
) -> Meanings | None:
    """The meanings in some shards of ENCODED_PAIRS, unless those show no counterparts at all."""
    source_ids, target_ids, links = _sample(shards)
    source_text = source_words.decode(source_ids)
    target_text = target_words.decode(target_ids)
    source, target = source_text.codes, target_text.codes
    cells = Cells.of_pairs(source, target, links)
    cell_words = np.column_stack([source.values[cells.source], target.values[cells.target]])
    word_pairs, first_cells = distinct_rows(cell_words)

    forward = estimate_causes(source, target, cells, word_pairs)
    backward = estimate_causes(target, source, cells.reversed(), word_pairs)
    strengths = np.maximum(forward.rates, backward.rates)  # [word pairs]
    shares = np.maximum(forward.shares, backward.shares)  # [cells]
    is_counterpart = (strengths[word_pairs] >= _LEAST_RATE) & (shares >= _LEAST_SHARE)
    if not is_counterpart.any():
        return None
    has_strong_rate = strengths[word_pairs] >= _STRONG_RATE
    is_strong = is_counterpart & has_strong_rate
    strong = cells.filter(is_strong)
    sure = cells.filter(is_strong & (cells.is_linked | (shares >= _SURE_SHARE)))
    source_side = _weigh_words(source_text, source_words, strong.source, sure.source)
    target_side = _weigh_words(target_text, target_words, strong.target, sure.target)

    is_source_key = source_side.is_key[cell_words[:, 0]]
    is_target_key = target_side.is_key[cell_words[:, 1]]
    # Such a word as "does" often stands near a negation, and must not pass for one.
    is_counterpart &= is_strong | ~(is_source_key | is_target_key)
    # A prefix may well stand for a negation that other rare words could explain too.
    may_be_prefix = is_source_key & target_side.has_prefix[cell_words[:, 1]]
    may_be_prefix |= is_target_key & source_side.has_prefix[cell_words[:, 0]]
    is_counterpart |= may_be_prefix & has_strong_rate & (shares >= _LEAST_PREFIX_SHARE)

    met = cells.filter(is_counterpart)
    kept_pairs, met_pairs = np.unique(word_pairs[is_counterpart], return_inverse=True)
    source_rows, target_rows = cell_words[first_cells[kept_pairs]].astype(np.int64).T
    columns = {
        "key": (source_rows << CODE_BITS) | target_rows,
        "strength": strengths[kept_pairs].clip(max=1).astype(np.float16),
        "source_needs": _needed_words(source_side, target_side, met, met_pairs),
        "target_needs": _needed_words(target_side, source_side, met.reversed(), met_pairs),
    }
    counterparts = pa.record_batch(columns).take(np.argsort(columns["key"]))
    return Meanings(source_side.as_words(), target_side.as_words(), counterparts)


def _sample(shards: Sequence[UPath]) -> tuple[Ragged, Ragged, Ragged]:
    """The source ids, the target ids and the links of the shortest pairs in some of the shards."""
    spaced = shards[:: math.ceil(len(shards) / _SAMPLE_SHARDS)]
    columns = ["source", "target", "links"]
    pairs = pa.concat_batches([read_batch(shard, columns) for shard in spaced])
    source_lengths = pairs["source"].value_lengths().to_numpy().astype(np.int64)
    cell_counts = source_lengths * pairs["target"].value_lengths().to_numpy()
    rising = np.argsort(cell_counts, kind="stable")
    pairs = pairs.take(rising[np.cumsum(cell_counts[rising]) <= _SAMPLE_CELLS])
    source, target = Ragged.from_arrow(pairs["source"]), Ragged.from_arrow(pairs["target"])
    return source, target, Ragged.from_arrow(pairs["links"], width=2)


def _weigh_words(text: Text, vocabulary: Vocabulary, strong: Array, sure: Array) -> _Side:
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
    return _Side(text, uses, bases, importance, is_common, is_well_known)


def _shares_outside(codes: Array, tokens: Array) -> Array:
    """For each word, the share of its uses that are not among some tokens."""
    uses = np.bincount(codes)
    inside = np.bincount(codes[np.unique(tokens)], minlength=len(uses))
    shares: Array = (uses - inside + _PRIOR_IDLE_USES) / (uses + _PRIOR_USES)
    return shares


def _needed_words(side: _Side, other: _Side, met: Cells, met_pairs: Array) -> Array:
    """For each pair of counterparts, what else it takes to carry all of this side's word.

    That is the other side's word that mostly comes with them, as *nicht* does with *cannot* and
    *kann*, or NO_WORD if they are often alone. In the cells `met`, this side is the source.
    """
    first_cells, second_words = _second_words(side, other, met, met_pairs)
    meetings = np.bincount(met_pairs)
    accompanied = np.bincount(met_pairs[np.unique(first_cells)], minlength=len(meetings))
    all_keys = (met_pairs[first_cells] << CODE_BITS) | second_words
    keys, counts = np.unique(all_keys, return_counts=True)
    pairs, words = np.divmod(keys, 1 << CODE_BITS)
    rising = np.lexsort((other.uses[words], counts))
    needed = np.full(len(meetings), NO_WORD, np.int32)
    needed[pairs[rising]] = words[rising]  # the last wins
    has_prefix = np.zeros(len(meetings), bool)
    has_prefix[met_pairs] = side.has_prefix[side.text.codes.values[met.source]]
    least_alone = np.where(has_prefix, _LEAST_ALONE_IF_PREFIXED, _LEAST_ALONE)
    return np.where(meetings - accompanied < least_alone * meetings, needed, NO_WORD)


def _second_words(side: _Side, other: _Side, met: Cells, met_pairs: Array) -> tuple[Array, Array]:
    """Each cell whose token has a further counterpart that matters, and that counterpart's word.

    A rare word collects whatever else is unexplained. So a second counterpart must be a common
    word that comes often or stands beside the first, unless the token's word has a prefix. An echo
    does not count, which mostly stands for that same word too, as *ne* does beside *pas*.
    """
    by_token = np.argsort(met.source, kind="stable")
    of_token = Ragged.from_row_ids(by_token, met.source, len(side.text.codes.values))
    siblings = of_token.take(met.source)
    first, second = siblings.row_ids(), siblings.values
    other_words = other.text.codes.values[met.target]
    words = other_words[second]

    meetings = np.bincount(met_pairs)[met_pairs]  # [cells]: of its two words
    most_meetings = np.zeros(len(other.uses), int)
    np.maximum.at(most_meetings, other_words, meetings)
    is_echo = (meetings[second] == most_meetings[words]) & (meetings[second] < meetings[first])
    is_echo &= other.importance[other_words[first]] != OPTIONAL

    comes_often = meetings[second] >= _LEAST_MEETINGS
    is_beside = np.abs(met.target[first] - met.target[second]) == 1
    has_prefix = side.has_prefix[side.text.codes.values[met.source[first]]]
    counts = has_prefix | (other.is_common[words] & (comes_often | is_beside))
    counts &= (words != other_words[first]) & (other.importance[words] != OPTIONAL) & ~is_echo
    return first[counts], words[counts]
