"""The steps that score one token with a `SearchNetwork`, for the search and for rescoring."""

import numpy as np

from ....etl.runtime.kernels import inner_kernel
from ....schemas.ragged import Array
from ....schemas.search import SearchJumps, SearchNetwork


@inner_kernel
def add_row(row: Array, hidden_layer: Array) -> None:
    """Add a row to the hidden layer, which may have room to spare."""
    for unit in range(len(row)):
        hidden_layer[unit] += row[unit]


@inner_kernel
def add_jump(jumps: SearchJumps, from_word: int, to_word: int, hidden_layer: Array) -> None:
    """Add the row of a jump between two source words. The first is negative before the sentence."""
    start_column = jumps.kinds.shape[1] - 1
    reach = start_column // 2
    column = reach + max(-reach, min(from_word - to_word, reach))
    kind = jumps.kinds[to_word, start_column if from_word < 0 else column]
    add_row(jumps.rows[kind], hidden_layer)


@inner_kernel
def output_score(output_vector: Array, hidden_layer: Array) -> float:
    """output · relu(hidden layer)."""
    score = np.float32(0)
    for unit in range(len(output_vector)):
        score += output_vector[unit] * max(hidden_layer[unit], np.float32(0))
    return score  # type: ignore[return-value]


@inner_kernel
def feed_forward(
    network: SearchNetwork, history: Array, predicted_row: int, output_row: int, hidden_layer: Array
) -> float:
    """A token's score without its bias. `history` names a row for each earlier position."""
    rows = network.rows
    history_length = len(rows) - 1
    for unit in range(rows.shape[2]):
        hidden_layer[unit] = rows[history_length, predicted_row, unit] + rows[0, history[0], unit]
    for position in range(1, history_length):
        add_row(rows[position, history[position]], hidden_layer)
    if len(network.jumps.rows):
        last_word = network.jumps.source_words[history[history_length - 1]]
        add_jump(network.jumps, last_word, predicted_row, hidden_layer)
    return output_score(network.output[output_row], hidden_layer)
