"""DBiCSNNLM's two networks, from their stored weights to the rows that a score adds up."""

from typing import NamedTuple

import numpy as np

from ....etl.extraction.units import with_start_unit
from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array, Ragged
from ....schemas.search import SENTENCE_START, SearchJumps, SearchNetwork
from ....schemas.symbols import HISTORY
from ....training.networks.dbics.contexts import context_ids
from ....training.networks.dbics.cues import (
    JUMP_REACH,
    CueLayout,
    EncodedTrees,
    SourceCues,
)
from ....training.networks.dbics.plan import EncoderPlan, plan_encoder, plan_history, plan_outputs
from ....training.networks.dbics.pooling import pool
from ....training.networks.dbics.row_kernels import sum_rows

_SCORE_COLUMN = 0  # among the feature's names


class DistinctUnits(NamedTuple):
    """The units of some hypotheses, each held once."""

    trees: EncodedTrees
    source_tokens: Array  # [units]: the index of each one's word among the trees' tokens
    target_sides: Array  # [units, SLOTS]
    codes: Ragged  # for each hypothesis, which of these its units are


class StoredDBiCSNNLM(NamedTuple):
    """A trained network's weights, with the sizes that it was built for."""

    weights: dict[str, Array]
    layout: CueLayout
    source_ids: int
    target_ids: int

    def network(self, units: DistinctUnits) -> SearchNetwork:
        """The network over these units alone. In a history, each has the row after its code."""
        contexts = context_ids(self.layout.settings.context, units.trees.words, units.trees.heads)
        source_sides = with_start_unit(contexts[units.source_tokens])
        target_sides = with_start_unit(units.target_sides)
        if self.layout.settings.literal:
            return self._literal_network(units, source_sides, target_sides)
        return self._network_with_cues(units, source_sides, target_sides)

    def _literal_network(self, units: DistinctUnits, source: Array, target: Array) -> SearchNetwork:
        """The paper's network: BiCNN encodes the predicted unit too, and there is one output."""
        plan = plan_encoder(source, target, self.source_ids)
        predicted_rows = self._linear("from_predicted", self._bicnn("predicted", plan))
        unit_rows = units.codes.values + 1
        tokens = np.column_stack([unit_rows, unit_rows, np.zeros_like(unit_rows)])
        return SearchNetwork(
            _SCORE_COLUMN,
            self._hidden_rows(self._bicnn("history", plan), predicted_rows),
            self.weights["output.weight"],
            self.weights["output.bias"],
            units.codes.with_values(tokens.astype(np.int32)),
        )

    def _network_with_cues(
        self, units: DistinctUnits, source: Array, target: Array
    ) -> SearchNetwork:
        """The default network: a predicted row for each source token, and an output for a side."""
        cues = SourceCues(units.trees, self.layout)
        labels = cues.labels()
        plan = plan_history(
            source,
            target,
            words=units.trees.words.values[units.source_tokens],
            labels=labels[units.source_tokens],
            source_ids=self.source_ids,
        )
        history_vectors = self._bicnn("history", plan.encoder)
        history_vectors += self._slots("history.embedding", plan.slots, "history_slots")
        history_vectors += sum_rows(self.weights["history_labels"], plan.labels)
        predicted_rows = self._slots("cue_words", cues.words(), "from_cues")
        predicted_rows += sum_rows(self.weights["cue_labels"], labels)

        side_codes, first_sides = distinct_rows(units.target_sides)
        outputs = plan_outputs(units.target_sides[first_sides], self.target_ids)
        output_vectors = sum_rows(self.weights["output_words.weight"][outputs.words], outputs.sides)

        codes = units.codes.values
        tokens = np.column_stack([codes + 1, units.source_tokens[codes], side_codes[codes]])
        return SearchNetwork(
            _SCORE_COLUMN,
            self._hidden_rows(history_vectors, predicted_rows),
            output_vectors,
            np.repeat(self.weights["output_bias"], len(output_vectors)),
            units.codes.with_values(tokens.astype(np.int32)),
            self._jumps(units, cues),
        )

    def _jumps(self, units: DistinctUnits, cues: SourceCues) -> SearchJumps:
        """The rows of every jump to every source token."""
        words = units.trees.words
        tokens = np.arange(len(words.values))[:, None]
        sentences = words.row_ids()[:, None]
        starts = tokens + np.arange(-JUMP_REACH, JUMP_REACH + 1)
        # No jump comes from outside its sentence, so any token of the sentence may stand there.
        starts = starts.clip(words.offsets[sentences], words.offsets[sentences + 1] - 1)
        starts = np.hstack([starts, np.full_like(tokens, SENTENCE_START)])

        labels = cues.jumps(starts.ravel(), np.repeat(tokens, starts.shape[1]))
        kinds, first = distinct_rows(labels)
        return SearchJumps(
            source_words=np.append(SENTENCE_START, units.source_tokens).astype(np.int32),
            kinds=kinds.reshape(starts.shape),
            rows=sum_rows(self.weights["jump_labels"], labels[first]),
        )

    def _hidden_rows(self, history_vectors: Array, predicted_rows: Array) -> Array:
        """What is added to the hidden layer at each position: [HISTORY + 1, rows, width].

        The last position is the predicted unit's, and includes the bias.
        """
        bias = self.weights["from_history.bias"]
        row_count = max(len(history_vectors), len(predicted_rows))
        rows = np.zeros((HISTORY + 1, row_count, len(bias)), np.float32)
        for position, weight in enumerate(np.hsplit(self.weights["from_history.weight"], HISTORY)):
            np.matmul(history_vectors, weight.T, out=rows[position, : len(history_vectors)])
        np.add(predicted_rows, bias, out=rows[HISTORY, : len(predicted_rows)])
        return rows

    def _slots(self, embedding: str, ids: Array, layer: str) -> Array:
        """What a linear layer makes of the embeddings of some slots' words [items, slots]."""
        vectors = self.weights[f"{embedding}.weight"][ids]  # [items, slots, width]
        return self._linear(layer, vectors.reshape(len(ids), ids.shape[1] * vectors.shape[2]))

    def _linear(self, layer: str, rows: Array) -> Array:
        """The product of some rows with the weights of the layer that has this key."""
        return rows @ self.weights[f"{layer}.weight"].T

    def _bicnn(self, encoder: str, plan: EncoderPlan) -> Array:
        """The vectors [units, width] that the BiCNN "history" or "predicted" gives the units."""
        words = self.weights[f"{encoder}.embedding.weight"][plan.words]
        pools = self._convolve_and_pool(f"{encoder}.first", words, plan.pools)
        summed_maps = self._convolve_and_pool(f"{encoder}.second", pools, plan.units)
        return summed_maps / 2  # Eq. 6: the mean of the two feature maps

    def _convolve_and_pool(self, layer: str, rows: Array, inputs: Array) -> Array:
        """The pools of the BiCNN layer with this key. `inputs` names the rows that each reads."""
        pools, _ = pool(self._linear(layer, rows), self.weights[f"{layer}.bias"], inputs)
        return pools
