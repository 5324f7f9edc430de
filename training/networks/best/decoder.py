"""Reads a translation from the left. Each step picks a source word, and then its target word."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.symbols import START
from ..indexing import embedded, embedding, indices_for, rows_of
from ..precision import Linear
from ..recurrent import Prefixes, Recurrent
from ..sentences import padded, unpadded
from .encoder import KINSHIPS, Source
from .pairs import POSITION, WORD, Pairs

_FARTHEST = 8  # longer jumps count alike
_JUMPS = 2 * (2 * _FARTHEST + 1)  # by distance, and by whether the word was visited


class Steps(NamedTuple):
    """In the order of their sentences."""

    read: Array  # the previous target word
    origin: Array  # its source position; before the first word -1, the end token's
    position: Array
    visited: Array  # bool [steps, longest source]: whether an earlier step took the word
    sentence: Array

    @classmethod
    def of(cls, pairs: Pairs, items: Array) -> Steps:
        """Those that predict these of the target's tokens."""
        target = pairs.target
        owners, depths, tokens = target.row_ids(), target.positions(), target.values
        first_use = np.full((target.row_count, pairs.source.lengths.max()), len(tokens), np.int32)
        np.minimum.at(first_use, (owners, tokens[:, POSITION]), depths.astype(np.int32))
        sentence, opens = pairs.sentence[owners[items]], depths[items] == 0
        return cls(
            np.where(opens, START, tokens[items - 1, WORD]),
            np.where(opens, -1, tokens[items - 1, POSITION]),
            tokens[items, POSITION],
            first_use[owners[items]] < depths[items, None],
            sentence,
        )


class Reader(nn.Module):
    def __init__(self, settings: BestSettings) -> None:
        super().__init__()
        width, hidden = settings.embedding_width, settings.hidden_width
        self.sizes = [width, _JUMPS, KINSHIPS]
        self.recurrent, self.dropout = Recurrent(width, hidden), nn.Dropout(settings.dropout)
        self.remember = Linear(width, width)
        self.point = Linear(hidden, sum(self.sizes))
        self.jumps = embedding(_JUMPS, hidden)
        self.hidden = Linear(hidden + width, hidden)
        self.word = Linear(hidden, width)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, source: Source, steps: Steps, order: Ragged | Prefixes, vectors: nn.Embedding
    ) -> tuple[Tensor, Tensor]:
        """The log probability of each step's source position, and the vector that picks its word.

        The steps are the items of some rows, or end the prefixes of one sentence's.
        """
        starts, lengths = source.rows.offsets[steps.sentence], source.rows.lengths[steps.sentence]
        origins = rows_of(self.remember(source.states), starts + steps.origin % lengths)
        inputs = self.dropout(self.norm(4 * embedded(vectors, steps.read) + origins))
        if isinstance(order, Prefixes):
            states = self.recurrent.along_prefixes(inputs, order)
        else:
            states = self.recurrent.along(inputs, order)

        distances = np.arange(steps.visited.shape[1]) - steps.origin[:, None]
        jumps = 2 * (distances.clip(-_FARTHEST, _FARTHEST) + _FARTHEST) + steps.visited
        kinship = source.kinship[steps.sentence, steps.origin % lengths]
        query, by_jump, by_kinship = self.point(2 * states).float().split(self.sizes, 1)
        asking = Ragged.from_row_ids(steps.sentence, steps.sentence, source.rows.row_count)
        scores = padded(query, asking) @ padded(source.states, source.rows).mT
        scores = unpadded(scores / query.shape[1] ** 0.5 + source.padding[:, None], asking)
        scores = scores + by_jump.gather(1, indices_for(query, jumps))
        scores = scores + by_kinship.gather(1, indices_for(query, kinship))
        positions = scores.log_softmax(1).gather(1, indices_for(query, steps.position[:, None]))

        linked = rows_of(source.states, starts + steps.position)
        jump = embedded(self.jumps, jumps[np.arange(len(jumps)), steps.position])
        hidden = (self.hidden(torch.cat([2 * states, linked], 1)) + jump).relu()
        return positions[:, 0], self.word(self.dropout(hidden))
