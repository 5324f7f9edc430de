"""DBiCSNNLM as Chen et al. 2017 have it (section 4): a unit's score after the three before it."""

import math
from typing import NamedTuple

import numpy as np
from torch import nn

from ....etl.extraction.data_folder import DataFolder
from ....etl.runtime.distinct import distinct_rows
from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.ragged import Array
from ....schemas.symbols import HISTORY, SLOTS
from ...data.shuffle_buffer import ShuffleBuffer
from ..indexing import select_rows
from ..network import Losses, Network
from ..output_layers import contrast_losses
from ..precision import Linear
from ..word2vec import start_from_word2vec
from .bicnn import BiCNN
from .examples import UnitTable, repeats_of_gold
from .plan import EncoderPlan, plan_encoder


class LiteralBatch(NamedTuple):
    """A batch of examples, planned so that each distinct candidate of one is scored once."""

    units: EncoderPlan
    history: Array  # [examples, HISTORY]: rows of `units`, oldest first
    predicted: EncoderPlan  # of the distinct candidates
    example_of_predicted: Array  # [distinct candidates]
    candidates: Array  # [examples, 1 + noise]: rows of `predicted`
    is_left_out: Array  # [examples, 1 + noise]: those that do not count towards Z


class LiteralTable(NamedTuple):
    """A shuffle buffer's units, from which the stream cuts batches."""

    units: UnitTable
    source_ids: int

    def examples(self, start: int, end: int, seed: int) -> LiteralBatch:
        """The batch that predicts the units from `start` to `end`."""
        examples = self.units.examples(start, end)
        example_count, candidate_count, _ = examples.candidates.shape
        example_ids = np.repeat(np.arange(example_count), candidate_count)
        candidates = examples.candidates.reshape(-1, SLOTS)
        codes, first = distinct_rows(np.column_stack([example_ids, candidates]))
        codes = codes.reshape(example_count, candidate_count)
        source_sides = examples.source[examples.gold[example_ids[first]]]  # noise keeps its gold's
        return LiteralBatch(
            units=plan_encoder(examples.source, examples.target, self.source_ids),
            history=examples.history,
            predicted=plan_encoder(source_sides, candidates[first], self.source_ids),
            example_of_predicted=example_ids[first],
            candidates=codes,
            is_left_out=repeats_of_gold(codes),
        )


class LiteralDBiCSNNLM(Network):
    """The paper's network as it is trained: two BiCNN encoders under one hidden layer."""

    settings: DBiCSNNLMSettings

    def build_layers(self) -> None:
        """Create an encoder for history units, one for the predicted unit, and the layers above."""
        settings = self.settings
        self.source_ids = self.vocabularies.source.size  # the target's embeddings follow these
        id_count = self.source_ids + self.vocabularies.target.size
        self.history = BiCNN(id_count, settings.history_width)
        self.predicted = BiCNN(id_count, settings.predicted_width)
        # The hidden layer, split by which vectors it reads.
        self.from_history = Linear(HISTORY * settings.history_width, settings.hidden_width)
        self.from_predicted = Linear(settings.predicted_width, settings.hidden_width, bias=False)
        self.output = nn.Linear(settings.hidden_width, 1)
        nn.init.constant_(self.output.bias, -math.log(1 + settings.noise))  # so Z starts near 1

    def prepare(self, dataset: DataFolder) -> None:
        """Start both encoders' embeddings from word2vec, if the settings ask for that."""
        if not self.settings.word2vec:
            return
        for encoder in (self.history, self.predicted):
            table = encoder.embedding.weight
            start_from_word2vec(table[: self.source_ids], dataset, "source", self.settings.seed)
            start_from_word2vec(table[self.source_ids :], dataset, "target", self.settings.seed)

    def row_blocks(self) -> dict[str, list[int]]:
        """Each encoder's embeddings hold the source's words and then the target's."""
        sides = [self.source_ids, self.vocabularies.target.size]
        return {"history.embedding.weight": sides, "predicted.embedding.weight": sides}

    def example_table(self, buffer: ShuffleBuffer) -> LiteralTable:
        """The buffer's units, each with its history and its noise."""
        units = UnitTable(buffer, self.vocabularies, self.settings.context)
        return LiteralTable(units, self.source_ids)

    def losses(self, batch: LiteralBatch) -> Losses:
        """The losses of each example's gold unit against its noise, by their scores φ (Eq. 8)."""
        history_vectors = select_rows(self.history(batch.units), batch.history)
        from_history = self.from_history(history_vectors.flatten(1))  # [examples, hidden width]

        hidden = self.from_predicted(self.predicted(batch.predicted))  # [distinct, hidden width]
        hidden = hidden.add_(select_rows(from_history, batch.example_of_predicted)).relu_()
        scores = select_rows(self.output(hidden)[:, 0], batch.candidates)  # [examples, 1 + noise]
        return contrast_losses(scores, batch.is_left_out, self.settings.alpha)
