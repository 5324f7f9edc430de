"""The data folder, which `extract` writes and every model trains from.

`shards/` holds the pairs in vocabulary ids, beside the vocabularies and the aligner. A folder may
also hold what only DBiCSNNLM reads: each shard's units and noise, row for row under the shard's
name in `units/`, and the IBM-1 table that the noise was drawn from.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import Preprocessing
from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses, Text, Trees
from ...schemas.symbols import FIRST_WORD
from ..alignment.aligner import ALIGNER_FOLDER
from ..alignment.lexicon import Lexicon
from ..meaning.meanings import MEANINGS_FILES
from ..runtime.files.manifests import verify_folder
from ..runtime.files.outputs import copy_path
from ..runtime.files.parquet import read_batch
from ..text.vocabulary import Vocabulary
from ..writing.morphology.compounds import COMPOUNDS_FILE
from ..writing.morphology.known_words import KNOWN_WORDS_FILE
from ..writing.morphology.unknown_words import MORPHOLOGY_FILE
from ..writing.orthography.orthography import ORTHOGRAPHY_FILE
from ..writing.segmentation.rules import CUTTING_FILE

SHARDS = "shards"
UNITS = "units"
IBM1 = "ibm1.parquet"
# These two are read only by a later `extract` into the same folder.
PARSED = "parsed"  # the parser's output, if dbics ran one
ORTHOGRAPHY_COUNTS = "orthography-counts.parquet"
_TEXT_MODELS = (
    CUTTING_FILE,
    ORTHOGRAPHY_FILE,
    KNOWN_WORDS_FILE,
    MORPHOLOGY_FILE,
    COMPOUNDS_FILE,
    *MEANINGS_FILES,
)

WORD_COLUMNS = ("source", "tags", "relations", "target", "target_tags")  # each has a vocabulary
PAIR_COLUMNS = (*WORD_COLUMNS, "heads", "links")


def ibm1_id_counts(folder: UPath, max_words: int) -> tuple[int, int]:
    """The numbers of source and of target ids in an IBM-1 table for the folder's vocabularies.

    The table tells apart only the `max_words` commonest words of each side.
    """
    max_ids = FIRST_WORD + max_words
    source_ids = min(Vocabulary.load(folder, "source").size, max_ids)
    target_ids = min(Vocabulary.load(folder, "target").size, max_ids)
    return source_ids, target_ids


class DataFolder:
    """A finished data folder, whose files have been checked against its manifest."""

    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self.manifest = verify_folder(folder, "data")

    @property
    def preprocessing(self) -> Preprocessing:
        """How the corpus was cut into tokens and parsed."""
        return Preprocessing.of(self.manifest)

    def require_trees(self, model: str, hint: str = "") -> None:
        """Refuse to train a model that needs trees if the corpus has none.

        `hint` names another way out, as a clause that can follow "or": "use --context window".
        """
        if self.preprocessing.has_trees:
            return
        message = (
            f"{model} needs source trees, and {self.folder} has none: "
            "run `dbics extract` with --trees or with a parser"
        )
        raise DbicsError(f"{message}, or {hint}" if hint else message)

    def files(self, subfolder: str) -> list[UPath]:
        """The files in a subfolder such as `SHARDS`, in the order of their names."""
        names = sorted(self.manifest.files)
        return [self.folder / name for name in names if name.startswith(f"{subfolder}/")]

    def vocabulary(self, column: str) -> Vocabulary:
        """The vocabulary of one of the `WORD_COLUMNS`."""
        return Vocabulary.load(self.folder, column)

    def reader(self, columns: Sequence[str]) -> ShardReader:
        """A reader of these columns of the shards, which are some or all of `PAIR_COLUMNS`."""
        vocabularies = {name: self.vocabulary(name) for name in columns if name in WORD_COLUMNS}
        return ShardReader(columns, vocabularies)

    def copy_aligner(self, folder: UPath) -> None:
        """Copy the aligner into a model's folder, to link hypotheses that come without links.

        The rules go with it by which the words that it knows were cut.
        """
        for path in self.files(ALIGNER_FOLDER):
            copy_path(path, folder / ALIGNER_FOLDER / path.name)
        self._copy_files([CUTTING_FILE], folder)

    def copy_text_models(self, folder: UPath) -> None:
        """Copy all that the corpus taught of its languages into a tables folder."""
        self._copy_files(_TEXT_MODELS, folder)

    def _copy_files(self, names: Sequence[str], folder: UPath) -> None:
        """Copy those of some files that the data folder has into another folder."""
        for name in names:
            if name in self.manifest.files:
                copy_path(self.folder / name, folder / name)

    @property
    def has_units(self) -> bool:
        """Whether the folder holds units, their noise and the IBM-1 table: it has all or none."""
        return IBM1 in self.manifest.files

    def unit_file(self, shard: UPath) -> UPath:
        """The file with a shard's units and noise, which has the same rows and row groups.

        In format version 1 they are further columns of the shard itself.
        """
        if self.manifest.format_version == 1:
            return shard
        return self.folder / UNITS / shard.name

    def ibm1(self) -> Lexicon:
        """The IBM-1 table t(target word | source word) of a folder that has units."""
        id_counts = ibm1_id_counts(self.folder, self.manifest.settings["ibm1_vocabulary"])
        return Lexicon.load(self.folder / IBM1, *id_counts)


@dataclass(frozen=True)
class ShardReader:
    """Reads a shard's pairs as hypotheses: each target is the one translation of its source.

    Only `columns` are read, and the other parts of the hypotheses have empty rows. A corpus
    without trees has flat ones. A reader pickles, so that a stage can take it to a worker.
    """

    columns: Sequence[str]
    vocabularies: dict[str, Vocabulary]  # for those of the columns that hold words

    def __call__(self, shard: UPath) -> Hypotheses:
        """Read the pairs of a shard's file."""
        return self.decoded(read_batch(shard, self.columns))

    def decoded(self, batch: pa.RecordBatch) -> Hypotheses:
        """The pairs in some rows of a shard, with their ids turned back into words."""
        trees = Trees(
            words=self._text(batch, "source"),
            heads=self._integers(batch, "heads"),
            tags=self._text(batch, "tags"),
            relations=self._text(batch, "relations"),
        )
        target = self._text(batch, "target")
        target_tags = self._text(batch, "target_tags")
        return Hypotheses(
            trees=trees,
            sentence=np.arange(len(batch)),
            target=target,
            links=self._integers(batch, "links", width=2),
            phrases=Hypotheses.unsegmented_phrases(trees.heads.lengths, target.codes),
            tags=target_tags if target_tags.spellings else None,
        )

    def _integers(self, batch: pa.RecordBatch, column: str, width: int | None = None) -> Ragged:
        """A column's rows of integers, or empty rows if this reader leaves the column out."""
        if column not in self.columns:
            return Ragged.empty(len(batch), width)
        return Ragged.from_arrow(batch[column], width)

    def _text(self, batch: pa.RecordBatch, column: str) -> Text:
        """A column of vocabulary ids as words."""
        ids = self._integers(batch, column)
        if len(ids.values) == 0:
            return Text(ids, [])
        return self.vocabularies[column].decode(ids)
