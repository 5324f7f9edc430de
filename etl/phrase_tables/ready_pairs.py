"""The pairs that a compact table stores ready-made: each common source phrase's likeliest.

A common phrase has too many occurrences to extract from whenever it is looked up.
"""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Array
from ..runtime.hashes import hash_strings
from ..runtime.runners.shuffle import part_path, write_ipc_batches
from ..runtime.threads import ordered_map
from .compact import compacted
from .indexed_corpus import IndexedCorpus, in_chunks
from .scoring import counts_of_counts, good_turing_discounts, score_pairs
from .suffix_array import PhraseRanges
from .table import part_of, sort_pairs

RARE_OCCURRENCES = 10  # a source phrase with more is common
MOST_TRANSLATIONS = 30  # of a common source phrase; more change no BLEU
_PART_TOKENS = 2_000_000  # of the corpus's target side for each part, which is made in memory
_SAMPLE_TOKENS = 100_000  # Good-Turing counts about as many pairs as a corpus of this size has


def write_ready_pairs(corpus: IndexedCorpus, token_count: int, folder: UPath) -> dict[str, Any]:
    """Write the parts of a compact table. Returns the counts for its manifest.

    The discounts, and the number of pairs that the table gives, are estimated from a sample of the
    distinct source phrases, unless the corpus is small.
    """
    sample_step = 1 + token_count // _SAMPLE_TOKENS
    sample = []
    common = []
    for sources in corpus.distinct_sources():
        sample += in_chunks(sources.take(slice(sample_step // 2, None, sample_step)))
        common.append(sources.take(sources.counts > RARE_OCCURRENCES))
    pairs_by_count = np.sum(list(ordered_map(partial(_pairs_by_count, corpus), sample)), axis=0)
    discounts = good_turing_discounts(pairs_by_count)

    part_count = 1 + token_count // _PART_TOKENS
    sources = PhraseRanges.joined(common)
    part_of_source = part_of(hash_strings(corpus.spell(sources)), part_count)
    for part in range(part_count):
        chunks = in_chunks(sources.take(part_of_source == part))
        pairs = pa.concat_batches(ordered_map(partial(_likeliest_pairs, corpus, discounts), chunks))
        write_ipc_batches(part_path(folder, part), [compacted(sort_pairs(pairs))], compress=True)
    return {
        "pairs": sample_step * int(pairs_by_count.sum()),
        "parts": part_count,
        "discounts": discounts.tolist(),
        "rare_occurrences": RARE_OCCURRENCES,
    }


def _pairs_by_count(corpus: IndexedCorpus, sources: PhraseRanges) -> Array:
    """How many of these source phrases' pairs occur once, twice and so on, from index 1."""
    return counts_of_counts(corpus.counted_pairs(sources))["count"].to_numpy()


def _likeliest_pairs(
    corpus: IndexedCorpus, discounts: Array, sources: PhraseRanges
) -> pa.RecordBatch:
    """The MOST_TRANSLATIONS likeliest PHRASE_PAIRS of each source phrase."""
    pairs = sort_pairs(score_pairs(discounts, corpus.counted_pairs(sources)))
    keys = pairs["key"].to_numpy()
    ranks = np.arange(len(keys)) - np.searchsorted(keys, keys)
    return pairs.filter(ranks < MOST_TRANSLATIONS)
