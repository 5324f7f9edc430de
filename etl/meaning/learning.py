"""Learns a corpus's `Meanings` from its aligned pairs, with no knowledge of either language."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.ragged import Ragged
from ..runtime.distinct import distinct_rows
from ..runtime.files.parquet import read_batch
from ..text.vocabulary import Vocabulary
from .causes import estimate_causes
from .cells import Cells
from .importance import weigh_words
from .meanings import (
    CODE_BITS,
    Meanings,
)
from .needs import needed_words

_SAMPLE_SHARDS = 10
_SAMPLE_CELLS = 6_000_000  # of their shortest pairs, which teach the most for their cost

# These were chosen on the German and Russian catalogues' dev module.
_LEAST_RATE = 0.03  # at which one of two counterparts brings about the other
_LEAST_SHARE = 0.4  # of a token, that its counterpart must have brought about
_LEAST_PREFIX_SHARE = 0.05  # the same, where a prefix may stand for a common word
_STRONG_RATE = 0.1
_SURE_SHARE = 0.8  # a strong counterpart is sure if it has this share, or is linked


def learn_meanings(
    shards: Sequence[UPath], source_words: Vocabulary, target_words: Vocabulary
) -> Meanings | None:
    """The meanings in some shards of ENCODED_PAIRS, unless those show no counterparts at all."""
    source_ids, target_ids, links = _sample(shards)
    source_text = source_words.decode(source_ids)
    target_text = target_words.decode(target_ids)
    source, target = source_text.codes, target_text.codes
    cells = Cells.of_pairs(source, target, links)
    cell_words = np.column_stack([source.values[cells.source], target.values[cells.target]])
    word_pairs, first_cells = distinct_rows(cell_words)

    forward = estimate_causes(source, target, cells, word_pairs)
    backward = estimate_causes(target, source, cells.reversed(), word_pairs)
    strengths = np.maximum(forward.rates, backward.rates)  # [word pairs]
    shares = np.maximum(forward.shares, backward.shares)  # [cells]
    is_counterpart = (strengths[word_pairs] >= _LEAST_RATE) & (shares >= _LEAST_SHARE)
    has_strong_rate = strengths[word_pairs] >= _STRONG_RATE
    is_strong = is_counterpart & has_strong_rate
    if not is_strong.any():
        return None
    strong = cells.filter(is_strong)
    sure = cells.filter(is_strong & (cells.is_linked | (shares >= _SURE_SHARE)))
    source_side = weigh_words(source_text, source_words, strong.source, sure.source)
    target_side = weigh_words(target_text, target_words, strong.target, sure.target)

    is_source_key = source_side.is_key[cell_words[:, 0]]
    is_target_key = target_side.is_key[cell_words[:, 1]]
    # Such a word as "does" often stands near a negation, and must not pass for one.
    is_counterpart &= is_strong | ~(is_source_key | is_target_key)
    # A prefix may well stand for a negation that other rare words could explain too.
    may_be_prefix = is_source_key & target_side.has_prefix[cell_words[:, 1]]
    may_be_prefix |= is_target_key & source_side.has_prefix[cell_words[:, 0]]
    is_counterpart |= may_be_prefix & has_strong_rate & (shares >= _LEAST_PREFIX_SHARE)

    met = cells.filter(is_counterpart)
    kept_pairs, met_pairs = np.unique(word_pairs[is_counterpart], return_inverse=True)
    source_rows, target_rows = cell_words[first_cells[kept_pairs]].astype(np.int64).T
    columns = {
        "key": (source_rows << CODE_BITS) | target_rows,
        "strength": strengths[kept_pairs].clip(max=1).astype(np.float16),
        "source_needs": needed_words(source_side, target_side, met, met_pairs),
        "target_needs": needed_words(target_side, source_side, met.reversed(), met_pairs),
    }
    counterparts = pa.record_batch(columns).take(np.argsort(columns["key"]))
    return Meanings(source_side.as_words(), target_side.as_words(), counterparts)


def _sample(shards: Sequence[UPath]) -> tuple[Ragged, Ragged, Ragged]:
    """The source ids, the target ids and the links of the shortest pairs in some of the shards."""
    spaced = shards[:: math.ceil(len(shards) / _SAMPLE_SHARDS)]
    columns = ["source", "target", "links"]
    pairs = pa.concat_batches([read_batch(shard, columns) for shard in spaced])
    source_lengths = pairs["source"].value_lengths().to_numpy().astype(np.int64)
    cell_counts = source_lengths * pairs["target"].value_lengths().to_numpy()
    rising = np.argsort(cell_counts, kind="stable")
    pairs = pairs.take(rising[np.cumsum(cell_counts[rising]) <= _SAMPLE_CELLS])
    source, target = Ragged.from_arrow(pairs["source"]), Ragged.from_arrow(pairs["target"])
    return source, target, Ragged.from_arrow(pairs["links"], width=2)
