"""A feed-forward network that predicts a token from a fixed window of others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...etl.runtime.distinct import distinct_rows
from ...schemas.network_settings import EmbeddingSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchNetwork
from ...schemas.symbols import START
from .indexing import look_up, sparse_embedding
from .network import Losses
from .output_layers import OutputLayer, SampledOutput
from .precision import Linear
from .windows import preceding_ids

_EVENTS_SCORED_AT_ONCE = 2048  # bounds the memory that their embeddings take
_SCORE_COLUMN = 0  # a predictor's score is the first of its model's features


class TokenSequences(NamedTuple):
    """The tokens that a predictor scores. Those before a token in its row are its history."""

    ids: Ragged  # a row for each hypothesis
    context: Array  # [tokens, context size]: what else each is given, in another vocabulary's ids

    @classmethod
    def without_context(cls, ids: Ragged) -> TokenSequences:
        """Tokens that are predicted from their history alone."""
        return cls(ids, np.empty((len(ids.values), 0), np.int32))


class WindowShape(NamedTuple):
    """The sizes of what a predictor reads."""

    id_count: int  # in the vocabulary of the predicted tokens and their histories
    history_size: int
    context_id_count: int = 0  # in the context's vocabulary
    context_size: int = 0


class EventBatch(NamedTuple):
    """Some events, as a predictor learns from them."""

    windows: Array  # [events, history size + context size]
    targets: Any  # the predicted tokens, as the output layer's `targets` gives them


class Predictor(nn.Module):
    """Embeddings, one hidden layer with ReLU, and an output layer.

    It works on events. An event is a row of the embedding table's ids: the history, the context,
    and last the predicted token. `build_output` makes the output layer for a number of ids.
    """

    def __init__(
        self,
        shape: WindowShape,
        settings: EmbeddingSettings,
        build_output: Callable[[int], OutputLayer],
    ) -> None:
        super().__init__()
        self.shape = shape
        width = settings.embedding_width
        self.embedding = sparse_embedding(shape.id_count + shape.context_id_count, width)
        window_size = shape.history_size + shape.context_size
        self.hidden = Linear(window_size * width, settings.hidden_width)
        self.output = build_output(shape.id_count)

    def start_from(self, sample: TokenSequences) -> None:
        """Initialise the output layer from the tokens' counts in a sample of the data."""
        self.output.start_from(np.bincount(sample.ids.values, minlength=self.shape.id_count))

    def events(self, tokens: TokenSequences) -> Array:
        """An event for each token: [tokens, history size + context size + 1]."""
        history = preceding_ids(tokens.ids, self.shape.history_size)
        return np.column_stack([history, tokens.context + self.shape.id_count, tokens.ids.values])

    def batch(self, events: Array, seed: int) -> EventBatch:
        """The events as `losses` takes them, with any sample of tokens that the seed draws."""
        return EventBatch(events[:, :-1], self.output.targets(events[:, -1], seed))

    def losses(self, batch: EventBatch) -> Losses:
        """The training losses of a batch of events."""
        return self.output.losses(self._hidden_vectors(batch.windows), batch.targets)

    def scores(self, tokens: TokenSequences) -> Ragged:
        """Each token's log probability. An n-best list repeats most events: each is scored once."""
        events = self.events(tokens)
        codes, first = distinct_rows(events)
        batches = np.array_split(events[first], len(first) // _EVENTS_SCORED_AT_ONCE + 1)
        scores = [
            self.output.score(self._hidden_vectors(batch[:, :-1]), batch[:, -1])
            for batch in batches
        ]
        return tokens.ids.with_values(torch.cat(scores).numpy()[codes])

    def split_by_position(self, tokens: TokenSequences) -> SearchNetwork:
        """The network as arrays for the search, given the tokens of its translation options.

        What each token and each context adds to the hidden layer is computed beforehand, so that
        the search only sums rows (Devlin et al. 2014).
        """
        assert isinstance(self.output, SampledOutput)
        ids = np.append(START, tokens.ids.values)  # the search expects START in row 0
        id_rows, first_ids = distinct_rows(ids)
        context_rows, first_contexts = distinct_rows(tokens.context)
        distinct_ids = ids[first_ids]

        hidden_rows = self._hidden_rows(distinct_ids, tokens.context[first_contexts])
        vectors = look_up(self.output.vectors, distinct_ids).numpy()
        biases = look_up(self.output.biases, distinct_ids).numpy().ravel()
        # Each token's row in a history, its context's row, and its row of the output layer.
        token_rows = np.column_stack([id_rows[1:], context_rows, id_rows[1:]])
        return SearchNetwork(
            _SCORE_COLUMN, hidden_rows, vectors, biases, tokens.ids.with_values(token_rows)
        )

    def _hidden_rows(self, ids: Array, contexts: Array) -> Array:
        """What tokens and contexts add to the hidden layer: [history size + 1, rows, width].

        There is a block for the ids at each position of a history. The last block is the contexts',
        and includes the bias.
        """
        history_size = self.shape.history_size
        # [hidden width, window positions, embedding width]
        weight = self.hidden.weight.unflatten(1, (-1, self.embedding.embedding_dim))
        rows = torch.zeros(history_size + 1, max(len(ids), len(contexts)), len(weight))

        history_weight = weight[:, :history_size].permute(1, 2, 0)
        rows[:history_size, : len(ids)] = look_up(self.embedding, ids) @ history_weight

        context_weight = weight[:, history_size:].flatten(1).T
        context_inputs = look_up(self.embedding, contexts + self.shape.id_count).flatten(1)
        rows[history_size, : len(contexts)] = context_inputs @ context_weight + self.hidden.bias
        return rows.numpy()

    def _hidden_vectors(self, windows: Array) -> Tensor:
        """The hidden layer's output [events, hidden width] for the events' windows."""
        return self.hidden(look_up(self.embedding, windows).flatten(1)).relu()
