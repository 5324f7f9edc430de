"""The parts of a step of `best` that are not matrix products: its positions' and words' scores."""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.kernels import inner_kernel, vector_kernel
from ....schemas.ragged import Array
from ....training.networks.best.histories import BEFORE_FIRST, JUMP_CLASSES, LONGEST_JUMP
from ..layers.lstm_steps import LSTMArrays
from .compiled_encoder import dot, log_sum_exp


class SourceTables(NamedTuple):
    """What the steps read of a batch of source sentences, each with its end token."""

    offsets: Array  # [sentences + 1]: where each sentence's tokens start
    kinship: Array  # [sentences, longest, longest]
    pointer_keys: Array  # [tokens, hidden width]: times the LSTM's output, its score by content
    hidden: Array  # [tokens, hidden width]: its part of the hidden layer
    votes: Array  # [tokens, longest]: its vote on each position, while it is uncovered
    first_biases: Array  # [sentences, longest]: the `position_biases` of an empty translation


class Partials(NamedTuple):
    """A batch of partial translations."""

    sentence: Array  # [partials]
    previous_position: Array  # [partials]: of the last word, or BEFORE_FIRST
    coverage: Array  # bool [partials, longest]
    position_biases: Array  # [partials, longest]: the votes, and what the pointer's bias adds


class StepStates(NamedTuple):
    """Partial translations, and what the decoder makes of them."""

    partials: Partials
    lstm: LSTMArrays
    readout: Array  # [partials, parts]: its part of the hidden layer, jump biases, kinship biases
    position_scores: Array  # [partials, longest]: log probabilities, unset beyond its sentence


class WordSteps(NamedTuple):
    """A batch of steps, each of which adds a target word to a partial translation."""

    rows: Array  # [steps]: that partial translation's row of the states
    positions: Array  # [steps]: the source position that the word translates
    key_rows: Array  # [steps]: the word's row of a table of word keys


@inner_kernel
def _jump_class(partials: Partials, row: int, position: int) -> int:
    """The class of one partial translation's jump to a position, as in `Histories`."""
    distance = position - partials.previous_position[row]
    clipped = min(max(distance, -LONGEST_JUMP), LONGEST_JUMP)
    return 2 * (clipped + LONGEST_JUMP) + partials.coverage[row, position]


@vector_kernel
def cover(source: SourceTables, partials: Partials, positions: Array) -> None:
    """Move each partial translation to a source position, whose word then votes no more."""
    for row in range(len(positions)):
        position = positions[row]
        if not partials.coverage[row, position]:
            votes = source.votes[source.offsets[partials.sentence[row]] + position]
            for candidate in range(len(votes)):
                partials.position_biases[row, candidate] -= votes[candidate]
        partials.coverage[row, position] = True
        partials.previous_position[row] = position


@vector_kernel
def score_positions(
    source: SourceTables, partials: Partials, lstm_outputs: Array, readout: Array, scores: Array
) -> None:
    """Fill `scores` with the log probability that each source position is translated next."""
    width = lstm_outputs.shape[1]
    for row in range(len(scores)):
        sentence = partials.sentence[row]
        start = source.offsets[sentence]
        length = source.offsets[sentence + 1] - start
        previous = partials.previous_position[row]
        kinship = source.kinship[sentence, length - 1 if previous == BEFORE_FIRST else previous]
        jump_bias = readout[row, width:]
        relation_bias = readout[row, width + JUMP_CLASSES :]
        for position in range(length):
            score = dot(lstm_outputs[row], source.pointer_keys[start + position])
            score += partials.position_biases[row, position]
            score += jump_bias[_jump_class(partials, row, position)]
            scores[row, position] = score + relation_bias[kinship[position]]
        log_z = log_sum_exp(scores[row, :length])
        for position in range(length):
            scores[row, position] -= log_z


@inner_kernel
def _word_score(from_lstm: Array, from_source: Array, from_jump: Array, key: Array) -> np.float32:
    """A word's self-normalised log probability: its bias + its vector · relu(the hidden layer).

    The hidden layer is the sum of three parts. The word's key is its vector, and then its bias.
    """
    width = len(from_source)
    vector = key[:width]
    score = key[width]
    for unit in range(width):
        hidden = from_lstm[unit] + from_source[unit] + from_jump[unit]
        score += vector[unit] * max(hidden, np.float32(0))
    return score


@vector_kernel
def score_words(
    source: SourceTables,
    partials: Partials,
    readout: Array,
    jump_vectors: Array,
    word_keys: Array,
    steps: WordSteps,
    scores: Array,
) -> None:
    """Fill `scores` [steps] with the log probability of each step's target word.

    A word is predicted from the translation so far, the source word that it translates, and the
    jump to that word. Each has a table with its part of the hidden layer: `readout`,
    `source.hidden` and `jump_vectors`.
    """
    for step in range(len(scores)):
        row = steps.rows[step]
        position = steps.positions[step]
        token = source.offsets[partials.sentence[row]] + position
        jump = _jump_class(partials, row, position)
        key = word_keys[steps.key_rows[step]]
        scores[step] = _word_score(readout[row], source.hidden[token], jump_vectors[jump], key)
