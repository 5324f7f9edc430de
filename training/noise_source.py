"""Where DBiCSNNLM's noise comes from: a data folder's stored pool, or fresh draws from IBM-1."""

from __future__ import annotations

from typing import NamedTuple

from ..etl.alignment.ibm1 import train_ibm1
from ..etl.alignment.lexicon import Lexicon
from ..etl.extraction.data_folder import IBM1, SHARDS, DataFolder, ibm1_id_counts
from ..etl.extraction.noise import NoiseTable
from ..etl.runtime.files.folders import OutputFolder
from ..etl.runtime.runners.local import LocalRunner
from ..schemas.network_settings import DBiCSNNLMSettings
from .engines import PlainEngine


class NoiseSource(NamedTuple):
    """How one run of training gets the noise words for each target word."""

    draws: int  # for each target word
    table: NoiseTable | None  # to draw afresh from; None to pick from the stored pool

    @classmethod
    def choose(
        cls, dataset: DataFolder, settings: DBiCSNNLMSettings, ibm1: Lexicon | None = None
    ) -> NoiseSource:
        """The stored pool if there is one that is large enough, unless the settings want fresh.

        A data folder without units has no IBM-1 table either, so `ibm1` must then be given.
        """
        pool_size = dataset.manifest.settings["noise"] if dataset.has_units else 0
        if settings.noise <= pool_size and not settings.fresh_noise:
            return cls(draws=settings.noise, table=None)
        return cls(draws=settings.noise, table=NoiseTable.from_lexicon(ibm1 or dataset.ibm1()))


def estimate_ibm1(dataset: DataFolder, folder: OutputFolder, engine: PlainEngine) -> Lexicon:
    """The IBM-1 table that `extract` would have stored in a data folder that has none.

    The first rank estimates it into the scratch of the unfinished model `folder`. Every rank reads
    it from there, and so does a run that resumes.
    """
    extract_settings = dataset.manifest.settings
    id_counts = ibm1_id_counts(dataset.folder, extract_settings["ibm1_vocabulary"])
    path = folder.scratch / IBM1

    def save_table() -> None:
        """Estimate the table from the data folder's shards, and save it."""
        iterations = extract_settings["ibm1_iterations"]
        train_ibm1(LocalRunner(), dataset.files(SHARDS), id_counts, iterations).save(path)

    engine.on_first_rank(lambda: folder.run_once("IBM-1", save_table))
    return Lexicon.load(path, *id_counts)
