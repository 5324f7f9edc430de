"""The arrays in which a model joins the decoder's search, which is compiled and cannot call it.

The decoder shows a model every translation option of a batch, each as a hypothesis of one phrase.
The model answers with `SearchArrays`. The scores that depend on what precedes an option come from
parts of four kinds: n-gram models, operation sequences, feed-forward networks, and word order.
A part's `column` says which of its model's feature names it scores.

A model that reads all of a translation so far cannot join so. It gets the search's graph instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .ragged import Array, Ragged

# The columns of `SearchNetwork.tokens`.
HISTORY_ROW = 0  # the token's row of `rows` when it precedes the predicted token
PREDICTED_ROW = 1  # its row of `rows` when it is the predicted token
OUTPUT_ROW = 2  # its row of `output` and `bias`

SENTENCE_START = -1  # the source word from which the jump to a sentence's first token comes

# The orders of a pair of source words, in `SearchOrder.scores`.
KEPT = 0
SWAPPED = 1


class SearchNgrams(NamedTuple):
    """An n-gram model over any tokens that an option gives wherever it stands."""

    column: int
    trie: Array
    tokens: Ragged  # int32: each option's token ids
    scores_end: bool  # whether </s> is scored after a sentence's last token


class SearchOperations(NamedTuple):
    """An operation sequence model (OSM), whose jumps and gaps depend on the coverage.

    The columns after its score hold its measures, and then its count of unknown operations.
    """

    column: int
    trie: Array
    steps: Ragged  # each option's lexical operations, as `Operations.steps` gives them
    ids: Array  # int32 [operation labels]: each one's token id in the trie


class SearchJumps(NamedTuple):
    """What the jump from one token's source word to the next one's adds to a hidden layer.

    A network that has jumps takes a token's source word, by its index, for its PREDICTED_ROW.
    """

    source_words: Array  # int32 [history rows]: each one's index, or SENTENCE_START
    # int32 [source words, 2 * reach + 2]: the row of `rows` for a jump to each word. It comes from
    # `reach` words to the left or more, and so on to the right, or last from the sentence's start.
    kinds: Array
    rows: Array  # float32 [kinds, width]; none if the network has no jumps


NO_JUMPS = SearchJumps(
    np.zeros(0, np.int32), np.zeros((0, 0), np.int32), np.zeros((0, 0), np.float32)
)


class SearchNetwork(NamedTuple):
    """A self-normalised feed-forward network whose hidden layer is precomputed by position.

    A token's score is output · relu(the sum of one row for each position) + bias. The positions
    are the tokens of its history, oldest first, and then the token itself. A row for the jump to
    the token joins that sum.
    """

    column: int
    rows: Array  # float32 [history + 1, rows, width]; row 0 stands for what precedes the sentence
    output: Array  # float32 [outputs, width]
    bias: Array  # float32 [outputs]
    tokens: Ragged  # int32 [tokens, 3] for each option: HISTORY_ROW, PREDICTED_ROW and OUTPUT_ROW
    jumps: SearchJumps = NO_JUMPS


class SearchOrder(NamedTuple):
    """A model that scores pairs of source words by which of the two is translated first.

    The search scores the pairs whose words lie in different options.
    """

    column: int
    # float32 [source words, reach, KEPT or SWAPPED]: for each word with each after it. They are 0
    # past the end of a sentence.
    scores: Array


ModelPart = SearchNgrams | SearchOperations | SearchNetwork | SearchOrder


class SearchArrays(NamedTuple):
    """All that the search needs of one model, for the options of one batch."""

    values: Array  # [options, feature names]: what an option adds wherever it stands
    # [options, feature names]: what the parts are likely to add, for the future cost. The decoder
    # makes its own estimates for networks.
    estimates: Array
    parts: Sequence[ModelPart]


class SearchGraph(NamedTuple):
    """The graphs of a batch of sentences. Every edge lies on a path from a start to an end.

    Edges are sorted by the node that they leave, and lead to a node of a higher number. A node
    that no edge leaves is the end of its sentence.
    """

    start_nodes: Array  # [sentences]
    next_nodes: Ragged  # for each node, the node that each of its edges leads to
    options: Array  # [edges]: the translation option that each adds
    feature_values: Array  # float32 [edges, columns of the search]


class Beam(NamedTuple):
    """How a model is to search a graph. Scores and weights are in units of log probability."""

    width: int  # the most distinct prefixes of one length that a sentence keeps
    weights: Array  # [names]: of the model's own scores
    edge_scores: Array  # the weighted sum of each edge's other features
    search_scores: Array  # each edge's score in the search that made the graph


class Paths(NamedTuple):
    """Paths through a `SearchGraph`, each from a sentence's start to its end."""

    sentence: Array  # [paths]
    edges: Ragged
    model_values: Array  # [paths, names]: of the model that chose them
