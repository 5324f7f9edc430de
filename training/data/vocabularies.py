"""A neural model's vocabularies: the commonest words of the data that it has learnt from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...etl.text.vocabulary import Vocabulary
from ...schemas.network_settings import NetworkSettings
from ...schemas.ragged import Array
from ...schemas.symbols import FIRST_WORD, UNKNOWN

_COLUMNS = ("source", "target", "tags", "relations")


@dataclass(frozen=True)
class Vocabularies:
    """The words and the source labels that a network knows. All others are unknown to it."""

    source: Vocabulary
    target: Vocabulary
    tags: Vocabulary  # of the source words
    relations: Vocabulary

    @classmethod
    def from_dataset(cls, dataset: DataFolder, settings: NetworkSettings) -> Vocabularies:
        """The data folder's commonest words, within the settings' `vocabulary` and `min_count`."""
        vocabularies = {}
        for column in _COLUMNS:
            whole = dataset.vocabulary(column)
            vocabularies[column] = whole.commonest(settings.vocabulary, settings.min_count)
        return cls(**vocabularies)

    @classmethod
    def load(cls, folder: UPath) -> Vocabularies:
        """Read the vocabularies in a model's folder."""
        return cls(**{column: Vocabulary.load(folder, column) for column in _COLUMNS})

    def extended(self, other: Vocabularies) -> Vocabularies:
        """These words with their ids, followed by those that only `other` has."""
        vocabularies = {}
        for column in _COLUMNS:
            own, others = getattr(self, column).entries, getattr(other, column).entries
            is_new = pc.invert(pc.is_in(others["word"], own["word"]))
            vocabularies[column] = Vocabulary(pa.concat_batches([own, others.filter(is_new)]))
        return Vocabularies(**vocabularies)

    def ids_of(self, column: str, other: Vocabulary) -> Array:
        """The id in one of these vocabularies for each id of another: int32 [other ids]."""
        places = pc.index_in(other.entries["word"], getattr(self, column).entries["word"])
        word_ids = FIRST_WORD + places.fill_null(UNKNOWN - FIRST_WORD).to_numpy()
        return np.concatenate([np.arange(FIRST_WORD), word_ids], dtype=np.int32)

    def save(self, folder: UPath) -> None:
        """Write the vocabularies to a model's folder."""
        for column in _COLUMNS:
            getattr(self, column).save(folder, column)
