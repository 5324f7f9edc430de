"""The encoder and the reader together: their loss, and their sums over a hypothesis."""

import numpy as np
from torch import Tensor

from ....etl.extraction.data_folder import DataFolder
from ....schemas.network_settings import BestSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ...buffer import ShuffleBuffer
from ...stream import sample_pairs
from ...vocabularies import Vocabularies
from ..network import Losses, ScoringNetwork
from ..outputs import SelfNormalised
from ..recurrent import Prefixes, find_prefixes
from ..sentences import SentenceTable, sentence_groups
from .decoder import Reader, Steps
from .encoder import Encoder
from .pairs import OUTPUT, Pairs, encode_pairs, source_ids


class Best(ScoringNetwork):
    names = ("BestOrder", "BestWords")
    needs_trees = True

    def __init__(self, words: Vocabularies, settings: BestSettings) -> None:
        super().__init__(words, settings)
        self.encoder, self.reader = Encoder(source_ids(words)[-1], settings), Reader(settings)
        self.output = SelfNormalised(words.target.size, settings.embedding_width, settings)

    def prepare(self, dataset: DataFolder) -> None:
        outputs = encode_pairs(sample_pairs(dataset), self.words).target.values[:, OUTPUT]
        self.output.start_from(np.bincount(outputs, minlength=self.words.target.size))

    def table(self, buffer: ShuffleBuffer) -> SentenceTable:
        return SentenceTable(buffer, encode_pairs(buffer.hypotheses, self.words).take)

    def losses(self, pairs: Pairs) -> Losses:
        order, hidden = self._read(pairs, np.arange(len(pairs.target.values)), pairs.target)
        words = self.output.losses(hidden, pairs.target.values[:, OUTPUT])
        return words._replace(loss=words.loss - order.sum())

    def score(self, hypotheses: Hypotheses) -> Array:
        scores = self._token_scores(hypotheses)
        return np.column_stack([scores.with_values(column).sums() for column in scores.values.T])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """Each word's log probability with its source position."""
        scores, offsets = self._token_scores(hypotheses)
        return hypotheses.target.codes.with_values(np.delete(scores.sum(axis=1), offsets[1:] - 1))

    def _token_scores(self, hypotheses: Hypotheses) -> Ragged:
        """[tokens, names]. A sentence is encoded once, and each distinct prefix is read once."""
        pairs = encode_pairs(hypotheses, self.words)
        tokens = pairs.target.with_values(np.arange(len(pairs.target.values)))
        scores = np.empty((len(tokens.values), len(self.names)), np.float32)
        for rows in sentence_groups(hypotheses):
            own = pairs.take(rows)
            prefixes = find_prefixes(own.target)
            order, hidden = self._read(own, prefixes.first, prefixes)
            words = self.output.score(hidden, own.target.values[prefixes.first, OUTPUT])
            scores[tokens.take(rows).values] = np.column_stack([order, words])[prefixes.codes]
        return tokens.with_values(scores)

    def _read(self, pairs: Pairs, items: Array, order: Ragged | Prefixes) -> tuple[Tensor, Tensor]:
        return self.reader(self.encoder(pairs), Steps.of(pairs, items), order, self.output.vectors)
