"""A feed-forward network over a window of tokens."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...etl.runtime.distinct import distinct_rows
from ...schemas import search
from ...schemas.network_settings import EmbeddingSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import START
from .indexing import embedded, embedding
from .network import Losses
from .outputs import Output, Sampled
from .precision import Linear
from .windows import before

_SCORED_AT_ONCE = 2048


class Tokens(NamedTuple):
    ids: Ragged  # for each hypothesis, what is predicted; the ones before each are its history
    context: Array  # [tokens, size]: ids of another vocabulary

    @classmethod
    def alone(cls, ids: Ragged) -> "Tokens":
        return cls(ids, np.empty((len(ids.values), 0), np.int32))


class Shape(NamedTuple):
    ids: int
    history: int
    context_ids: int = 0
    context: int = 0


class Predictor(nn.Module):
    """Embeddings, one hidden layer with ReLU, and an output layer.

    An event is a row of ids: the history, the context, and the token.
    """

    def __init__(self, shape: Shape, output: type[Output], settings: EmbeddingSettings) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = embedding(shape.ids + shape.context_ids, settings.embedding_width)
        inputs = (shape.history + shape.context) * settings.embedding_width
        self.hidden = Linear(inputs, settings.hidden_width)
        self.output = output(shape.ids, settings.hidden_width, settings)

    def start_from(self, sample: Tokens) -> None:
        self.output.start_from(np.bincount(sample.ids.values, minlength=self.shape.ids))

    def events(self, tokens: Tokens) -> Array:
        history = before(tokens.ids, self.shape.history)
        return np.column_stack([history, tokens.context + self.shape.ids, tokens.ids.values])

    def losses(self, events: Array) -> Losses:
        return self.output.losses(self._hidden(events), events[:, -1])

    def scores(self, tokens: Tokens) -> Ragged:
        """Each token's log probability. A list repeats most events, which are scored once."""
        events = self.events(tokens)
        codes, first = distinct_rows(events)
        parts = np.array_split(events[first], len(first) // _SCORED_AT_ONCE + 1)
        scores = torch.cat([self.output.score(self._hidden(x), x[:, -1]) for x in parts])
        return tokens.ids.with_values(scores.numpy()[codes])

    def split_by_position(self, tokens: Tokens) -> search.SearchNetwork:
        """The hidden layer, computed beforehand for each token and context (Devlin et al. 2014)."""
        assert isinstance(self.output, Sampled)
        ids = np.append(START, tokens.ids.values)
        words, contexts = distinct_rows(ids), distinct_rows(tokens.context)
        ids, history = ids[words.first], self.shape.history
        weight = self.hidden.weight.unflatten(1, (-1, self.embedding.embedding_dim))
        rows = torch.zeros(history + 1, max(len(ids), len(contexts.first)), len(weight))
        vectors = embedded(self.embedding, ids)
        rows[:history, : len(ids)] = vectors @ weight[:, :history].permute(1, 2, 0)
        inputs = embedded(self.embedding, tokens.context[contexts.first] + self.shape.ids)
        products = inputs.flatten(1) @ weight[:, history:].flatten(1).T
        rows[history, : len(inputs)] = products + self.hidden.bias
        output, bias = (embedded(t, ids).numpy() for t in (self.output.vectors, self.output.biases))
        triples = np.column_stack([words.codes[1:], contexts.codes, words.codes[1:]])
        return search.SearchNetwork(
            0, rows.numpy(), output, bias.ravel(), tokens.ids.with_values(triples)
        )

    def _hidden(self, events: Array) -> Tensor:
        return self.hidden(embedded(self.embedding, events[:, :-1]).flatten(1)).relu()
