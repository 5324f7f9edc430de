"""A unigram tagger for the target side, so that hypotheses can be tagged with no tagger at hand."""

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
from .pair_keys import count_pairs, first_ids, second_ids
from .word_classes import induce_classes

# Where the tags came from, in the words that a model's manifest stores.
FROM_TAGGER = "the tagger's"
FROM_CLASSES = "induced classes"

_FILE = "target_tags.parquet"
_UNKNOWN_WORD_ROW = 0  # its word is empty, and its tag is for every word that is not listed


@dataclass(frozen=True)
class Tagger:
    """Gives each target word one tag: its commonest in training, or else its induced class."""

    table: pa.RecordBatch  # WORD_TAGS
    origin: str  # FROM_TAGGER or FROM_CLASSES

    @staticmethod
    def origin_in(dataset: DataFolder) -> str:
        """FROM_TAGGER if the data folder has target tags, and FROM_CLASSES if it has none."""
        return FROM_TAGGER if len(dataset.vocabulary("target_tags").entries) else FROM_CLASSES

    @classmethod
    def learn(cls, dataset: DataFolder, class_count: int, runner: Runner) -> Tagger:
        """Learn from a data folder's target tags, or else induce `class_count` word classes."""
        origin = cls.origin_in(dataset)
        vocabulary = dataset.vocabulary("target")
        if origin == FROM_TAGGER:
            counts = runner.sum_by_key(_count_word_tag_pairs, dataset.files(SHARDS), KEYED_COUNTS)
            tag_ids = _commonest_tags(counts, vocabulary.size)
            tag_of_id = dataset.vocabulary("target_tags").entries["word"].take(tag_ids - FIRST_WORD)
        else:
            classes = induce_classes(dataset, class_count, runner)
            tag_of_id = pa.array([f"C{word_class}" for word_class in classes.tolist()])

        word_ids = range(FIRST_WORD, len(tag_of_id))  # only the commoner words have classes
        words = pa.concat_arrays([pa.array([""]), vocabulary.entries["word"][: len(word_ids)]])
        tags = tag_of_id.take(np.array([UNKNOWN, *word_ids]))
        return cls(pa.record_batch([words, tags], WORD_TAGS), origin)

    @classmethod
    def load(cls, folder: UPath, origin: str) -> Tagger:
        """The tagger of a model folder, whose manifest gives the origin."""
        return cls(read_batch(folder / _FILE), origin)

    def save(self, folder: UPath) -> None:
        """Write the table into a model folder."""
        write_batch(folder / _FILE, self.table)

    def tags(self, hypotheses: Hypotheses) -> Text:
        """The tags of the hypotheses' target words.

        Tags that the hypotheses carry are used if the model was trained on a tagger's. Otherwise
        each word gets its likeliest.
        """
        if hypotheses.tags and self.origin == FROM_TAGGER:
            return hypotheses.tags
        return self.likeliest_tags(hypotheses.target)

    def likeliest_tags(self, text: Text) -> Text:
        """The text with each word replaced by its tag in the table. Unknown words share a tag."""
        spellings = pa.array(text.spellings, pa.string())
        rows = pc.index_in(spellings, self.table["word"]).fill_null(_UNKNOWN_WORD_ROW)
        tags = self.table["tag"].take(rows).dictionary_encode()  # [spellings]
        return Text(text.map_tokens(np.array(tags.indices)), tags.dictionary.to_pylist())


def _count_word_tag_pairs(shard: pa.RecordBatch) -> pa.RecordBatch:
    """How often each target word of a shard has each tag, keyed by the pair of their ids."""
    words = shard["target"].flatten().to_numpy()
    tags = shard["target_tags"].flatten().to_numpy()
    return count_pairs(words, tags)


def _commonest_tags(pair_counts: pa.Table, vocabulary_size: int) -> Array:
    """The id of each word id's commonest tag, from the counts of packed (word, tag) pairs.

    An id that was never seen, such as the unknown word's, gets the tag that most words get.
    """
    keys = pair_counts["key"].to_numpy()
    words = first_ids(keys)
    tags = second_ids(keys)
    by_word_then_count = np.lexsort((-pair_counts["count"].to_numpy(), words))
    _, first_of_word = np.unique(words[by_word_then_count], return_index=True)
    commonest_pairs = by_word_then_count[first_of_word]

    default_tag = np.bincount(tags[commonest_pairs]).argmax()
    tag_of_word = np.full(vocabulary_size, default_tag)
    tag_of_word[words[commonest_pairs]] = tags[commonest_pairs]
    return tag_of_word
