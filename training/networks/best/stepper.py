"""`best` one word at a time in torch, for a GPU: states in, and states and scores out.

The scores of a translation's steps add up to what `Best.score` gives. Its last step has the word
END, at the position after the source's last word.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ....etl.runtime.distinct import distinct_rows
from ....schemas.ragged import Array
from ....schemas.sentences import Trees
from ..indexing import index_tensor, select_rows
from ..recurrent import LSTMState
from .histories import Histories
from .model import Best
from .plans import LastWords, OpenPositions, SourcePlan, TakenPositions
from .sources import source_sentences
from .step_words import StepWords


class BestStates(NamedTuple):
    """The decoder's states for a batch of partial translations, of any sentences in any order."""

    histories: Histories
    lstm: LSTMState  # after reading the history
    position_scores: Array  # [hypotheses, longest source + 1]: each one's log probability next

    def take(self, indices: Array) -> BestStates:
        """The states at these indices, which may repeat."""
        return BestStates(
            histories=self.histories.take(indices),
            lstm=self.lstm.select(index_tensor(self.lstm.output, indices)),
            position_scores=self.position_scores[indices],
        )


class BestStepper:
    """A network with a batch of source sentences, which are encoded once for all their hypotheses.

    The network must be in evaluation mode, and there must be at least one sentence. Words on both
    sides must be normalised as its training data was. No call changes the stepper or the states
    that it is given, so threads may share them.
    """

    @torch.inference_mode()
    def __init__(self, network: Best, trees: Trees) -> None:
        self.sentence_count = trees.heads.row_count
        self._network = network
        sentences = source_sentences(trees, network.vocabularies, network.has_trees)
        self._plan = SourcePlan.of(sentences, network.settings.near_words)
        self._source = network.encoder(self._plan)
        self._memory = network.decoder.memorise(self._source)
        self.source_lengths = trees.words.codes.lengths
        self._words = StepWords(network.vocabularies.target, trees.words)

    def word_ids(self, words: Sequence[str]) -> Array:
        """The ids by which it takes these target words. They hold for this stepper only."""
        return self._words.ids(words)

    @torch.inference_mode()
    def start(self, sentences: Array) -> BestStates:
        """The state of an empty translation for each of these indices of source sentences."""
        histories = Histories.empty(sentences, self._plan.padding.longest)
        return self._read(histories, self._network.decoder.lstm.start(len(sentences)))

    @torch.inference_mode()
    def scores(self, states: BestStates, positions: Array, words: Array, rows: Array) -> Array:
        """What one more step adds to `BestOrder` and `BestWords`: [steps, 2].

        `positions` count from 0 in each hypothesis's own sentence, and `words` are `word_ids`.
        Each step is from the state in one of `rows`.
        """
        tokens = self._plan.features.offsets[states.histories.sentence[rows]] + positions
        outputs = self._words.outputs(words, tokens)

        # All the words that one state may put for one position are predicted from one query.
        query_rows, first = distinct_rows(np.column_stack([rows, positions]))
        taken = TakenPositions.of(self._plan, states.histories.take(rows[first]), positions[first])
        lstm_outputs = select_rows(states.lstm.output, rows[first])
        queries = self._network.decoder.word_queries(self._source, taken, lstm_outputs)
        word_scores = self._network.output.score(select_rows(queries, query_rows), outputs)
        return np.column_stack([states.position_scores[rows, positions], word_scores.cpu().numpy()])

    @torch.inference_mode()
    def advance(
        self, states: BestStates, positions: Array, words: Array, rows: Array
    ) -> BestStates:
        """The states after one more step, which is given as to `scores`."""
        states = states.take(rows)
        histories = states.histories.extended(positions.copy(), self._words.inputs(words))
        return self._read(histories, states.lstm)

    def _read(self, histories: Histories, previous: LSTMState) -> BestStates:
        """The states after the LSTM, from its `previous` state, reads each history's last word."""
        decoder = self._network.decoder
        embedding = self._network.output.vectors
        inputs = decoder.lstm_inputs(self._memory, LastWords.of(self._plan, histories), embedding)
        lstm = decoder.lstm.step(previous, inputs)

        by_sentence = np.argsort(histories.sentence, kind="stable")
        positions = OpenPositions.of(self._plan, histories.take(by_sentence))
        sorted_scores = decoder.position_scores(
            self._memory, positions, select_rows(lstm.output, by_sentence)
        )
        position_scores = sorted_scores.cpu().numpy()[np.argsort(by_sentence)]
        return BestStates(histories, lstm, position_scores)
