"""What the decoder asks of a source of phrase pairs, and a stored table as such a source."""

from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa
from upath import UPath

from ...etl.phrase_tables.layout import TableLayout
from ...etl.phrase_tables.table import PhraseTable
from ...schemas.ragged import Array

BONUS_COLUMN = "bonus"  # which a source of pairs may add: see `TranslationOptions.bonuses`


class PhraseLookup(Protocol):
    """A source of phrase pairs. It must pickle, and answer several threads at once."""

    @property
    def longest_phrase(self) -> int:
        """The most words in the source of any pair."""

    @property
    def cased(self) -> bool:
        """Whether source phrases keep their capitals. If not, they are asked for in lower case."""

    @property
    def tagged(self) -> bool:
        """Whether the pairs hold a tag for each target word."""

    @property
    def has_reordering(self) -> bool:
        """Whether the pairs hold real probabilities of their orientations."""

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The `most` likeliest pairs of each source phrase, and the index of each pair's source.

        The sources are distinct, and spelt as `PhraseSpeller` spells them. The pairs have the
        schema `PHRASE_PAIRS`, may come in any order, and each have at least one target word.
        """


def layout_of(phrases: PhraseLookup) -> TableLayout:
    """A source's `layout`, which it needs only if that is not the one of dbics's own tables."""
    return getattr(phrases, "layout", TableLayout())


@dataclass(frozen=True)
class TableExtension:
    """The base of a `PhraseLookup` that adds pairs to a table's, and spells phrases as it does."""

    table: PhraseLookup

    @property
    def longest_phrase(self) -> int:
        """The most words in the source of any pair."""
        return self.table.longest_phrase

    @property
    def cased(self) -> bool:
        """Whether source phrases keep their capitals."""
        return self.table.cased

    @property
    def tagged(self) -> bool:
        """Whether the pairs hold a tag for each target word."""
        return self.table.tagged

    @property
    def has_reordering(self) -> bool:
        """Whether the pairs hold real probabilities of their orientations."""
        return self.table.has_reordering

    @property
    def layout(self) -> TableLayout:
        """What the pairs' scores and orientations are."""
        return layout_of(self.table)


class StoredPhraseLookup:
    """The `PhraseLookup` of a folder that `phrases` or `import-phrases` wrote."""

    def __init__(self, folder: UPath) -> None:
        self._table = PhraseTable(folder)
        counts = self._table.manifest.counts
        self.longest_phrase: int = counts["longest"]
        self.cased: bool = counts["cased"]
        self.tagged: bool = counts["tagged"]
        self.has_reordering: bool = counts["reordering"]
        self.layout = TableLayout.of(counts)

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The `most` likeliest pairs of each source phrase, and the index of each pair's source."""
        return self._table.look_up(sources, most)
