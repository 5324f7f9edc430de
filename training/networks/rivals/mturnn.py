"""The recurrent bag-of-words model of minimal translation units (Hu et al. 2014)."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from ....etl.extraction.data_folder import DataFolder
from ....etl.runtime.distinct import distinct_slices
from ....schemas.network_settings import EmbeddingSettings
from ....schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import EMPTY, START
from ...buffer import ShuffleBuffer
from ...stream import sample_pairs
from ...vocabularies import Vocabularies
from ..indexing import embedded, embedding, indices_for
from ..network import Losses, ScoringNetwork
from ..outputs import ClassTree
from ..recurrent import Recurrent, find_prefixes
from ..sentences import SentenceTable, sentence_groups
from .minimal import find_minimal_units


class _Sequences(NamedTuple):
    bags: Ragged  # each unit's words; the last bag is the sentence's border
    steps: Ragged  # for each hypothesis, the bags of each step: the one read and the one predicted


class MTURNN(ScoringNetwork):
    """Each word of a unit, on either side, from all the units before it."""

    names = ("MTURNN",)

    def __init__(self, words: Vocabularies, settings: EmbeddingSettings) -> None:
        super().__init__(words, settings)
        ids = words.source.size + words.target.size
        self.embedding = embedding(ids, settings.embedding_width)
        self.recurrent = Recurrent(settings.embedding_width, settings.hidden_width)
        self.output = ClassTree(ids, settings.hidden_width, settings)

    def prepare(self, dataset: DataFolder) -> None:
        bags, steps = self._sequences(sample_pairs(dataset))
        words = bags.take(steps.values[:, 1]).values
        self.output.start_from(np.bincount(words, minlength=self.embedding.num_embeddings))

    def table(self, buffer: ShuffleBuffer) -> SentenceTable:
        bags, steps = self._sequences(buffer.hypotheses)
        return SentenceTable(buffer, lambda rows: _Sequences(bags, steps.take(rows)))

    def losses(self, examples: _Sequences) -> Losses:
        read, predicted = (examples.bags.take(bags) for bags in examples.steps.values.T)
        states = self.recurrent.along(self._summed(read), examples.steps)
        return self.output.losses(states, predicted.values, predicted.row_ids())

    def score(self, hypotheses: Hypotheses) -> Array:
        (bags, steps), totals = self._sequences(hypotheses), np.empty(len(hypotheses.sentence))
        for rows in sentence_groups(hypotheses):
            own = steps.take(rows)
            prefixes = find_prefixes(own)
            read, predicted = (bags.take(each) for each in own.values[prefixes.first].T)
            states = self.recurrent.along_prefixes(self._summed(read), prefixes)
            words = self.output.score(states, predicted.values, predicted.row_ids()).numpy()
            totals[rows] = own.with_values(
                predicted.with_values(words).sums()[prefixes.codes]
            ).sums()
        return totals[:, None]

    def _summed(self, bags: Ragged) -> Tensor:
        words = embedded(self.embedding, bags.values)
        sums = words.new_zeros(bags.row_count, words.shape[1])
        return sums.index_add(0, indices_for(words, bags.row_ids()), words)

    def _sequences(self, hypotheses: Hypotheses) -> _Sequences:
        """A side without words holds ε."""
        units = find_minimal_units(hypotheses, self.words)
        source, target = (np.maximum(side.lengths, 1) for side in (units.source, units.target))
        offsets, shift = offsets_of(source + target), self.words.source.size
        words = np.full(offsets[-1] + 1, EMPTY, np.int32)
        words[offsets[:-1] + source], words[-1] = EMPTY + shift, START
        words[concat_ranges(offsets[:-1], units.source.lengths)] = units.source.values
        words[concat_ranges(offsets[:-1] + source, units.target.lengths)] = (
            units.target.values + shift
        )

        codes, first = distinct_slices(words, offsets, np.append(offsets[1:], len(words)))
        bags = Ragged(words, np.append(offsets, len(words))).take(first)
        ends = units.offsets[:-1], units.offsets[1:]
        steps = np.column_stack([np.insert(codes[:-1], at, codes[-1]) for at in ends])
        return _Sequences(bags, Ragged(steps, units.offsets + np.arange(len(units.offsets))))
