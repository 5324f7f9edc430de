"""A guess at what a network will add for each option, before its history is known.

The guess takes the translation to be monotone. For each source word before the option stands the
mean of the rows that the options which end at that word leave behind.
"""

import numpy as np
import scipy

from ...etl.runtime.kernels import vector_kernel
from ...schemas.ragged import Array
from ...schemas.search import SearchNetwork
from .options import Options


def guess_network(network: SearchNetwork, options: Options) -> Array:
    offsets, words = options.hypotheses.source_starts(), len(options.hypotheses.trees.heads.values)
    last_words = offsets + options.spans[:, 1] - 1
    last_rows = network.tokens.values[network.tokens.offsets[1:] - 1, 0]
    shares = (1 / np.bincount(last_words)[last_words]).astype(np.float32)
    mean = scipy.sparse.csr_array((shares, (last_words, last_rows)), (words, network.rows.shape[1]))
    means = np.stack([mean @ rows for rows in network.rows[:-1]])
    guesses, hidden = np.zeros(len(offsets)), np.empty(network.rows.shape[2], np.float32)
    _guess(network, means, offsets, options.spans[:, 0].copy(), hidden, guesses)
    return guesses


@vector_kernel
def _guess(
    network: SearchNetwork,
    means: Array,
    offsets: Array,
    starts: Array,
    hidden: Array,
    guesses: Array,
) -> None:
    _, rows, output, bias, tokens = network
    size = len(means)
    for option in range(len(guesses)):
        first = tokens.offsets[option]
        for token in range(first, tokens.offsets[option + 1]):
            row, out = tokens.values[token, 1], tokens.values[token, 2]
            for x in range(len(hidden)):
                hidden[x] = rows[size, row, x]
            for position in range(size):
                earlier = token - size + position
                word = starts[option] + earlier - first
                if earlier >= first:
                    added = rows[position, tokens.values[earlier, 0]]
                elif word >= 0:
                    added = means[position, offsets[option] + word]
                else:
                    added = rows[position, 0]
                for x in range(len(hidden)):
                    hidden[x] += added[x]
            total = bias[out]
            for x in range(len(hidden)):
                total += output[out, x] * max(hidden[x], np.float32(0))
            guesses[option] += total
