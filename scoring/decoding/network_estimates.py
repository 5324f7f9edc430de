"""An estimate of a network's score for each option, before the option's history is known.

The estimate takes the translation to be monotone, with one token for each source word before the
option. That token's row is the mean over the options that end at the word, of their last token's.
"""

import numpy as np
import scipy

from ...etl.runtime.kernels import vector_kernel
from ...schemas.ragged import Array
from ...schemas.search import HISTORY_ROW, OUTPUT_ROW, PREDICTED_ROW, SENTENCE_START, SearchNetwork
from ..features.layers.hidden_rows import add_jump, add_row, output_score
from ..features.layers.token_scores import START_ROW
from .options import TranslationOptions


def estimate_network_scores(network: SearchNetwork, options: TranslationOptions) -> Array:
    """The network's unweighted score for each option after an average history: [options]."""
    sentence_starts = options.hypotheses.source_starts()
    mean_rows = _mean_history_rows(network, options)
    option_starts = options.spans[:, 0].copy()
    hidden_layer = np.empty(network.rows.shape[2], np.float32)
    estimates = np.zeros(len(option_starts))
    _score_options(network, mean_rows, sentence_starts, option_starts, hidden_layer, estimates)
    return estimates


def _mean_history_rows(network: SearchNetwork, options: TranslationOptions) -> Array:
    """For each source word, the mean history row of the last tokens of the options that end at it.

    The shape is [history, source words of the batch, width].
    """
    word_count = len(options.hypotheses.trees.heads.values)
    last_words = options.hypotheses.source_starts() + options.spans[:, 1] - 1  # [options]
    last_rows = network.tokens.values[network.tokens.offsets[1:] - 1, HISTORY_ROW]  # [options]
    shares = (1 / np.bincount(last_words)[last_words]).astype(np.float32)
    shape = (word_count, network.rows.shape[1])
    averaging = scipy.sparse.csr_array((shares, (last_words, last_rows)), shape)
    return np.stack([averaging @ position_rows for position_rows in network.rows[:-1]])


@vector_kernel
def _score_options(
    network: SearchNetwork,
    mean_rows: Array,
    sentence_starts: Array,
    option_starts: Array,
    hidden_layer: Array,
    estimates: Array,
) -> None:
    """Add the network's score for each token of each option to the option's estimate.

    Where a token's history reaches back past its option, it takes the `mean_rows` of the source
    words before the option. `sentence_starts` says where each option's sentence starts among those.
    """
    _, rows, output, bias, tokens, jumps = network
    history_length = len(mean_rows)
    width = len(hidden_layer)
    for option in range(len(estimates)):
        first_token = tokens.offsets[option]
        last_word = sentence_starts[option] + option_starts[option] - 1
        if option_starts[option] == 0:
            last_word = SENTENCE_START
        for token in range(first_token, tokens.offsets[option + 1]):
            predicted_row = tokens.values[token, PREDICTED_ROW]
            output_row = tokens.values[token, OUTPUT_ROW]
            for unit in range(width):
                hidden_layer[unit] = rows[history_length, predicted_row, unit]
            for position in range(history_length):
                earlier_token = token - history_length + position
                source_word = option_starts[option] + earlier_token - first_token
                if earlier_token >= first_token:
                    history_row = rows[position, tokens.values[earlier_token, HISTORY_ROW]]
                elif source_word >= 0:
                    history_row = mean_rows[position, sentence_starts[option] + source_word]
                else:
                    history_row = rows[position, START_ROW]
                add_row(history_row, hidden_layer)
            if len(jumps.rows):
                add_jump(jumps, last_word, predicted_row, hidden_layer)
                last_word = predicted_row
            estimates[option] += bias[output_row] + output_score(output[output_row], hidden_layer)
