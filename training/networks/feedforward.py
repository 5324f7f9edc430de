"""What the feed-forward models share. They differ in their tokens and their output layer."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from torch import nn

from ...etl.extraction.data_folder import DataFolder
from ...schemas.network_settings import EmbeddingSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays
from ...schemas.sentences import Hypotheses
from ..data.row_ranges import sample_pairs
from ..data.shuffle_buffer import ShuffleBuffer
from .network import Losses, ScoringNetwork
from .output_layers import OutputLayer
from .predictor import EventBatch, Predictor, TokenSequences, WindowShape


class FeedForward(ScoringNetwork):
    """A model with one feed-forward predictor for each of its features."""

    settings: EmbeddingSettings

    @abstractmethod
    def shapes(self) -> list[WindowShape]:
        """The sizes of what each predictor reads."""

    @abstractmethod
    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The hypotheses as the tokens that each predictor scores."""

    @abstractmethod
    def build_output(self, id_count: int) -> OutputLayer:
        """A new output layer over so many ids, for one of the predictors."""

    def build_layers(self) -> None:
        """Create a predictor for each of the `shapes`."""
        predictors = [Predictor(shape, self.settings, self.build_output) for shape in self.shapes()]
        self.predictors = cast(Sequence[Predictor], nn.ModuleList(predictors))

    def prepare(self, dataset: DataFolder) -> None:
        """Start each output layer from its tokens' counts in a sample of the data."""
        samples = self.tokens(sample_pairs(dataset))
        for predictor, sample in zip(self.predictors, samples, strict=True):
            predictor.start_from(sample)

    def example_table(self, buffer: ShuffleBuffer) -> EventTable:
        """The events of the buffer's pairs, shuffled for each predictor."""
        shuffled = []
        for predictor, tokens in zip(self.predictors, self.tokens(buffer.hypotheses), strict=True):
            events = predictor.events(tokens)
            shuffled.append(events[buffer.rng.permutation(len(events))])
        return EventTable(self.predictors, shuffled, buffer.unit_counts.sum())

    def losses(self, examples: list[EventBatch]) -> Losses:
        """The predictors' total losses, given a batch of events for each."""
        batches = zip(self.predictors, examples, strict=True)
        return Losses.total([predictor.losses(events) for predictor, events in batches])

    def score(self, hypotheses: Hypotheses) -> Array:
        """Each predictor's log probability of each hypothesis: [hypotheses, predictors]."""
        inputs = zip(self.predictors, self.tokens(hypotheses), strict=True)
        return np.column_stack([predictor.scores(tokens).sums() for predictor, tokens in inputs])


class PhraseLocal(FeedForward):
    """A feed-forward model that can score inside the search.

    It has one predictor, and a token and its context depend only on their own phrase pair.
    """

    def row_blocks(self) -> dict[str, list[int]]:
        """The embeddings hold the tokens and then the context. The output layer has the tokens."""
        (shape,) = self.shapes()
        output_names = self.predictors[0].output.state_dict(prefix="predictors.0.output.")
        blocks = {name: [shape.id_count] for name in output_names}
        return blocks | {"predictors.0.embedding.weight": [shape.id_count, shape.context_id_count]}

    def count_features(self, ids: Ragged) -> list[Array]:
        """The features that follow its score, each with a value for each row of tokens."""
        return []

    def score(self, hypotheses: Hypotheses) -> Array:
        """Each hypothesis's log probability, followed by its `count_features`."""
        (tokens,) = self.tokens(hypotheses)
        log_probabilities = self.predictors[0].scores(tokens).sums()
        return np.column_stack([log_probabilities, *self.count_features(tokens.ids)])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The log probability of each token of each hypothesis."""
        (tokens,) = self.tokens(hypotheses)
        return self.predictors[0].scores(tokens)

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores these translation options.

        An option's counts are known at once. Its score depends on the history, so it starts at 0.
        """
        (tokens,) = self.tokens(options)
        values = np.column_stack([np.zeros(tokens.ids.row_count), *self.count_features(tokens.ids)])
        estimates = np.zeros_like(values)
        return SearchArrays(values, estimates, [self.predictors[0].split_by_position(tokens)])


class EventTable(NamedTuple):
    """A buffer's shuffled events, from which the stream cuts batches by ranges of units."""

    predictors: Sequence[Predictor]
    events: list[Array]  # for each predictor
    unit_count: int  # in the buffer

    def examples(self, start: int, end: int, seed: int) -> list[EventBatch]:
        """For each predictor, the same share of its events as this range is of the units."""
        batches = []
        for predictor, events in zip(self.predictors, self.events, strict=True):
            first = len(events) * start // self.unit_count
            last = len(events) * end // self.unit_count
            batches.append(predictor.batch(events[first:last], seed))
        return batches
