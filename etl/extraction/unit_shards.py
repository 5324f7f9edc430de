"""The steps that add to a data folder what only DBiCSNNLM reads: IBM-1, units and noise."""

from functools import partial

import pyarrow as pa
from upath import UPath

from ...schemas.arrow import PAIR_UNITS
from ...schemas.ragged import Ragged
from ...schemas.settings import ExtractSettings
from ..alignment.ibm1 import save_ibm1
from ..alignment.lexicon import Lexicon
from ..runtime.files.work_folders import files_in
from ..runtime.runners.loading import LoadingStage
from .data_folder import IBM1, SHARDS, UNITS, ibm1_id_counts
from .data_output import DataOutput
from .noise import NoiseTable
from .reusable_stages import IBM1_STAGE
from .units import find_contexts, find_pair_units


def write_units(folder: DataOutput, settings: ExtractSettings) -> None:
    """Write the IBM-1 table, and each shard's units and noise, into an unfinished data folder."""
    runner = folder.runner
    shards = [folder.work / SHARDS / name for name in files_in(folder.work / SHARDS)]
    ibm1_path = folder.work / IBM1
    id_counts = ibm1_id_counts(folder.work, settings.ibm1_vocabulary)
    if folder.can_take_over(IBM1_STAGE):
        folder.take_over(IBM1_STAGE)
    else:
        rounds = settings.ibm1_iterations
        save = partial(save_ibm1, runner, shards, id_counts, rounds, folder, ibm1_path)
        folder.run_once("IBM-1", save)

    def save_units() -> None:
        """Write a file of units for each shard, with noise from the saved table."""
        load_table = partial(_load_noise_table, ibm1_path, id_counts)
        stage = LoadingStage(partial(_units_and_noise, settings), load_table)
        runner.map(stage, shards, folder.work / UNITS)

    folder.run_once("units", save_units)


def _load_noise_table(ibm1_path: UPath, id_counts: tuple[int, int]) -> NoiseTable:
    """The table that draws noise from a saved IBM-1 table."""
    return NoiseTable.from_lexicon(Lexicon.load(ibm1_path, *id_counts))


def _units_and_noise(
    settings: ExtractSettings, noise_table: NoiseTable, pairs: pa.RecordBatch
) -> pa.RecordBatch:
    """The stage from ENCODED_PAIRS to PAIR_UNITS, row for row."""
    source = Ragged.from_arrow(pairs["source"])
    target = Ragged.from_arrow(pairs["target"])
    heads = Ragged.from_arrow(pairs["heads"])
    units = find_pair_units(pairs)

    token_contexts = find_contexts(heads).ids(source.values)  # [source tokens, SLOTS]
    unit_contexts = token_contexts[units.source_tokens(source)]  # [units, SLOTS]
    source_words = target.with_values(units.source_word_of_each_target(source))
    pair_ids = pairs["id"].to_numpy()
    noise = noise_table.draw(source_words, pair_ids, settings.seed, settings.noise)

    columns = {
        "id": pairs["id"],
        "unit_source": units.source.to_arrow(),
        "unit_length": units.source.with_values(units.length).to_arrow(),
        "unit_context": units.source.with_values(unit_contexts).to_arrow(),
        "noise": target.with_values(noise).to_arrow(),
    }
    return pa.record_batch(columns, PAIR_UNITS)
