"""The network `best`: its training loss, and its scores for whole translations."""

from functools import partial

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
from ..output_layers import SelfNormalised
from ..recurrent import Prefixes, find_prefixes
from ..sentence_batches import SentenceTable, sentence_groups
from .decoder import PointerDecoder
from .encoder import SourceEncoder
from .histories import Histories
from .pairs import OUTPUT, POSITION, Pairs, encode_pairs
from .sources import feature_offsets


class Best(ScoringNetwork):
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

    def encode(self, hypotheses: Hypotheses) -> Pairs:
        """The hypotheses in this network's ids."""
        return encode_pairs(hypotheses, self.vocabularies, self.has_trees)

    def example_table(self, buffer: ShuffleBuffer) -> SentenceTable:
        """The buffer's pairs, to be cut into batches of whole sentences."""
        return SentenceTable(buffer, self.encode(buffer.hypotheses).take)

    def losses(self, pairs: Pairs) -> Losses:
        """The cross-entropy of the source positions, plus the output layer's loss for the words."""
        position_scores, word_queries = self._decode(pairs)
        word_losses = self.output.losses(word_queries, pairs.target.values[:, OUTPUT])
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
            position_scores, word_queries = self._decode(group, prefixes)
            outputs = group.target.values[prefixes.last_item, OUTPUT]
            word_scores = self.output.score(word_queries, outputs)
            prefix_scores = np.column_stack([position_scores, word_scores])
            scores[token_indices.take(rows).values] = prefix_scores[prefixes.of_item]
        return pairs.target.with_values(scores)

    def _decode(self, pairs: Pairs, prefixes: Prefixes | None = None) -> tuple[Tensor, Tensor]:
        """Run the encoder, and the decoder along known translations.

        There is a step for each target token or, given the `prefixes` of one sentence's
        translations, for each of those. The results are the log probability [steps] of each step's
        source position, and the vector [steps, width] from which its word is predicted.
        """
        decoder = self.decoder
        if prefixes is None:
            tokens = np.arange(len(pairs.target.values))
            run_lstm = partial(decoder.lstm.over_rows, rows=pairs.target)
        else:
            tokens = prefixes.last_item
            run_lstm = partial(decoder.lstm.over_prefixes, prefixes=prefixes)
        histories = Histories.before(pairs, tokens)
        positions = pairs.target.values[tokens, POSITION]

        source = self.encoder(pairs.source)
        memory = decoder.memorise(source)
        inputs = decoder.lstm_inputs(memory, histories, self.output.vectors)
        lstm_outputs = run_lstm(inputs)
        all_positions = decoder.position_scores(memory, histories, lstm_outputs)
        position_scores = all_positions.gather(1, index_tensor(inputs, positions[:, None]))[:, 0]
        return position_scores, decoder.word_queries(source, histories, lstm_outputs, positions)
