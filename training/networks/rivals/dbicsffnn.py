"""DBiCSFFNN (Chen et al. 2017, section 5.3): DBiCSNNLM without BiCNN."""

from functools import partial

import numpy as np
import pyarrow as pa
import torch

from ....etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder, ShardReader
from ....etl.runtime.hashes import hashes_of
from ....etl.runtime.runners.local import LocalRunner
from ....schemas.arrow import KEYED_COUNTS
from ....schemas.network_settings import EmbeddingSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import FIRST_WORD, HISTORY, UNKNOWN
from ...sequences.units import UnitTokens
from ...vocabularies import Vocabularies
from ..feedforward import PhraseLocal
from ..outputs import SelfNormalised
from ..predictor import Shape, Tokens


class DBiCSFFNN(PhraseLocal):
    """A whole unit, from the three before it. Only the commonest units are known."""

    names = ("DBiCSFFNN", "DBiCSFFNNUnits", "DBiCSFFNNUnknown")
    output, needs_trees = SelfNormalised, True
    known: torch.Tensor  # their hashes, sorted; a spare place holds 0

    def __init__(self, words: Vocabularies, settings: EmbeddingSettings) -> None:
        super().__init__(words, settings)
        self.register_buffer("known", torch.zeros(settings.vocabulary, dtype=torch.int64))

    def shapes(self) -> list[Shape]:
        return [Shape(FIRST_WORD + self.settings.vocabulary, HISTORY)]

    def prepare(self, dataset: DataFolder) -> None:
        count = partial(_count_units, dataset.reader(PAIR_COLUMNS))
        sums = LocalRunner().sum_by_key(count, dataset.files(SHARDS), KEYED_COUNTS)
        keys, counts = sums["key"].to_numpy(), sums["count"].to_numpy()
        common = np.argsort(-counts, kind="stable")[: len(self.known)]
        common = common[counts[common] >= self.settings.min_count]
        self.known[: len(common)] = torch.from_numpy(keys[common])
        self.known = self.known.sort().values
        super().prepare(dataset)

    def tokens(self, hypotheses: Hypotheses) -> list[Tokens]:
        hashes, known = _hashes(hypotheses), self.known.cpu().numpy()
        at = np.searchsorted(known, hashes.values).clip(max=len(known) - 1)
        ids = np.where(known[at] == hashes.values, FIRST_WORD + at, UNKNOWN)
        return [Tokens.alone(hashes.with_values(ids.astype(np.int32)))]

    def measures(self, ids: Ragged) -> list[Array]:
        """The unknown unit is the likeliest, so the weights must be able to charge for it."""
        return [ids.lengths, ids.with_values(ids.values == UNKNOWN).sums()]


def _hashes(hypotheses: Hypotheses) -> Ragged:
    (units,), offsets, _ = UnitTokens(literal=True)(hypotheses)
    return Ragged(hashes_of(units.spellings)[units.codes], offsets)


def _count_units(reader: ShardReader, pairs: pa.RecordBatch) -> pa.RecordBatch:
    counted = np.unique(_hashes(reader.decoded(pairs)).values, return_counts=True)
    return pa.record_batch(list(counted), KEYED_COUNTS)
