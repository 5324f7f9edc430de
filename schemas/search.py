"""What a model hands to the decoder, whose compiled search cannot call it.

A model sees a batch's options as hypotheses of one phrase each, and gives arrays of three families.
A `column` is the index, among the model's names, of the score.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .ragged import Array, Ragged


class SearchNgrams(NamedTuple):
    column: int
    trie: Array
    tokens: Ragged  # int32 ids, for each option
    scores_end: bool


class SearchOperations(NamedTuple):
    """Its measures and its count of unknown operations follow its score."""

    column: int
    trie: Array
    steps: Ragged  # for each option, as `Operations.steps` gives them
    ids: Array  # int32: each label's


class SearchNetwork(NamedTuple):
    """A feed-forward network whose hidden layer is split by position.

    A token's score is output · relu(the sum of a row for each position) + bias.
    """

    column: int
    rows: Array  # float32 [history + 1, rows, width], oldest first; row 0 precedes the sentence
    output: Array  # float32 [outputs, width]
    bias: Array  # float32 [outputs]
    tokens: Ragged  # int32 [tokens, 3] for each option: its row as history, as predicted, as output


class SearchArrays(NamedTuple):
    values: Array  # [options, names]: what an option adds wherever it stands
    estimates: Array  # [options, names]: a guess at what the parts will add, networks apart
    parts: Sequence[SearchNgrams | SearchOperations | SearchNetwork]
