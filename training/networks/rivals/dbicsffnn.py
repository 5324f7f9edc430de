"""DBiCSFFNN (Chen et al. 2017, section 5.3): DBiCSNNLM without BiCNN."""

from functools import partial

import numpy as np
import pyarrow as pa
import torch

from ....etl.extraction.data_folder import PAIR_COLUMNS, SHARDS, DataFolder, ShardReader
from ....etl.runtime.hashes import hash_strings
from ....etl.runtime.runners.local import LocalRunner
from ....schemas.arrow import KEYED_COUNTS
from ....schemas.network_settings import SelfNormalisedSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Hypotheses
from ....schemas.symbols import FIRST_WORD, HISTORY, UNKNOWN
from ...sequences.units import UnitTokens
from ..feedforward import PhraseLocal
from ..output_layers import SelfNormalised
from ..predictor import TokenSequences, WindowShape


class DBiCSFFNN(PhraseLocal):
    """A model of each whole unit given the three before it. Only the commonest units are known."""

    names = ("DBiCSFFNN", "DBiCSFFNNUnits", "DBiCSFFNNUnknown")
    settings: SelfNormalisedSettings
    known_units: torch.Tensor  # [vocabulary]: their hashes, sorted; a spare place holds 0

    def build_layers(self) -> None:
        """Create the predictor, and room for the known units, which are stored with the weights."""
        super().build_layers()
        hashes = torch.zeros(self.settings.vocabulary, dtype=torch.int64)
        self.register_buffer("known_units", hashes)

    def shapes(self) -> list[WindowShape]:
        """One predictor, of units without a context."""
        return [WindowShape(FIRST_WORD + self.settings.vocabulary, HISTORY)]

    def build_output(self, id_count: int) -> SelfNormalised:
        """A self-normalised output layer."""
        settings = self.settings
        return SelfNormalised(id_count, settings.hidden_width, settings.samples, settings.alpha)

    def prepare(self, dataset: DataFolder) -> None:
        """Choose the known units by counting all the data's, and then start the output layer."""
        count_shard = partial(_count_units, dataset.reader(PAIR_COLUMNS))
        totals = LocalRunner().sum_by_key(count_shard, dataset.files(SHARDS), KEYED_COUNTS)
        hashes = totals["key"].to_numpy()
        counts = totals["count"].to_numpy()
        commonest = np.argsort(-counts, kind="stable")[: len(self.known_units)]
        commonest = commonest[counts[commonest] >= self.settings.min_count]
        self.known_units[: len(commonest)] = torch.from_numpy(hashes[commonest])
        self.known_units = self.known_units.sort().values
        super().prepare(dataset)

    def tokens(self, hypotheses: Hypotheses) -> list[TokenSequences]:
        """The units, each with the id of its place among the known ones, or as UNKNOWN."""
        hashes = _unit_hashes(hypotheses)
        known = self.known_units.cpu().numpy()
        places = np.searchsorted(known, hashes.values).clip(max=len(known) - 1)
        ids = np.where(known[places] == hashes.values, FIRST_WORD + places, UNKNOWN)
        return [TokenSequences.without_context(hashes.with_values(ids.astype(np.int32)))]

    def count_features(self, ids: Ragged) -> list[Array]:
        """The number of units in each row, and of unknown ones.

        The unknown unit is the likeliest of all, so the weights must be able to charge for it.
        """
        return [ids.lengths, ids.with_values(ids.values == UNKNOWN).sums()]


def _unit_hashes(hypotheses: Hypotheses) -> Ragged:
    """For each hypothesis, a hash of each unit's whole spelling."""
    (units,), offsets, _ = UnitTokens(literal=True)(hypotheses)
    return Ragged(hash_strings(units.spellings)[units.codes], offsets)


def _count_units(reader: ShardReader, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """How often each unit's hash occurs in some rows of a shard."""
    hashes, counts = np.unique(_unit_hashes(reader.decoded(pairs)).values, return_counts=True)
    return pa.record_batch([hashes, counts], KEYED_COUNTS)
