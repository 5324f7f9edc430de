"""The word-factored tuple model with a structured output layer (Le et al. 2012)."""

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ..feedforward import FeedForward
from ..output_layers import ClassTree
from ..predictor import TokenSequences, WindowShape
from ..windows import windows_around
from .minimal_units import MinimalUnits, find_minimal_units

_WINDOW_WORDS = 4  # of each side, that a word is predicted from


class SOUL(FeedForward):
    """A model of a translation as tuples: each one's source words, and then its target words.

    A tuple is a minimal translation unit.
    """

    names = ("SOULTarget", "SOULSource")

    def shapes(self) -> list[WindowShape]:
        """A predictor for target words and one for source words, each given the other side."""
        source_ids = self.vocabularies.source.size
        target_ids = self.vocabularies.target.size
        return [
            WindowShape(target_ids, _WINDOW_WORDS, source_ids, _WINDOW_WORDS),
            WindowShape(source_ids, _WINDOW_WORDS, target_ids, _WINDOW_WORDS),
        ]

    def build_output(self, id_count: int) -> ClassTree:
        """A class tree, which is the paper's structured output layer."""
        return ClassTree(id_count, self.settings.hidden_width)

    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The target words and the source words, in the order of their tuples.

        A target word sees its own tuple's source words. A source word sees only the target words
        of earlier tuples.
        """
        tuples = find_minimal_units(hypotheses, self.vocabularies)
        source_ends = tuples.source.offsets[1:]
        target_starts = tuples.target.offsets[:-1]
        return [
            _given_other_side(tuples, tuples.target, tuples.source, source_ends),
            _given_other_side(tuples, tuples.source, tuples.target, target_starts),
        ]


def _given_other_side(
    tuples: MinimalUnits, side: Ragged, other_side: Ragged, seen_ends: Array
) -> TokenSequences:
    """The words of one side of the tuples, each with the last words seen of the other side.

    `seen_ends` says, for each tuple, where the words that it may see end in `other_side.values`.
    """
    predicted = tuples.by_hypothesis(side)
    context = windows_around(
        rows=tuples.by_hypothesis(other_side),
        row_ids=predicted.row_ids(),
        centres=seen_ends[side.row_ids()],
        shifts=range(-_WINDOW_WORDS, 0),
    )
    return TokenSequences(predicted, context)
