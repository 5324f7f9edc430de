"""A neural model's vocabularies, which are prefixes of its data folder's."""

from __future__ import annotations

from dataclasses import dataclass

from upath import UPath

from ..etl.extraction.data_folder import DataFolder
from ..etl.text.vocabulary import Vocabulary
from ..schemas.network_settings import NetworkSettings

_COLUMNS = ("source", "target", "tags", "relations")


@dataclass(frozen=True)
class Vocabularies:
    source: Vocabulary
    target: Vocabulary
    tags: Vocabulary
    relations: Vocabulary

    @classmethod
    def chosen(cls, dataset: DataFolder, settings: NetworkSettings) -> Vocabularies:
        whole = map(dataset.vocabulary, _COLUMNS)
        return cls(*(each.commonest(settings.vocabulary, settings.min_count) for each in whole))

    @classmethod
    def load(cls, folder: UPath) -> Vocabularies:
        return cls(*(Vocabulary.load(folder, column) for column in _COLUMNS))

    def save(self, folder: UPath) -> None:
        for column in _COLUMNS:
            getattr(self, column).save(folder, column)
