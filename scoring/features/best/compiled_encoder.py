"""The encoder of a trained `best`, and its coverage votes, without torch."""

import numpy as np

from ....etl.runtime.kernels import inner_kernel, vector_kernel
from ....schemas.ragged import Array, Ragged
from ....training.networks.best.constants import ATTENTION_HEADS, VOTE_KEY_WIDTH, VOTE_SCALE
from ....training.networks.best.sources import LSTM_SCALE
from ..layers.linear_layers import stored_linear_layer
from ..layers.lstm_steps import SteppedLSTM
from ..layers.source_encoder import layer_norm


class CompiledEncoder:
    """A `SourceEncoder` with so many layers of attention, from a network's weights."""

    def __init__(self, weights: dict[str, Array], tree_layers: int) -> None:
        self._weights = weights
        self._forward_lstm = SteppedLSTM(weights, "encoder.forward_lstm")
        self._backward_lstm = SteppedLSTM(weights, "encoder.backward_lstm")
        self._layers = [
            CompiledAttention(weights, f"encoder.layers.{layer}") for layer in range(tree_layers)
        ]

    def __call__(self, features: Ragged, kinship: Array) -> Array:
        """A state [tokens, width] for each token of a `SourceBatch`, which has these `kinships`."""
        weights = self._weights
        embeddings = weights["encoder.embedding.weight"][features.values].sum(axis=1)
        inputs = layer_norm(embeddings, weights, "encoder.input_norm")
        lengths = features.lengths
        forward = _read(self._forward_lstm, inputs, features.offsets[:-1], lengths, direction=1)
        backward = _read(self._backward_lstm, inputs, features.offsets[1:] - 1, lengths, -1)
        states = inputs + LSTM_SCALE * np.hstack([forward, backward])
        for layer in self._layers:
            states = layer(states, features.offsets, kinship)
        return layer_norm(states, weights, "encoder.output_norm")


class CompiledAttention:
    """The `TreeAttention` layer that has this name among a network's weights."""

    def __init__(self, weights: dict[str, Array], name: str) -> None:
        self._weights = weights
        self._name = name
        self._attention_input = stored_linear_layer(weights, f"{name}.attention_input.1")
        self._attention_output = stored_linear_layer(weights, f"{name}.attention_output.0")
        self._expansion = stored_linear_layer(weights, f"{name}.feed_forward.1")
        self._contraction = stored_linear_layer(weights, f"{name}.feed_forward.3")
        self._head_width = weights[f"{name}.attention_output.0.weight"].shape[1] // ATTENTION_HEADS

    def __call__(self, states: Array, offsets: Array, kinship: Array) -> Array:
        """The states [tokens, width] after this layer. `offsets` are where the sentences start."""
        inputs = layer_norm(states, self._weights, f"{self._name}.attention_input.0")
        parts = self._attention_input(inputs).reshape(len(states), ATTENTION_HEADS, -1)
        attended = np.zeros((len(states), ATTENTION_HEADS, self._head_width), np.float32)
        _attend(parts, offsets, kinship, np.empty(kinship.shape[1], np.float32), attended)
        states = states + self._attention_output(attended.reshape(len(states), -1))

        inputs = layer_norm(states, self._weights, f"{self._name}.feed_forward.0")
        return states + self._contraction(np.maximum(self._expansion(inputs), 0))


def _read(lstm: SteppedLSTM, inputs: Array, starts: Array, lengths: Array, direction: int) -> Array:
    """The LSTM's output at each token, as it reads each sentence from its start in a direction."""
    gates = lstm.gates_from_inputs(inputs)
    outputs = np.empty((len(inputs), lstm.width), np.float32)
    longest_first = np.argsort(-lengths)
    state = lstm.start(len(starts))
    for step in range(lengths.max()):
        rows = np.arange(np.count_nonzero(lengths > step))
        tokens = starts[longest_first[rows]] + direction * step
        state = lstm.step(state, rows, gates, tokens)
        outputs[tokens] = state.output
    return outputs


@inner_kernel
def dot(left: Array, right: Array) -> np.float32:
    """The sum of the products of `left`'s values with as many of `right`'s."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@inner_kernel
def log_sum_exp(scores: Array) -> np.float32:
    """The logarithm of the denominator of the scores' softmax."""
    highest = scores[0]
    for index in range(len(scores)):
        highest = max(highest, scores[index])
    total = np.float32(0)
    for index in range(len(scores)):
        total += np.exp(scores[index] - highest)
    return highest + np.log(total)


@vector_kernel
def _attend(parts: Array, offsets: Array, kinship: Array, scores: Array, attended: Array) -> None:
    """Add to `attended` [tokens, heads, head width] what each token gathers from its sentence.

    `parts` [tokens, heads, parts] has a query, a key, a value, and a bias for each kinship.
    `scores` is room for one token's.
    """
    width = attended.shape[2]
    scale = np.float32(width**-0.5)
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        length = offsets[sentence + 1] - start
        for word in range(length):
            for head in range(ATTENTION_HEADS):
                query = parts[start + word, head, :width]
                relation_bias = parts[start + word, head, 3 * width :]
                for other in range(length):
                    key = parts[start + other, head, width:]
                    bias = relation_bias[kinship[sentence, word, other]]
                    scores[other] = scale * dot(query, key) + bias
                log_z = log_sum_exp(scores[:length])
                for other in range(length):
                    value = parts[start + other, head, 2 * width :]
                    weight = np.exp(scores[other] - log_z)
                    for unit in range(width):
                        attended[start + word, head, unit] += weight * value[unit]


@vector_kernel
def cast_votes(parts: Array, offsets: Array, kinship: Array, votes: Array) -> None:
    """Fill `votes` [tokens, longest] with each token's vote on each position of its sentence.

    `parts` [tokens, parts] is the projection of `CoverageVotes`: a query and a key for voters on
    the left, the same for those on the right, and the candidate's and the voter's kinship biases.
    """
    candidate_biases = 4 * VOTE_KEY_WIDTH
    voter_biases = (candidate_biases + parts.shape[1]) // 2
    for sentence in range(len(offsets) - 1):
        start = offsets[sentence]
        length = offsets[sentence + 1] - start
        for voter in range(length):
            for candidate in range(length):
                side = 0 if voter < candidate else 2 * VOTE_KEY_WIDTH
                query = parts[start + candidate, side : side + VOTE_KEY_WIDTH]
                key = parts[start + voter, side + VOTE_KEY_WIDTH :]
                relation = kinship[sentence, candidate, voter]
                vote = dot(query, key) / VOTE_KEY_WIDTH**0.5
                vote += parts[start + candidate, candidate_biases + relation]
                vote += parts[start + voter, voter_biases + relation]
                votes[start + voter, candidate] = VOTE_SCALE * vote
