"""The feed-forward models. They differ in their tokens, and in their output layer."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from torch import nn

from ...etl.extraction.data_folder import DataFolder
from ...schemas import search
from ...schemas.network_settings import EmbeddingSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from ..buffer import ShuffleBuffer
from ..stream import sample_pairs
from ..vocabularies import Vocabularies
from .network import Losses, ScoringNetwork
from .outputs import Output
from .predictor import Predictor, Shape, Tokens


class FeedForward(ScoringNetwork):
    """It has a predictor for each of its features."""

    output: ClassVar[type[Output]]

    def __init__(self, words: Vocabularies, settings: EmbeddingSettings) -> None:
        super().__init__(words, settings)
        self.predictors = [Predictor(shape, self.output, settings) for shape in self.shapes()]
        self.parts = nn.ModuleList(self.predictors)

    @abstractmethod
    def shapes(self) -> list[Shape]:
        """For each predictor."""

    @abstractmethod
    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        """For each predictor."""

    def prepare(self, dataset: DataFolder) -> None:
        for predictor, tokens in zip(
            self.predictors, self.tokens(sample_pairs(dataset)), strict=True
        ):
            predictor.start_from(tokens)

    def table(self, buffer: ShuffleBuffer) -> "_Events":
        found = zip(self.predictors, self.tokens(buffer.hypotheses), strict=True)
        events = [predictor.events(tokens) for predictor, tokens in found]
        return _Events([x[buffer.rng.permutation(len(x))] for x in events], buffer.units.sum())

    def losses(self, examples: list[Array]) -> Losses:
        return Losses.total([p.losses(x) for p, x in zip(self.predictors, examples, strict=True)])

    def score(self, hypotheses: Hypotheses) -> Array:
        scores = map(Predictor.scores, self.predictors, self.tokens(hypotheses))
        return np.column_stack([each.sums() for each in scores])


class PhraseLocal(FeedForward):
    """Its tokens depend on their own phrase alone, so it can score inside the search."""

    def measures(self, ids: Ragged) -> list[Array]:
        """The features that follow its score."""
        return []

    def score(self, hypotheses: Hypotheses) -> Array:
        (tokens,) = self.tokens(hypotheses)
        return np.column_stack(
            [self.predictors[0].scores(tokens).sums(), *self.measures(tokens.ids)]
        )

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        return self.predictors[0].scores(*self.tokens(hypotheses))

    def for_search(self, options: Hypotheses) -> search.SearchArrays:
        (predictor,), (tokens,) = self.predictors, self.tokens(options)
        values = np.column_stack([np.zeros(tokens.ids.row_count), *self.measures(tokens.ids)])
        network = predictor.split_by_position(tokens)
        return search.SearchArrays(values, np.zeros_like(values), [network])


class _Events(NamedTuple):
    """Shuffled events for each predictor. A share of the units stands for that share of them."""

    events: list[Array]
    units: int

    def examples(self, start: int, end: int) -> list[Array]:
        return [x[len(x) * start // self.units : len(x) * end // self.units] for x in self.events]
