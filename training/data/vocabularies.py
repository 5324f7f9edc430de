"""A neural model's vocabularies, which are prefixes of its data folder's."""

from __future__ import annotations

from dataclasses import dataclass

from upath import UPath

from ...etl.extraction.data_folder import DataFolder
from ...etl.text.vocabulary import Vocabulary
from ...schemas.network_settings import NetworkSettings

_COLUMNS = ("source", "target", "tags", "relations")


@dataclass(frozen=True)
class Vocabularies:
    """The words and the source labels that a network knows. All others are unknown to it.

    Each keeps the ids that it has in the data folder, so `cap_ids` turns a shard's into these.
    """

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

    def save(self, folder: UPath) -> None:
        """Write the vocabularies to a model's folder."""
        for column in _COLUMNS:
            getattr(self, column).save(folder, column)
