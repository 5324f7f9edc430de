"""The feed-forward model of joint translation and reordering sequences (Guta et al. 2015)."""

import numpy as np

from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.sentences import Hypotheses
from ..feedforward import FeedForward
from ..outputs import ClassTree
from ..predictor import Shape, Tokens
from ..windows import before
from .minimal import MinimalUnits, find_minimal_units

_HISTORY = 4
# These follow a side's words: no word, the same word again, and the three reorderings.
_NOTHING, _AGAIN, _STEP_BACK, _JUMP_FORWARD, _JUMP_BACK, _SPECIALS = range(6)


class JTRFFNN(FeedForward):
    """A token is a pair of words or a reordering. Its source half is predicted first."""

    names, output = ("JTRTarget", "JTRSource"), ClassTree

    def shapes(self) -> list[Shape]:
        source, target = self.words.source.size + _SPECIALS, self.words.target.size + _SPECIALS
        return [
            Shape(target, _HISTORY, source, _HISTORY + 1),
            Shape(source, _HISTORY, target, _HISTORY),
        ]

    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        units = find_minimal_units(hypotheses, self.words)
        moves = _reorderings(units)
        sizes = np.maximum(units.source.lengths, units.target.lengths) + (moves > 0)
        tokens = Ragged(np.empty(sizes.sum()), offsets_of(sizes))
        unit = tokens.row_ids()
        place = tokens.positions() - (moves > 0)[unit]

        def half(side: Ragged, specials: int) -> Ragged:
            lengths = side.lengths[unit]
            ids = specials + np.select([place < 0, lengths > 0], [moves[unit], _AGAIN], _NOTHING)
            spelt = (place >= 0) & (place < lengths)
            ids[spelt] = side.values
            return Ragged(ids.astype(np.int32), tokens.offsets[units.offsets])

        source = half(units.source, self.words.source.size)
        target = half(units.target, self.words.target.size)
        return [
            Tokens(target, np.column_stack([before(source, _HISTORY), source.values])),
            Tokens(source, before(target, _HISTORY)),
        ]


def _reorderings(units: MinimalUnits) -> Array:
    """The one before each unit, or 0 where it goes on from the last source word."""
    positions, moves = units.in_order(units.positions), np.zeros(units.source.row_count, np.int64)
    jumps = positions.values - np.where(positions.positions() > 0, np.roll(positions.values, 1), -1)
    filled = units.source.lengths > 0
    jumps = jumps[units.source.offsets[:-1][filled]]
    moves[filled] = np.select(
        [jumps == -1, jumps < 0, jumps > 1], [_STEP_BACK, _JUMP_BACK, _JUMP_FORWARD]
    )
    return moves
