"""The word-factored tuple model with a structured output layer (Le et al. 2012)."""

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ..feedforward import FeedForward
from ..outputs import ClassTree
from ..predictor import Shape, Tokens
from ..windows import near
from .minimal import find_minimal_units

_WORDS = 4  # of each side that a word is predicted from


class SOUL(FeedForward):
    """Tuple by tuple: its source words, and then its target words given those."""

    names, output = ("SOULTarget", "SOULSource"), ClassTree

    def shapes(self) -> list[Shape]:
        source, target = self.words.source.size, self.words.target.size
        return [Shape(target, _WORDS, source, _WORDS), Shape(source, _WORDS, target, _WORDS)]

    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        tuples = find_minimal_units(hypotheses, self.words)

        def predicted(side: Ragged, other: Ragged, seen: Array) -> Tokens:
            """For each tuple, `seen` is where the other side's known words end."""
            own, given = tuples.in_order(side), tuples.in_order(other)
            return Tokens(own, near(given, own.row_ids(), seen[side.row_ids()], range(-_WORDS, 0)))

        return [
            predicted(tuples.target, tuples.source, tuples.source.offsets[1:]),
            predicted(tuples.source, tuples.target, tuples.target.offsets[:-1]),
        ]
