"""Where DBiCSNNLM's noise comes from: a data folder's stored pool, or fresh draws from IBM-1."""

from __future__ import annotations

from typing import NamedTuple

from ...etl.alignment.lexicon import Lexicon
from ...etl.extraction.data_folder import DataFolder
from ...etl.extraction.noise import NoiseTable
from ...schemas.network_settings import DBiCSNNLMSettings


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
