"""`BestStepper` for a CPU, in kernels and without torch.

A list has hundreds of prefixes for each source word. So each product is moved to the side that has
fewer vectors: a source word's, a target word's, or a step's. Only two are left for a prefix, the
LSTM's recurrence and its `readout`.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ....etl.runtime.aligned_arrays import aligned_empty
from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array
from ....schemas.sentences import Trees
from ....schemas.symbols import START
from ....training.data.vocabularies import Vocabularies
from ....training.networks.best.constants import EMBEDDING_SCALE
from ....training.networks.best.histories import BEFORE_FIRST
from ....training.networks.best.kinship import kinships
from ....training.networks.best.sources import LSTM_SCALE, source_sentences
from ....training.networks.best.step_words import StepWords
from ..layers.linear_layers import linear_layer, stored_linear_layer
from ..layers.lstm_steps import LSTMArrays, SteppedLSTM
from ..layers.source_encoder import layer_norm
from .compiled_encoder import CompiledEncoder, cast_votes
from .row_cache import RowCache
from .step_kernels import (
    Partials,
    SourceTables,
    StepStates,
    WordSteps,
    cover,
    score_positions,
    score_words,
)

_VOTES_LAYER = "decoder.coverage.projection"


class CompiledBest:
    """The layers of a trained `Best`, rearranged for scoring. Threads may share them."""

    def __init__(
        self,
        weights: dict[str, Array],
        vocabularies: Vocabularies,
        settings: BestSettings,
        needs_trees: bool,
    ) -> None:
        self.vocabularies = vocabularies
        self.lstm = SteppedLSTM(weights, "decoder.lstm")
        self.jump_vectors = weights["decoder.jump_embedding.weight"]
        self.output_biases = weights["output.biases.weight"][:, 0]
        self._weights = weights
        self._near_words = settings.near_words
        self._needs_trees = needs_trees
        self._encoder = CompiledEncoder(weights, settings.tree_layers)
        self._source_projection = stored_linear_layer(weights, "decoder.source_projection")
        self._votes = stored_linear_layer(weights, _VOTES_LAYER) if settings.coverage else None

        # The hidden layer reads the LSTM's output and a source state, so it is a sum of two parts.
        hidden_weight = weights["decoder.hidden.weight"]
        from_lstm, from_source = np.hsplit(hidden_weight, [settings.hidden_width])
        self._source_hidden = linear_layer(from_source)

        # The pointer is a query, and then the biases of the jumps and the kinships.
        width = settings.embedding_width
        query_weight, biases_weight = np.split(weights["decoder.pointer_query.weight"], [width])
        query_bias, biases_bias = np.split(weights["decoder.pointer_query.bias"], [width])
        self.readout = linear_layer(
            LSTM_SCALE * np.vstack([from_lstm, biases_weight]),
            np.concatenate([weights["decoder.hidden.bias"], biases_bias]),
        )

        # (W x + b) · y = x · (Wᵀ y) + b · y. These layers give Wᵀ y, and then b · y.
        pointer_weight = np.vstack([LSTM_SCALE * query_weight.T, query_bias])
        self._pointer_keys = linear_layer(pointer_weight / width**0.5)
        word_weight = weights["decoder.word_projection.weight"]
        word_bias = weights["decoder.word_projection.bias"]
        self._word_keys = linear_layer(np.vstack([word_weight.T, word_bias]))

    def encode(self, trees: Trees) -> tuple[SourceTables, Array]:
        """What the steps read of these sentences, and each token's part of the LSTM's input."""
        source = source_sentences(trees, self.vocabularies, self._needs_trees)
        offsets = source.features.offsets
        kinship = kinships(source.heads, self._near_words)
        states = self._encoder(source.features, kinship)  # [tokens, width]

        votes = np.zeros((len(states), kinship.shape[1]), np.float32)
        if self._votes:
            cast_votes(self._votes(states), offsets, kinship, votes)
        keys_and_biases = self._pointer_keys(states)
        pointer_keys = aligned_empty((len(states), self.lstm.width), np.float32)
        pointer_keys[:] = keys_and_biases[:, :-1]
        first_biases = np.add.reduceat(votes, offsets[:-1])
        first_biases[source.heads.row_ids(), source.heads.positions()] += keys_and_biases[:, -1]

        hidden = self._source_hidden(states)
        tables = SourceTables(offsets, kinship, pointer_keys, hidden, votes, first_biases)
        return tables, self._source_projection(states)

    def input_gates(self, projected_states: Array, steps: Array) -> Array:
        """What steps [steps, 2], each a source token and a word, add to the LSTM's gates."""
        tokens, words = steps.T
        target_words = EMBEDDING_SCALE * self._weights["output.vectors.weight"][words]
        inputs = target_words + projected_states[tokens]
        return self.lstm.gates_from_inputs(layer_norm(inputs, self._weights, "decoder.input_norm"))

    def word_keys(self, outputs: Array) -> Array:
        """The vector and the bias that score each output [outputs, 1] from the hidden layer."""
        keys = self._word_keys(self._weights["output.vectors.weight"][outputs[:, 0]])
        keys[:, -1] += self.output_biases[outputs[:, 0]]
        return keys


