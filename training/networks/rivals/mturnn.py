"""The recurrent bag-of-words model of minimal translation units (Hu et al. 2014)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from torch import Tensor

from ....etl.extraction.data_folder import DataFolder
from ....etl.runtime.distinct import distinct_slices
from ....schemas.network_settings import EmbeddingSettings
from ....schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import EMPTY, START
from ...data.row_ranges import sample_pairs
from ...data.shuffle_buffer import ShuffleBuffer
from ..indexing import index_tensor, look_up, sparse_embedding
from ..network import Losses, ScoringNetwork
from ..output_layers import ClassTree, TreePaths
from ..padding import Padding
from ..recurrent import RaggedLSTM, find_prefixes
from ..sentence_batches import SentenceTable, sentence_groups
from .minimal_units import MinimalUnits, find_minimal_units

# The columns of a step.
_READ = 0
_PREDICTED = 1


class BagSequences(NamedTuple):
    """Hypotheses as steps of the LSTM, each of which reads one bag of words and predicts the next.

    The first step reads the bag that marks a sentence's border, and the last one predicts it.
    """

    bags: Ragged  # the word ids of each distinct bag
    steps: Ragged  # for each hypothesis, [steps, 2]: the rows of `bags` read and predicted

    def take(self, hypotheses: Array) -> BagSequences:
        """The hypotheses at these indices."""
        return BagSequences(self.bags, self.steps.take(hypotheses))


class FlatBags(NamedTuple):
    """Some bags of words, with the words end to end."""

    words: Array
    bag_of_word: Array
    bag_count: int

    @classmethod
    def of(cls, bags: Ragged) -> FlatBags:
        """The bags that are these rows of word ids."""
        return cls(bags.values, bags.row_ids(), bags.row_count)


class BagBatch(NamedTuple):
    """A batch of sequences to learn from."""

    read: FlatBags  # a bag for each step
    padding: Padding  # of the steps, with a row for each sequence
    predicted: TreePaths  # to the words of each step's next bag


class MTURNN(ScoringNetwork):
    """A model of each word of a minimal unit, on either side, given all the units before it."""

    names = ("MTURNN",)
    settings: EmbeddingSettings

    def build_layers(self) -> None:
        """Create the layers, over one vocabulary in which the target's ids follow the source's."""
        id_count = self.vocabularies.source.size + self.vocabularies.target.size
        self.embedding = sparse_embedding(id_count, self.settings.embedding_width)
        self.lstm = RaggedLSTM(self.settings.embedding_width, self.settings.hidden_width)
        self.output = ClassTree(id_count, self.settings.hidden_width)

    def prepare(self, dataset: DataFolder) -> None:
        """Build the class tree from the words' counts in a sample of the data."""
        bags, steps = self._bag_sequences(sample_pairs(dataset))
        words = bags.take(steps.values[:, _PREDICTED]).values
        self.output.start_from(np.bincount(words, minlength=self.embedding.num_embeddings))

    def example_table(self, buffer: ShuffleBuffer) -> SentenceTable:
        """The buffer's pairs, to be cut into batches of whole sentences."""
        sequences = self._bag_sequences(buffer.hypotheses)
        return SentenceTable(buffer, lambda rows, seed: self._batch(sequences.take(rows)))

    def losses(self, batch: BagBatch) -> Losses:
        """The cross-entropy of the words of each predicted bag."""
        inputs = self._bag_vectors(batch.read)
        states = self.lstm.over_rows(inputs, batch.padding)  # [steps, hidden width]
        return self.output.losses(states, batch.predicted)

    def score(self, hypotheses: Hypotheses) -> Array:
        """The log probability of each hypothesis: [hypotheses, 1]."""
        sequences = self._bag_sequences(hypotheses)
        totals = np.empty(len(hypotheses.sentence))
        for rows in sentence_groups(hypotheses):
            totals[rows] = self._log_probabilities(sequences.take(rows))
        return totals[:, None]

    def _batch(self, sequences: BagSequences) -> BagBatch:
        """The sequences as `losses` takes them."""
        bags, steps = sequences
        predicted = bags.take(steps.values[:, _PREDICTED])
        return BagBatch(
            read=FlatBags.of(bags.take(steps.values[:, _READ])),
            padding=Padding.of(steps),
            predicted=self.output.paths(predicted.values, predicted.row_ids()),
        )

    def _log_probabilities(self, sequences: BagSequences) -> Array:
        """The log probability of each sequence. A prefix that several share is read once."""
        bags, steps = sequences
        prefixes = find_prefixes(steps)
        last_steps = steps.values[prefixes.last_item]
        read = FlatBags.of(bags.take(last_steps[:, _READ]))
        predicted = bags.take(last_steps[:, _PREDICTED])
        states = self.lstm.over_prefixes(self._bag_vectors(read), prefixes)
        paths = self.output.paths(predicted.values, predicted.row_ids())
        word_scores = self.output.path_scores(states, paths).numpy()
        bag_scores = predicted.with_values(word_scores).sums()  # [prefixes]
        return steps.with_values(bag_scores[prefixes.of_item]).sums()

    def _bag_vectors(self, bags: FlatBags) -> Tensor:
        """The sum [bags, embedding width] of each bag's embeddings."""
        words = look_up(self.embedding, bags.words)
        sums = words.new_zeros(bags.bag_count, words.shape[1])
        return sums.index_add(0, index_tensor(words, bags.bag_of_word), words)

    def _bag_sequences(self, hypotheses: Hypotheses) -> BagSequences:
        """The hypotheses as sequences of bags, one for each minimal unit."""
        units = find_minimal_units(hypotheses, self.vocabularies)
        bags = _bags_and_border(units, first_target_id=self.vocabularies.source.size)
        codes, first = distinct_slices(bags.values, bags.offsets[:-1], bags.offsets[1:])
        unit_bags = codes[:-1]
        border = codes[-1]
        read = np.insert(unit_bags, units.offsets[:-1], border)
        predicted = np.insert(unit_bags, units.offsets[1:], border)
        step_offsets = units.offsets + np.arange(len(units.offsets))
        steps = Ragged(np.column_stack([read, predicted]), step_offsets)
        return BagSequences(bags.take(first), steps)


def _bags_and_border(units: MinimalUnits, first_target_id: int) -> Ragged:
    """Each unit's source and target words as one row, and then a row for a sentence's border.

    A side without words holds that side's ε.
    """
    source_sizes = np.maximum(units.source.lengths, 1)
    target_sizes = np.maximum(units.target.lengths, 1)
    offsets = offsets_of(np.append(source_sizes + target_sizes, 1))
    source_starts = offsets[:-2]
    target_starts = source_starts + source_sizes

    words = np.full(offsets[-1], START, np.int32)  # only the border keeps this
    words[source_starts] = EMPTY
    words[target_starts] = first_target_id + EMPTY
    words[concat_ranges(source_starts, units.source.lengths)] = units.source.values
    target_words = first_target_id + units.target.values
    words[concat_ranges(target_starts, units.target.lengths)] = target_words
    return Ragged(words, offsets)
