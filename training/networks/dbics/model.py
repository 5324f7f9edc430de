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
from ...buffer import ShuffleBuffer
from ...vocabularies import Vocabularies
from ...word2vec import word_vectors
from ..indexing import rows_of
from ..network import Losses, Network
from ..outputs import contrast_losses
from ..precision import Linear
from .bicnn import BiCNN
from .examples import Examples, UnitTable
from .plan import plan_encoder

log = logging.getLogger(__name__)


class DBiCSNNLM(Network):
    settings: DBiCSNNLMSettings

    def __init__(self, words: Vocabularies, settings: DBiCSNNLMSettings) -> None:
        super().__init__(words, settings)
        self.source_ids, ids = words.source.size, words.source.size + words.target.size
        self.history = BiCNN(ids, settings.history_width)
        self.predicted = BiCNN(ids, settings.predicted_width)
        # The feed-forward network's hidden layer, split by which vectors it reads.
        self.from_history = Linear(HISTORY * settings.history_width, settings.hidden_width)
        self.from_predicted = Linear(settings.predicted_width, settings.hidden_width, bias=False)
        self.output = nn.Linear(settings.hidden_width, 1)
        nn.init.constant_(self.output.bias, -math.log(1 + settings.noise))  # so Z starts near 1

    @torch.no_grad()
    def prepare(self, dataset: DataFolder) -> None:
        sides = ("source", self.source_ids, 0), ("target", self.words.target.size, self.source_ids)
        for encoder in (self.history, self.predicted) if self.settings.word2vec else ():
            table = encoder.embedding.weight
            for side, size, first_row in sides:
                log.info("word2vec: %s words, %d wide", side, table.shape[1])
                ids, vectors = word_vectors(dataset, side, size, table.shape[1], self.settings.seed)
                table[first_row + ids] = torch.from_numpy(vectors)

    def table(self, buffer: ShuffleBuffer) -> UnitTable:
        return UnitTable(buffer, self.words, self.settings.context)

    def losses(self, batch: Examples) -> Losses:
        """φ of Eq. 8 is computed once for each distinct candidate of an example."""
        examples, choices, _ = batch.candidates.shape
        owners = np.repeat(np.arange(examples, dtype=np.int32), choices)
        candidates = batch.candidates.reshape(-1, SLOTS)
        codes, first = distinct_rows(np.column_stack([owners, candidates]))
        codes, owners = codes.reshape(examples, choices), owners[first]

        earlier = self.history(plan_encoder(batch.source, batch.target, self.source_ids))
        history = self.from_history(rows_of(earlier, batch.history).flatten(1))
        plan = plan_encoder(batch.source[batch.gold[owners]], candidates[first], self.source_ids)
        hidden = self.from_predicted(self.predicted(plan)).add_(rows_of(history, owners)).relu_()
        scores = rows_of(self.output(hidden)[:, 0], codes)
        return contrast_losses(scores, codes, self.settings.alpha)
