"""DBiCSNNLM (Chen et al. 2017, section 4): a unit's score after the three before it."""

import logging
import math

import numpy as np
import torch
from torch import nn

from ....etl.extraction.data_folder import DataFolder
from ....etl.runtime.distinct import distinct_rows
from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.symbols import HISTORY, SLOTS
from ...data.shuffle_buffer import ShuffleBuffer
from ..indexing import select_rows
from ..network import Losses, Network
from ..output_layers import contrast_losses
from ..precision import Linear
from ..word2vec import word_vectors
from .bicnn import BiCNN
from .examples import UnitExamples, UnitTable
from .plan import plan_encoder

log = logging.getLogger(__name__)


class DBiCSNNLM(Network):
    """The network as it is trained: two BiCNN encoders under one hidden layer.

    `scoring.features.dbicsnnlm` scores with its stored weights, without torch.
    """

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

    @torch.no_grad()
    def prepare(self, dataset: DataFolder) -> None:
        """Start both encoders' embeddings from word2vec, if the settings ask for that."""
        if not self.settings.word2vec:
            return
        for encoder in (self.history, self.predicted):
            table = encoder.embedding.weight
            self._fill_from_word2vec(table[: self.source_ids], dataset, "source")
            self._fill_from_word2vec(table[self.source_ids :], dataset, "target")

    def _fill_from_word2vec(self, rows: torch.Tensor, dataset: DataFolder, side: str) -> None:
        """Train word2vec on one side of the data, and write its vectors into that side's rows."""
        id_count, width = rows.shape
        log.info("word2vec: %s words, %d wide", side, width)
        ids, vectors = word_vectors(dataset, side, id_count, width, self.settings.seed)
        rows[ids] = torch.from_numpy(vectors)

    def example_table(self, buffer: ShuffleBuffer) -> UnitTable:
        """The buffer's units, each with its history and its noise."""
        return UnitTable(buffer, self.vocabularies, self.settings.context)

    def losses(self, batch: UnitExamples) -> Losses:
        """The losses of each example's gold unit against its noise.

        The score φ (Eq. 8) is computed once for each distinct candidate of an example.
        """
        example_count, candidate_count, _ = batch.candidates.shape
        example_ids = np.repeat(np.arange(example_count, dtype=np.int32), candidate_count)
        candidates = batch.candidates.reshape(-1, SLOTS)
        codes, first = distinct_rows(np.column_stack([example_ids, candidates]))
        codes = codes.reshape(example_count, candidate_count)
        example_ids = example_ids[first]  # [distinct candidates]

        unit_vectors = self.history(plan_encoder(batch.source, batch.target, self.source_ids))
        history_vectors = select_rows(unit_vectors, batch.history)  # [examples, HISTORY, width]
        from_history = self.from_history(history_vectors.flatten(1))

        source_sides = batch.source[batch.gold[example_ids]]  # noise keeps its gold's
        plan = plan_encoder(source_sides, candidates[first], self.source_ids)
        hidden = self.from_predicted(self.predicted(plan))  # [distinct candidates, hidden width]
        hidden = hidden.add_(select_rows(from_history, example_ids)).relu_()
        scores = select_rows(self.output(hidden)[:, 0], codes)  # [examples, candidates]
        return contrast_losses(scores, codes, self.settings.alpha)
