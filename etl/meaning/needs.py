"""Finds the counterparts that carry only a part of a word, and the word that each needs."""

import numpy as np

from ...schemas.ragged import Array, Ragged
from .cells import Cells
from .importance import SampleSide
from .meanings import CODE_BITS, NO_WORD, OPTIONAL

_LEAST_ALONE = 0.25  # the share of their meetings in which a counterpart that suffices is alone
_LEAST_ALONE_IF_PREFIXED = 0.6
_LEAST_MEETINGS = 3  # of a word and a second part of its meaning
_LEAST_SIGNS = 2  # that a word is such a part


def needed_words(side: SampleSide, other: SampleSide, met: Cells, met_pairs: Array) -> Array:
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


def _second_words(
    side: SampleSide, other: SampleSide, met: Cells, met_pairs: Array
) -> tuple[Array, Array]:
    """Each cell whose token has a further counterpart that matters, and that counterpart's word.

    A rare word collects whatever else is unexplained. So unless the token's word has a prefix, a
    second counterpart must be two of these: common, often met, and beside the first. An echo does
    not count, which mostly stands for that same word too, and apart, as *ne* does from *pas*.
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
    is_beside = np.abs(met.target[first] - met.target[second]) == 1
    is_echo &= ~is_beside & (other.importance[other_words[first]] != OPTIONAL)

    comes_often = meetings[second] >= _LEAST_MEETINGS
    signs = np.count_nonzero([other.is_common[words], comes_often, is_beside], axis=0)
    has_prefix = side.has_prefix[side.text.codes.values[met.source[first]]]
    counts = has_prefix | (signs >= _LEAST_SIGNS)
    counts &= (words != other_words[first]) & (other.importance[words] != OPTIONAL) & ~is_echo
    return first[counts], words[counts]
