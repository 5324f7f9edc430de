"""DBiCSNNLM (Chen et al. 2017, section 4): a unit's score after the three before it."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...etl.distinct import distinct_rows
from ...schemas.ragged import Array
from ...schemas.settings import TrainSettings
from ...schemas.symbols import HISTORY, SLOTS
from ..examples import Examples
from .bicnn import BiCNN
from .plan import plan_encoder


class Losses(NamedTuple):
    """Sums over a batch."""

    loss: Tensor
    abs_log_z: Tensor


class DBiCSNNLM(nn.Module):
    def __init__(self, ids: tuple[int, int], settings: TrainSettings) -> None:
        super().__init__()
        self.source_ids, self.alpha = ids[0], settings.alpha
        self.history = BiCNN(sum(ids), settings.history_width)
        self.predicted = BiCNN(sum(ids), settings.predicted_width)
        # The feed-forward network's hidden layer, split by which vectors it reads.
        self.from_history = nn.Linear(HISTORY * settings.history_width, settings.hidden_width)
        self.from_predicted = nn.Linear(settings.predicted_width, settings.hidden_width, bias=False)
        self.output = nn.Linear(settings.hidden_width, 1)
        nn.init.constant_(self.output.bias, -math.log(1 + settings.noise))  # so Z starts near 1

    def forward(self, batch: Examples, mixed_precision: bool = False) -> Losses:
        device = self.output.weight.device
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed_precision):
            scores, repeats_gold = self._scores(batch)
        log_z = scores.float().masked_fill(repeats_gold, -math.inf).logsumexp(1)  # Eq. 11
        loss = log_z - scores[:, 0] + self.alpha * log_z**2  # Eq. 10
        return Losses(loss.sum(), log_z.detach().abs().sum())

    def _scores(self, batch: Examples) -> tuple[Tensor, Tensor]:
        """φ of Eq. 8 for each candidate [examples, 1 + noise], and which noise equals the gold."""
        examples, choices, _ = batch.candidates.shape
        owners = np.repeat(np.arange(examples, dtype=np.int32), choices)
        candidates = batch.candidates.reshape(-1, SLOTS)
        codes, first = distinct_rows(np.column_stack([owners, candidates]))
        codes, owners = codes.reshape(examples, choices), owners[first]

        earlier = self.history(plan_encoder(batch.source, batch.target, self.source_ids))
        history = earlier.index_select(0, self._tensor(batch.history.reshape(-1)))
        history = self.from_history(history.view(examples, self.from_history.in_features))
        plan = plan_encoder(batch.source[batch.gold[owners]], candidates[first], self.source_ids)
        hidden = self.from_predicted(self.predicted(plan))
        hidden = hidden.add_(history.index_select(0, self._tensor(owners))).relu_()
        scores = self.output(hidden).view(-1).index_select(0, self._tensor(codes.reshape(-1)))

        repeats_gold = (codes == codes[:, :1]) & (np.arange(choices) > 0)
        return scores.view(examples, choices), torch.from_numpy(repeats_gold).to(scores.device)

    def _tensor(self, indices: Array) -> Tensor:
        return torch.from_numpy(indices).to(self.output.weight.device, torch.int64)
