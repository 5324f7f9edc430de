"""A vector for each source word: an LSTM each way, and then any attention over the tree."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array
from ..indexing import index_tensor, look_up, select_rows, sparse_embedding
from ..padding import Padding, padded, unpadded
from ..precision import Linear
from ..recurrent import RaggedLSTM
from .constants import ATTENTION_HEADS
from .kinship import SELF, kinship_classes
from .plans import SourcePlan
from .sources import LSTM_SCALE

_FEED_FORWARD_EXPANSION = 2  # its inner width, as a multiple of the layer's
_INITIAL_RELATIVE_BIAS = 3  # so that an untrained head attends to a word's relatives


class EncodedSource(NamedTuple):
    """The encoder's view of a batch of source sentences, with their end tokens."""

    states: Tensor  # [tokens, width]
    padding: Padding  # of the tokens, with a row for each sentence
    kinship: Array  # [sentences, longest, longest]: as `kinships` gives it
    padding_mask: Tensor  # [sentences, longest]: 0 for a token, and minus infinity for padding


class TreeAttention(nn.Module):
    """A pre-norm transformer layer in which attention also depends on two words' kinship.

    Beside its query, key and value, each word gives each head a bias for each class of kinship.
    """

    def __init__(self, width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.head_width = math.ceil(width / ATTENTION_HEADS)
        self.head_parts = [self.head_width, self.head_width, self.head_width, classes]
        projection = Linear(width, ATTENTION_HEADS * sum(self.head_parts))
        self.attention_input = nn.Sequential(nn.LayerNorm(width), projection)
        self.attention_output = nn.Sequential(
            Linear(ATTENTION_HEADS * self.head_width, width), nn.Dropout(dropout)
        )
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            Linear(width, _FEED_FORWARD_EXPANSION * width),
            nn.ReLU(),
            Linear(_FEED_FORWARD_EXPANSION * width, width),
            nn.Dropout(dropout),
        )
        with torch.no_grad():
            relation_bias = projection.bias.view(ATTENTION_HEADS, -1)[:, -classes:]
            relation_bias[:, 2 * SELF :] += _INITIAL_RELATIVE_BIAS  # all but the unrelated

    def forward(self, source: EncodedSource) -> Tensor:
        """The source's states [tokens, width] after this layer."""
        attended = self._attend(source)
        states = source.states + self.attention_output(attended)
        return states + self.feed_forward(states)

    def _attend(self, source: EncodedSource) -> Tensor:
        """What each token gathers from its sentence: [tokens, heads * head width]."""
        projected = padded(self.attention_input(source.states), source.padding)
        # [sentences, heads, longest, the parts of a head]
        by_head = projected.unflatten(2, (ATTENTION_HEADS, -1)).transpose(1, 2)
        query, key, value, relation_bias = by_head.split(self.head_parts, 3)

        # [sentences, heads, longest, longest]
        kinship = index_tensor(query, source.kinship)[:, None].expand(-1, ATTENTION_HEADS, -1, -1)
        scores = query @ key.mT / self.head_width**0.5 + relation_bias.gather(3, kinship)
        weights = (scores + source.padding_mask[:, None, None]).softmax(3)

        attended = (weights @ value).transpose(1, 2)  # [sentences, longest, heads, head width]
        return unpadded(attended, source.padding).flatten(1)


class SourceEncoder(nn.Module):
    """The encoder of `best`: summed embeddings, a bidirectional LSTM, and any tree attention."""

    def __init__(self, id_count: int, settings: BestSettings) -> None:
        super().__init__()
        width = settings.embedding_width
        self.embedding = sparse_embedding(id_count, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.forward_lstm = RaggedLSTM(width, width // 2)
        self.backward_lstm = RaggedLSTM(width, width - width // 2)
        classes = kinship_classes(settings.near_words)
        self.layers = nn.ModuleList(
            TreeAttention(width, classes, settings.dropout) for _ in range(settings.tree_layers)
        )
        self.input_norm = nn.LayerNorm(width)
        self.output_norm = nn.LayerNorm(width)

    def forward(self, plan: SourcePlan) -> EncodedSource:
        """A state for each token of the sentences."""
        embeddings = look_up(self.embedding, plan.features.values).sum(1)  # [tokens, width]
        inputs = self.dropout(self.input_norm(embeddings))
        is_token = padded(torch.ones_like(inputs[:, :1]), plan.padding)[..., 0]
        source = EncodedSource(
            states=inputs + LSTM_SCALE * self._read_both_ways(inputs, plan),
            padding=plan.padding,
            kinship=plan.kinship,
            padding_mask=is_token.log(),
        )
        for layer in self.layers:
            source = source._replace(states=layer(source))
        return source._replace(states=self.output_norm(source.states))

    def _read_both_ways(self, inputs: Tensor, plan: SourcePlan) -> Tensor:
        """The two LSTMs' outputs for each token, side by side: [tokens, width]."""
        backward = self.backward_lstm.over_rows(select_rows(inputs, plan.reversal), plan.padding)
        backward = select_rows(backward, plan.reversal)
        forward = self.forward_lstm.over_rows(inputs, plan.padding)
        return torch.cat([forward, backward], 1)
