"""A vector for each source word: an LSTM each way, and then attention that knows the tree."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array, Ragged
from ..indexing import embedded, embedding, indices_for, rows_of
from ..precision import Linear
from ..recurrent import Recurrent
from ..sentences import padded, reversal, unpadded
from .pairs import Pairs

KINSHIPS = 14  # what one word is to another: seven kinds, on its left or not
_HEADS = 4


class Source(NamedTuple):
    states: Tensor  # [tokens, width]
    rows: Ragged
    kinship: Array  # [sentences, longest, longest]
    padding: Tensor  # [sentences, longest]: 0 for a token, and else minus infinity


def kinships(heads: Ragged) -> Array:
    """For words i and j, whether j is i, its parent, child, sibling, grandparent or grandchild."""
    size = heads.lengths.max()
    parents = np.full((heads.row_count, size + 1), -1, np.int16)
    parents[heads.row_ids(), heads.positions()] = heads.values - 1
    grand = np.take_along_axis(parents, parents, 1)[:, :-1, None]
    parent, word = parents[:, :-1, None], np.arange(size, dtype=np.int16)[None, :, None]
    others, their_parent, their_grand = (each.swapaxes(1, 2) for each in (word, parent, grand))
    kinds = [word == others, parent == others, word == their_parent, parent == their_parent]
    kinds += [grand == others, word == their_grand]
    return 2 * np.select(kinds, np.arange(1, 7, dtype=np.int8)) + (others < word)


class _TreeAttention(nn.Module):
    """A transformer layer in which each query also weighs each kind of kinship."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.size = -(-width // _HEADS)
        inner = _HEADS * (3 * self.size + KINSHIPS)
        self.project = nn.Sequential(nn.LayerNorm(width), Linear(width, inner))
        self.merge = nn.Sequential(Linear(_HEADS * self.size, width), nn.Dropout(dropout))
        self.mix = nn.Sequential(
            nn.LayerNorm(width),
            Linear(width, 2 * width),
            nn.ReLU(),
            Linear(2 * width, width),
            nn.Dropout(dropout),
        )
        with torch.no_grad():  # it starts by looking at relatives
            self.project.get_parameter("1.bias").view(_HEADS, -1)[:, 2 - KINSHIPS :] += 3

    def forward(self, source: Source) -> Tensor:
        parts = padded(self.project(source.states), source.rows).unflatten(2, (_HEADS, -1))
        query, key, value, likings = parts.transpose(1, 2).split([self.size] * 3 + [KINSHIPS], 3)
        kinship = indices_for(query, source.kinship)[:, None].expand(-1, _HEADS, -1, -1)
        scores = query @ key.mT / self.size**0.5 + likings.gather(3, kinship)
        attended = (scores + source.padding[:, None, None]).softmax(3) @ value
        attended = unpadded(attended.transpose(1, 2), source.rows).flatten(1)
        states = source.states + self.merge(attended)
        return states + self.mix(states)


class Encoder(nn.Module):
    def __init__(self, ids: int, settings: BestSettings) -> None:
        super().__init__()
        width = settings.embedding_width
        self.embedding, self.dropout = embedding(ids, width), nn.Dropout(settings.dropout)
        self.onward, self.back = Recurrent(width, width // 2), Recurrent(width, -(-width // 2))
        self.layers = nn.ModuleList(
            _TreeAttention(width, settings.dropout) for _ in range(settings.tree_layers)
        )
        self.first_norm, self.last_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, pairs: Pairs) -> Source:
        rows, flipped = pairs.source, reversal(pairs.source)
        words = self.dropout(self.first_norm(embedded(self.embedding, rows.values).sum(1)))
        back = rows_of(self.back.along(rows_of(words, flipped), rows), flipped)
        states = words + 2 * torch.cat([self.onward.along(words, rows), back], 1)
        padding = padded(torch.ones_like(words[:, :1]), rows)[..., 0].log()
        source = Source(states, rows, kinships(pairs.heads), padding)
        for layer in self.layers:
            source = source._replace(states=layer(source))
        return source._replace(states=self.last_norm(source.states))
