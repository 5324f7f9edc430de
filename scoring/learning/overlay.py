"""Lays learnt phrase pairs over a system's phrase table, with a bonus that lets them win."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.phrase_tables.columns import (
    COUNTS_WIDTH,
    DIRECT_LEXICAL,
    DIRECT_PHRASE,
    INVERSE_LEXICAL,
    INVERSE_PHRASE,
    JOINT_COUNT,
    SCORES_WIDTH,
    SOURCE_COUNT,
)
from ...etl.phrase_tables.counting import format_link_masks, reordering_probabilities
from ...etl.runtime.columns import as_matrix, as_vectors
from ...etl.runtime.hashes import hash_strings
from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array
from ..decoding.phrase_lookup import BONUS_COLUMN, TableExtension
from .corrections import find_corrections
from .learnt_phrases import CountedPhrases, LearntPhrases

# These were chosen on the dev set of the English-French benchmark. A bonus is a log probability.
_LEARNT_WEIGHT = 5.0  # a learnt occurrence counts as so many of the corpus's
_GAIN_SHARE = 0.5  # of the log of a count's growth, which each source word earns
_CORRECTION_BONUS = 20.0  # outweighs a common word's long phrases and all the models together
_SINGLETON_DISCOUNT = 0.2  # about what Good-Turing leaves of a count of one
_WORD_PROBABILITY = 0.2  # stands for each word's factor in a lexical weight


@dataclass(frozen=True)
class LearntOverlay(TableExtension):
    """A `PhraseLookup` with the pairs of a table and those of learnt sentences."""

    learnt: LearntPhrases

    @property
    def longest_phrase(self) -> int:
        """The most words in the source of any pair."""
        return max(self.table.longest_phrase, MAX_PHRASE_WORDS)

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The table's pairs and the learnt ones, and the index of each pair's source."""
        built, built_sources = self.table.look_up(sources, most)
        learnt = self.learnt.count(sources)
        built_counts = as_matrix(built["counts"])
        source_counts = np.zeros(len(sources))  # in the system's corpus
        source_counts[built_sources] = built_counts[:, SOURCE_COUNT]

        rows = learnt.rows_among(built_sources, built["target"])  # [learnt pairs]
        is_new = rows < 0
        rows[is_new] = len(built) + np.arange(is_new.sum())
        added = _as_phrase_pairs(learnt, sources, source_counts).filter(is_new)
        pairs = pa.concat_batches([built, added])

        joint_counts = np.append(built_counts[:, JOINT_COUNT], np.zeros(len(added)))[rows]
        growth = np.log1p(_LEARNT_WEIGHT * learnt.counts / (joint_counts + 1))
        is_correction = find_corrections(learnt, sources, built, built_sources)
        bonuses = np.zeros(len(pairs))
        bonuses[rows] = _GAIN_SHARE * growth * learnt.source_lengths
        bonuses[rows] += _CORRECTION_BONUS * is_correction
        pair_sources = np.concatenate([built_sources, learnt.sources[is_new]])
        return pairs.append_column(BONUS_COLUMN, pa.array(bonuses)), pair_sources


def _as_phrase_pairs(
    learnt: CountedPhrases, sources: pa.Array, source_counts: Array
) -> pa.RecordBatch:
    """Learnt pairs as PHRASE_PAIRS, with the scores of a pair that a corpus has once."""
    pair_count = len(learnt.keys)
    spans = learnt.spans
    learnt_totals = np.bincount(learnt.sources, learnt.counts)[learnt.sources]
    shares = learnt.counts / (source_counts[learnt.sources] + learnt_totals)
    scores = np.zeros((pair_count, SCORES_WIDTH), np.float32)
    scores[:, INVERSE_PHRASE] = _SINGLETON_DISCOUNT
    scores[:, DIRECT_PHRASE] = _SINGLETON_DISCOUNT * shares
    scores[:, INVERSE_LEXICAL] = _WORD_PROBABILITY**learnt.source_lengths
    scores[:, DIRECT_LEXICAL] = _WORD_PROBABILITY ** (spans["target_end"] - spans["target_start"])
    orientations = spans["orientations"]
    reordering = reordering_probabilities(np.arange(pair_count), orientations, np.ones(pair_count))

    pair_sources = sources.take(learnt.sources)
    columns = {
        "key": hash_strings(pair_sources),
        "source": pair_sources,
        "target": learnt.targets,
        "tags": pc.replace_substring_regex(learnt.targets, "[^ ]+", "_"),
        "links": format_link_masks(spans["links"]),
        "scores": as_vectors(scores),
        "reordering": as_vectors(reordering),
        "counts": as_vectors(np.ones((pair_count, COUNTS_WIDTH), np.float32)),
    }
    return pa.record_batch([columns[name] for name in PHRASE_PAIRS.names], PHRASE_PAIRS)
