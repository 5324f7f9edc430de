"""The occurrences of phrase pairs in a shard: what Moses's `extract` writes a line for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import PHRASE_OCCURRENCES
from ..extraction.data_folder import ShardReader
from ..runtime.columns import as_vectors
from ..runtime.files.parquet import read_batch
from .lexical import WordTranslations, lexical_weights
from .phrase_spans import extract_phrase_spans
from .spelling import PhraseSpeller

SHARD_COLUMNS = ("source", "heads", "target", "target_tags", "links")


@dataclass(frozen=True)
class PhraseExtractor:
    """Extracts the phrase pairs of a data folder, a shard at a time."""

    read_shard: ShardReader  # of SHARD_COLUMNS
    word_translations: WordTranslations
    max_words: int  # on a side of a phrase pair

    def __call__(self, shard: UPath) -> pa.RecordBatch:
        """Every occurrence of a phrase pair in the shard, as PHRASE_OCCURRENCES."""
        pairs = self.read_shard(shard)
        source = pairs.trees.words
        target = pairs.target
        spans = extract_phrase_spans(
            source.codes.offsets, target.codes.offsets, pairs.links, self.max_words
        )
        source_starts = spans["source_start"]
        source_ends = spans["source_end"]
        target_starts = spans["target_start"]
        target_ends = spans["target_end"]

        word_ids = read_batch(shard, ["source", "target", "links"])
        source_factors, target_factors = self.word_translations.log_factors(word_ids)
        inverse_lexical = lexical_weights(source_factors, source_starts, source_ends)
        direct_lexical = lexical_weights(target_factors, target_starts, target_ends)

        if pairs.tags:
            tags = PhraseSpeller(pairs.tags)(target_starts, target_ends)
        else:
            tags = pa.repeat("", len(spans))
        columns = {
            "source": PhraseSpeller(source)(source_starts, source_ends),
            "target": PhraseSpeller(target)(target_starts, target_ends),
            "tags": tags,
            "links": spans["links"],
            "lexical": as_vectors(np.column_stack([inverse_lexical, direct_lexical])),
            "orientations": as_vectors(spans["orientations"]),
        }
        return pa.record_batch(columns, PHRASE_OCCURRENCES)
