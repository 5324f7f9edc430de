"""Target tags for hypotheses, with no tagger at hand: each word's likeliest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...etl.extraction.data_folder import SHARDS, DataFolder
from ...etl.runtime.files.parquet import read_batch, write_batch
from ...schemas.arrow import KEYED_COUNTS, WORD_TAGS
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from ...schemas.sentences import Hypotheses, Text
from ...schemas.symbols import FIRST_WORD, UNKNOWN
from .classes import count_pairs, induce_classes

TAGGED, INDUCED = "the tagger's", "induced classes"
_FILE = "target_tags.parquet"


@dataclass(frozen=True)
class Tagger:
    table: pa.RecordBatch  # WORD_TAGS; the first row's word is empty, and its tag is for all others
    origin: str  # TAGGED or INDUCED

    @staticmethod
    def origin_in(dataset: DataFolder) -> str:
        return TAGGED if len(dataset.vocabulary("target_tags").entries) else INDUCED

    @classmethod
    def learn(cls, dataset: DataFolder, classes: int, runner: Runner) -> Tagger:
        origin, words = cls.origin_in(dataset), dataset.vocabulary("target")
        if origin == TAGGED:
            counts = runner.sum_by_key(_count_tags, dataset.files(SHARDS), KEYED_COUNTS)
            chosen = _likeliest(counts, words.size) - FIRST_WORD
            tags = dataset.vocabulary("target_tags").entries["word"].take(chosen)
        else:
            tags = pa.array([f"C{at}" for at in induce_classes(dataset, classes, runner).tolist()])
        rows = np.array([UNKNOWN, *range(FIRST_WORD, len(tags))])
        spellings = pa.concat_arrays([pa.array([""]), words.entries["word"][: len(rows) - 1]])
        return cls(pa.record_batch([spellings, tags.take(rows)], WORD_TAGS), origin)

    @classmethod
    def load(cls, folder: UPath, origin: str) -> Tagger:
        return cls(read_batch(folder / _FILE), origin)

    def save(self, folder: UPath) -> None:
        write_batch(folder / _FILE, self.table)

    def tags(self, hypotheses: Hypotheses) -> Text:
        """Their own, if they carry any and the model was trained on a tagger's."""
        if hypotheses.tags and self.origin == TAGGED:
            return hypotheses.tags
        return self.likeliest(hypotheses.target)

    def likeliest(self, text: Text) -> Text:
        rows = pc.index_in(pa.array(text.spellings, pa.string()), self.table["word"]).fill_null(0)
        tags = self.table["tag"].take(rows).dictionary_encode()
        return Text(text.map_tokens(np.array(tags.indices)), tags.dictionary.to_pylist())


def _count_tags(pairs: pa.RecordBatch) -> pa.RecordBatch:
    return count_pairs(
        *(pairs[column].flatten().to_numpy() for column in ("target", "target_tags"))
    )


def _likeliest(counts: pa.Table, ids: int) -> Array:
    """Each word's commonest tag. An unknown word gets the one that most words have."""
    words, tags = np.divmod(counts["key"].to_numpy(), 1 << 32)
    order = np.lexsort((-counts["count"].to_numpy(), words))
    best = order[np.unique(words[order], return_index=True)[1]]
    chosen = np.full(ids, np.bincount(tags[best]).argmax())
    chosen[words[best]] = tags[best]
    return chosen
