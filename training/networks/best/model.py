"""The network `best`: its training loss, and its scores for whole translations."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ....etl.extraction.data_folder import DataFolder
from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ...data.row_ranges import sample_pairs
from ...data.shuffle_buffer import ShuffleBuffer
from ..indexing import index_tensor
from ..network import Losses, ScoringNetwork
from ..output_layers import SampledTargets, SelfNormalised
from ..padding import Padding
from ..recurrent import find_prefixes
from ..sentence_batches import SentenceTable, sentence_groups
from .decoder import PointerDecoder
from .encoder import SourceEncoder
from .new_words import EncoderNetwork
from .pairs import OUTPUT, Pairs, encode_pairs
from .plans import TranslationPlan
from .sources import feature_offsets


class TranslationBatch(NamedTuple):
    """A batch of whole translations to learn from, with a step for each target token."""

    plan: TranslationPlan
    padding: Padding  # of the steps, with a row for each translation
    targets: SampledTargets


class Best(EncoderNetwork, ScoringNetwork):
    """A model of each target word and its source position, given the source and all before it.

    `BestOrder` sums the positions' log probabilities, and `BestWords` the words'. Both count the
    end of the sentence. `BestStepper` gives the same scores one word at a time.
    """

    names = ("BestOrder", "BestWords")
    settings: BestSettings

    def build_layers(self) -> None:
        """Create the encoder, the decoder, and an output layer that also embeds target words."""
        settings = self.settings
        self.encoder = SourceEncoder(feature_offsets(self.vocabularies)[-1], settings)
        self.decoder = PointerDecoder(settings)
        self.output = SelfNormalised(
            self.vocabularies.target.size,
            settings.embedding_width,
            settings.samples,
            settings.alpha,
        )

    @property
    def reads_optional_trees(self) -> bool:
        """Whether it learnt from trees. If not, it ignores any that it is given."""
        return self.has_trees

    def prepare(self, dataset: DataFolder) -> None:
        """Start the output layer from how often a sample of the data has each output."""
        outputs = self.encode(sample_pairs(dataset)).target.values[:, OUTPUT]
        self.output.start_from(np.bincount(outputs, minlength=self.vocabularies.target.size))

    def row_blocks(self) -> dict[str, list[int]]:
        """The encoder's blocks, and the output layer's rows for the target words."""
        output_names = self.output.state_dict(prefix="output.")
        return super().row_blocks() | {
            name: [self.vocabularies.target.size] for name in output_names
        }

    def encode(self, hypotheses: Hypotheses) -> Pairs:
        """The hypotheses in this network's ids."""
        return encode_pairs(hypotheses, self.vocabularies, self.has_trees)

    def example_table(self, buffer: ShuffleBuffer) -> SentenceTable:
        """The buffer's pairs, to be cut into batches of whole sentences."""
        pairs = self.encode(buffer.hypotheses)
        return SentenceTable(buffer, lambda rows, seed: self.batch(pairs.take(rows), seed))

    def batch(self, pairs: Pairs, seed: int) -> TranslationBatch:
        """The pairs as `losses` takes them, with a sample of words that the seed draws."""
        tokens = np.arange(len(pairs.target.values))
        return TranslationBatch(
            plan=TranslationPlan.of(pairs, tokens, self.settings.near_words),
            padding=Padding.of(pairs.target),
            targets=self.output.targets(pairs.target.values[:, OUTPUT], seed),
        )

    def losses(self, batch: TranslationBatch) -> Losses:
        """The cross-entropy of the source positions, plus the output layer's loss for the words."""
        run_lstm = partial(self.decoder.lstm.over_rows, padding=batch.padding)
        position_scores, word_queries = self._decode(batch.plan, run_lstm)
        word_losses = self.output.losses(word_queries, batch.targets)
        return word_losses._replace(loss=word_losses.loss - position_scores.sum())

    def score(self, hypotheses: Hypotheses) -> Array:
        """`BestOrder` and `BestWords` of each hypothesis: [hypotheses, 2]."""
        scores = self._token_scores(hypotheses)
        return np.column_stack([scores.with_values(column).sums() for column in scores.values.T])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The log probability of each target word together with its source position."""
        scores = self._token_scores(hypotheses)
        end_tokens = scores.offsets[1:] - 1
        return hypotheses.target.codes.with_values(np.delete(scores.values.sum(axis=1), end_tokens))

    def _token_scores(self, hypotheses: Hypotheses) -> Ragged:
        """For each hypothesis, both scores [tokens, 2] of each word and of its end.

        A sentence is encoded once for its hypotheses, and each prefix that they share is read once.
        """
        pairs = self.encode(hypotheses)
        token_count = len(pairs.target.values)
        token_indices = pairs.target.with_values(np.arange(token_count))
        scores = np.empty((token_count, len(self.names)), np.float32)
        for rows in sentence_groups(hypotheses):
            group = pairs.take(rows)
            prefixes = find_prefixes(group.target)
            plan = TranslationPlan.of(group, prefixes.last_item, self.settings.near_words)
            run_lstm = partial(self.decoder.lstm.over_prefixes, prefixes=prefixes)
            position_scores, word_queries = self._decode(plan, run_lstm)
            outputs = group.target.values[prefixes.last_item, OUTPUT]
            word_scores = self.output.score(word_queries, outputs)
            prefix_scores = np.column_stack([position_scores, word_scores])
            scores[token_indices.take(rows).values] = prefix_scores[prefixes.of_item]
        return pairs.target.with_values(scores)

    def _decode(
        self, plan: TranslationPlan, run_lstm: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Run the encoder, and the decoder along known translations.

        `run_lstm` gives the LSTM's outputs from its inputs at the plan's steps. The results are the
        log probability [steps] of each step's source position, and the vector [steps, width] from
        which its word is predicted.
        """
        decoder = self.decoder
        taken = plan.taken_positions
        source = self.encoder(plan.source)
        memory = decoder.memorise(source)
        lstm_outputs = run_lstm(decoder.lstm_inputs(memory, plan.last_words, self.output.vectors))
        all_positions = decoder.position_scores(memory, plan.open_positions, lstm_outputs)
        taken_columns = index_tensor(all_positions, taken.positions)[:, None]
        position_scores = all_positions.gather(1, taken_columns)[:, 0]
        return position_scores, decoder.word_queries(source, taken, lstm_outputs)
