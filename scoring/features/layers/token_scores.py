"""The scores that a `SearchNetwork` gives the tokens of whole hypotheses.

An n-best list repeats each token after the same history many times, and that is scored once.
"""

import numpy as np

from ....etl.runtime.distinct import distinct_rows
from ....etl.runtime.kernels import vector_kernel
from ....schemas.ragged import Array, Ragged
from ....schemas.search import HISTORY_ROW, OUTPUT_ROW, PREDICTED_ROW, SearchNetwork
from .hidden_rows import feed_forward

START_ROW = 0  # a network's row for the positions before a sentence's first token


def score_tokens(network: SearchNetwork) -> Ragged:
    """The score of each of a network's tokens, whose rows must each start a sentence."""
    positions, _, width = network.rows.shape
    events = np.empty((len(network.tokens.values), positions + 1), np.int32)
    _fill_events(network.tokens, events)
    codes, first = distinct_rows(events)
    scores = np.empty(len(first), np.float32)
    _score_events(network, events[first], np.empty(width, np.float32), scores)
    return network.tokens.with_values(scores[codes])


@vector_kernel
def _fill_events(tokens: Ragged, events: Array) -> None:
    """Fill `events` [tokens, history + 2] with each token's history, predicted and output rows."""
    history_length = events.shape[1] - 2
    for hypothesis in range(len(tokens.offsets) - 1):
        start = tokens.offsets[hypothesis]
        for token in range(start, tokens.offsets[hypothesis + 1]):
            for position in range(history_length):
                earlier = token - history_length + position
                row = tokens.values[earlier, HISTORY_ROW] if earlier >= start else START_ROW
                events[token, position] = row
            events[token, -2] = tokens.values[token, PREDICTED_ROW]
            events[token, -1] = tokens.values[token, OUTPUT_ROW]


@vector_kernel
def _score_events(
    network: SearchNetwork, events: Array, hidden_layer: Array, scores: Array
) -> None:
    """Fill `scores` with the score of each event."""
    for index in range(len(events)):
        predicted_row = events[index, -2]
        output_row = events[index, -1]
        score = feed_forward(network, events[index], predicted_row, output_row, hidden_layer)
        scores[index] = score + network.bias[output_row]
