"""The network `swaps`, as it trains. `scoring/features/swaps.py` scores with it, without torch."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....schemas.network_settings import BestSettings, EmbeddingSettings
from ....schemas.ragged import Array, Ragged
from ...data.shuffle_buffer import ShuffleBuffer
from ..best.encoder import SourceEncoder
from ..best.new_words import EncoderNetwork
from ..best.plans import SourcePlan
from ..best.sources import SourceBatch, feature_offsets, source_sentences
from ..indexing import EMBEDDING_STD, index_tensor
from ..network import Losses
from ..precision import Linear
from ..sentence_batches import SentenceTable
from .word_pairs import SHAPE_IDS, TREE_ROLES, WORD_ROLES, hidden_rows, nearby_pairs

_PAIR_STRIDE = 2  # neighbouring pairs are much alike, so training takes only one in so many


class OrderedPairs(NamedTuple):
    """A batch of source sentences, with some of their word pairs and whether each is swapped."""

    source: SourcePlan
    hidden_rows: Array  # [pairs, terms]: as `hidden_rows` gives them
    is_swapped: Array  # [pairs]


class Swaps(EncoderNetwork):
    """A classifier that gives the log odds that a translation swaps a pair of source words."""

    settings: EmbeddingSettings

    def build_layers(self) -> None:
        """Create `best`'s encoder without its attention, and one hidden layer for a pair."""
        width = self.settings.embedding_width
        hidden_width = self.settings.hidden_width
        encoder_settings = BestSettings(embedding_width=width, tree_layers=0)
        self.encoder = SourceEncoder(feature_offsets(self.vocabularies)[-1], encoder_settings)
        role_count = TREE_ROLES if self.has_trees else WORD_ROLES
        self.roles = Linear(width, role_count * hidden_width)
        self.shapes = nn.Parameter(EMBEDDING_STD * torch.randn(SHAPE_IDS, hidden_width))
        self.output = nn.Linear(hidden_width, 1)

    def example_table(self, buffer: ShuffleBuffer) -> SentenceTable:
        """The buffer's source sentences with their links, to be cut into batches."""
        source = source_sentences(buffer.hypotheses.trees, self.vocabularies, self.has_trees)
        places = _target_places(buffer.hypotheses.links, source.heads)
        return SentenceTable(
            buffer, lambda rows, seed: self._ordered_pairs(source.take(rows), places.take(rows))
        )

    def losses(self, batch: OrderedPairs) -> Losses:
        """The cross-entropy of the pairs' orders."""
        log_odds = self._log_odds(batch)
        labels = torch.as_tensor(batch.is_swapped).to(log_odds)
        loss = functional.binary_cross_entropy_with_logits(log_odds, labels, reduction="sum")
        return Losses(loss, torch.zeros_like(loss))

    def _log_odds(self, batch: OrderedPairs) -> Tensor:
        """The log odds [pairs] that each pair is swapped."""
        states = self.encoder(batch.source).states  # [tokens, width]
        token_rows = self.roles(states).float().view(-1, self.settings.hidden_width)
        table = torch.cat([self.shapes, token_rows])
        rows = index_tensor(table, batch.hidden_rows)
        hidden = functional.embedding_bag(rows, table, mode="sum").relu()
        return self.output(hidden)[:, 0].float()

    def _ordered_pairs(self, source: SourceBatch, places: Ragged) -> OrderedPairs:
        """Some sentences, with a share of the pairs whose order their target `places` show."""
        pairs = nearby_pairs(source.heads)
        leads = places.values[pairs.left + pairs.distance] - places.values[pairs.left]
        shown = np.flatnonzero(np.abs(leads) > 0)[::_PAIR_STRIDE]
        return OrderedPairs(
            source=SourcePlan.of(source, near_words=0),
            hidden_rows=hidden_rows(pairs.take(shown), source.heads, self.has_trees),
            is_swapped=leads[shown] < 0,
        )


def _target_places(links: Ragged, source: Ragged) -> Ragged:
    """The mean target position of each source token's links, or NaN if it has none."""
    tokens = source.offsets[links.row_ids()] + links.values[:, 0]
    link_counts = np.bincount(tokens, minlength=len(source.values))
    position_sums = np.bincount(tokens, links.values[:, 1], minlength=len(source.values))
    return source.with_values(position_sums / np.where(link_counts > 0, link_counts, np.nan))
