"""The folder that `extract` writes and every model trains from."""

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
from ..alignment.aligner import ALIGNER
from ..alignment.lexicon import Lexicon
from ..runtime.files.manifests import verify_folder
from ..runtime.files.outputs import atomic_write
from ..runtime.files.parquet import read_batch
from ..text.vocabulary import Vocabulary

SHARDS, IBM1 = "shards", "ibm1.parquet"
WORD_COLUMNS = ("source", "tags", "relations", "target", "target_tags")
PAIR_COLUMNS = (*WORD_COLUMNS, "heads", "links")


def ibm1_ids(folder: UPath, words: int) -> tuple[int, int]:
    """How many source and target ids an IBM-1 table of this many words a side has."""
    source, target = (Vocabulary.load(folder, side).size for side in ("source", "target"))
    return min(source, FIRST_WORD + words), min(target, FIRST_WORD + words)


def load_ibm1(folder: UPath, words: int) -> Lexicon:
    return Lexicon.load(folder / IBM1, *ibm1_ids(folder, words))


class DataFolder:
    def __init__(self, folder: UPath) -> None:
        self.folder, self.manifest = folder, verify_folder(folder, "data")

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
        names = sorted(self.manifest.files)
        return [self.folder / name for name in names if name.startswith(f"{subfolder}/")]

    def vocabulary(self, column: str) -> Vocabulary:
        return Vocabulary.load(self.folder, column)

    def ibm1(self) -> Lexicon:
        return load_ibm1(self.folder, self.manifest.settings["ibm1_vocabulary"])

    def reader(self, columns: Sequence[str]) -> ShardReader:
        return ShardReader(columns, {c: self.vocabulary(c) for c in columns if c in WORD_COLUMNS})

    def copy_aligner(self, folder: UPath) -> None:
        """A model takes the aligner along, for hypotheses that come without links."""
        for path in self.files(ALIGNER):
            with atomic_write(folder / ALIGNER / path.name) as file:
                file.write(path.read_bytes())


@dataclass(frozen=True)
class ShardReader:
    """Reads a shard's pairs as the hypotheses of their own sources. Other columns are empty."""

    columns: Sequence[str]
    vocabularies: dict[str, Vocabulary]

    def __call__(self, shard: UPath) -> Hypotheses:
        return self.decoded(read_batch(shard, self.columns))

    def decoded(self, batch: pa.RecordBatch) -> Hypotheses:
        def rows(column: str, width: int | None = None) -> Ragged:
            if column not in self.columns:
                return Ragged.empty(len(batch), width)
            return Ragged.from_arrow(batch[column], width)

        def text(column: str) -> Text:
            ids = rows(column)
            return self.vocabularies[column].decode(ids) if len(ids.values) else Text(ids, [])

        trees = Trees(text("source"), rows("heads"), text("tags"), text("relations"))
        target, tags = text("target"), text("target_tags")
        phrases = Hypotheses.unsegmented_phrases(trees.heads.lengths, target.codes)
        links, sentences = rows("links", 2), np.arange(len(batch))
        return Hypotheses(
            trees, sentences, target, links, phrases, tags if tags.spellings else None
        )