class CompiledStepper:
    """A `Stepper` for a batch of at least one sentence. It keeps caches, so it is one thread's."""

    def __init__(self, network: CompiledBest, trees: Trees) -> None:
        self.sentence_count = trees.heads.row_count
        self.source_lengths = trees.words.codes.lengths
        self._network = network
        self._words = StepWords(network.vocabularies.target, trees.words)
        self._source, projected_states = network.encode(trees)
        width = network.lstm.width
        self._input_gates = RowCache(partial(network.input_gates, projected_states), 4 * width)
        self._word_keys = RowCache(network.word_keys, width + 1)

    def word_ids(self, words: Sequence[str]) -> Array:
        """The ids by which it takes these target words. They hold for this stepper only."""
        return self._words.ids(words)

    def start(self, sentences: Array) -> StepStates:
        """The state of an empty translation of each of these sentences."""
        position_biases = self._source.first_biases[sentences]
        partials = Partials(
            sentence=sentences.astype(np.int64),
            previous_position=np.full(len(sentences), BEFORE_FIRST),
            coverage=np.zeros(position_biases.shape, bool),
            position_biases=position_biases,
        )
        end_tokens = self._source.offsets[sentences + 1] - 1
        steps = np.column_stack([end_tokens, np.full(len(sentences), START)])
        lstm = self._network.lstm.start(len(sentences))
        return self._read(partials, lstm, np.arange(len(sentences)), steps)

    def scores(self, states: StepStates, positions: Array, words: Array, rows: Array) -> Array:
        """Both scores [steps, 2] of a step from each of these rows of the states."""
        positions = positions.astype(np.int64)
        rows = rows.astype(np.int64)
        tokens = self._source.offsets[states.partials.sentence[rows]] + positions
        key_rows = self._word_keys.rows(self._words.outputs(words, tokens)[:, None])
        word_scores = np.empty(len(rows), np.float32)
        score_words(
            self._source,
            states.partials,
            states.readout,
            self._network.jump_vectors,
            self._word_keys.table,
            WordSteps(rows, positions, key_rows),
            word_scores,
        )
        return np.column_stack([states.position_scores[rows, positions], word_scores])

    def advance(
        self, states: StepStates, positions: Array, words: Array, rows: Array
    ) -> StepStates:
        """The states after those steps."""
        positions = positions.astype(np.int64)
        rows = rows.astype(np.int64)
        partials = Partials._make(column.take(rows, axis=0) for column in states.partials)
        cover(self._source, partials, positions)
        tokens = self._source.offsets[partials.sentence] + positions
        steps = np.column_stack([tokens, self._words.inputs(words)])
        return self._read(partials, states.lstm, rows, steps)

    def _read(
        self, partials: Partials, before: LSTMArrays, rows: Array, steps: Array
    ) -> StepStates:
        """The states after the LSTM reads each partial translation's last step, from its row."""
        gate_rows = self._input_gates.rows(steps)
        lstm = self._network.lstm.step(before, rows, self._input_gates.table, gate_rows)
        readout = self._network.readout.padded_outputs(lstm.output)
        position_scores = np.empty_like(partials.position_biases)
        score_positions(self._source, partials, lstm.output, readout, position_scores)
        return StepStates(partials, lstm, readout, position_scores)
