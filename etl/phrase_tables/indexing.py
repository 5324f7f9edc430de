"""Makes the `IndexedCorpus` of a data folder, in memory."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array, Ragged
from ...schemas.symbols import FIRST_WORD
from ..extraction.data_folder import SHARDS, DataFolder
from ..runtime.files.parquet import read_batch
from ..runtime.packing import COUNT_SCALE, PROBABILITY_SCALE, narrowed
from ..runtime.threads import ordered_map
from .indexed_corpus import IndexedCorpus, Tokens
from .lexical import WordTranslations
from .phrase_spans import AlignedSentences, extract_phrase_spans
from .spelling import spell_words
from .suffix_array import SuffixArray

_COLUMNS = ("source", "target", "target_tags", "links")


class _Shard(NamedTuple):
    """A shard's pairs in word ids, and what its phrase pairs' scores need of each token."""

    pairs: pa.RecordBatch  # of _COLUMNS
    source_factors: Array  # [source tokens]: of lex(f|e), on the PROBABILITY_SCALE
    target_factors: Array  # [target tokens]: of lex(e|f)
    # [most words in a phrase, target tokens]: how many phrase spans have the target that has each
    # length and starts with each token
    span_counts: Array


def index_corpus(
    dataset: DataFolder, word_translations: WordTranslations, max_words: int
) -> IndexedCorpus:
    """The corpus of a data folder, for phrase pairs with at most `max_words` words on a side."""
    read_shard = partial(_read_shard, word_translations, max_words)
    batches, *token_arrays = zip(*ordered_map(read_shard, dataset.files(SHARDS)), strict=True)
    source_factors, target_factors, span_counts = map(np.hstack, token_arrays)
    pairs = pa.concat_batches(batches)

    columns = ["source", "target"]
    if len(dataset.vocabulary("target_tags").entries):
        columns.append("target_tags")
    tokens = {column: _tokens(dataset, pairs, column) for column in columns}
    return IndexedCorpus(
        sentences=_aligned_sentences(pairs),
        tokens=tokens,
        lexical_factors={"source": source_factors, "target": target_factors},
        target_counts=_target_counts(tokens["target"].words, span_counts),
    )


def _read_shard(word_translations: WordTranslations, max_words: int, shard: UPath) -> _Shard:
    """Read a shard, and extract its phrase spans in order to count them."""
    pairs = read_batch(shard, _COLUMNS)
    source_factors, target_factors = map(
        PROBABILITY_SCALE.logs_to_bytes, word_translations.log_factors(pairs)
    )
    spans = extract_phrase_spans(*_aligned_sentences(pairs), max_words)
    starts = spans["target_start"]
    shape = max_words, len(target_factors)
    cells = np.ravel_multi_index((spans["target_end"] - starts - 1, starts), shape)
    span_counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    return _Shard(pairs, source_factors, target_factors, narrowed(span_counts))


def _aligned_sentences(pairs: pa.RecordBatch) -> AlignedSentences:
    """The offsets and links of some rows of shards."""
    source, target = (Ragged.from_arrow(pairs[side]) for side in ("source", "target"))
    links = Ragged.from_arrow(pairs["links"], width=2)
    return AlignedSentences(source.offsets, target.offsets, links)


def _tokens(dataset: DataFolder, pairs: pa.RecordBatch, column: str) -> Tokens:
    """The tokens in a column of word ids. Words that a table spells alike become one."""
    words = spell_words(dataset.vocabulary(column).entries["word"].to_pylist()).dictionary_encode()
    vocabulary_rows = pairs[column].flatten().to_numpy() - FIRST_WORD
    return Tokens(words.indices.to_numpy()[vocabulary_rows], words.dictionary)


def _target_counts(words: Array, span_counts: Array) -> Array:
    """The `span_counts` of a target side, each summed over all the occurrences of its phrase.

    That sum is c(e). The result has the same shape, and is on the COUNT_SCALE.
    """
    suffixes = SuffixArray(words)
    target_counts = np.empty(span_counts.shape, np.uint8)
    for row, phrases in enumerate(suffixes.distinct_phrases(len(span_counts))):
        sorted_counts = span_counts[row, suffixes.positions]
        sums = np.add.reduceat(sorted_counts, phrases.firsts, dtype=np.float32)
        stored = np.repeat(COUNT_SCALE.to_bytes(sums), phrases.counts)
        # Where no phrase span lies, no count is read, and zeros compress best.
        target_counts[row, suffixes.positions] = stored * (sorted_counts > 0)
    return target_counts
