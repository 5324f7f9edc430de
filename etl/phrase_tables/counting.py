"""From a shard to the occurrences of phrase pairs, and from those to distinct pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from ...schemas.arrow import PHRASE_OCCURRENCES, PHRASE_PAIRS
from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, offsets_of
from ...schemas.symbols import ORIENTATIONS
from ..extraction.data_folder import ShardReader
from ..readers.pharaoh import format_pharaoh
from ..runtime.distinct import Distinct, distinct_rows, distinct_slices
from ..runtime.files.parquet import read_batch
from ..runtime.hashes import hashes_of
from ..text.columns import as_matrix, as_vectors
from ..text.spans import ByteSpans
from .lexical import WordTranslations
from .phrase_spans import extract_phrase_spans, unpack_links
from .spelling import PhraseSpeller

COLUMNS = ("source", "heads", "target", "target_tags", "links")

_SMOOTHING = 0.5  # added to each orientation's count


@dataclass(frozen=True)
class Extractor:
    read: ShardReader
    words: WordTranslations
    longest: int

    def __call__(self, shard: UPath) -> pa.RecordBatch:
        """PHRASE_OCCURRENCES"""
        pairs = self.read(shard)
        source, target = pairs.trees.words, pairs.target
        boxes = extract_phrase_spans(
            source.codes.offsets, target.codes.offsets, pairs.links, self.longest
        )
        spans = boxes["source"].T, boxes["target"].T
        factors = self.words.log_factors(read_batch(shard, ["source", "target", "links"]))
        lexical = [_products(logs, *span) for logs, span in zip(factors, spans, strict=True)]
        columns = [
            PhraseSpeller(source)(*spans[0]),
            PhraseSpeller(target)(*spans[1]),
            PhraseSpeller(pairs.tags)(*spans[1]) if pairs.tags else pa.repeat("", len(boxes)),
            boxes["links"],
            as_vectors(np.column_stack(lexical)),
            as_vectors(boxes["orientations"]),
        ]
        return pa.record_batch(columns, PHRASE_OCCURRENCES)


def count_pairs(occurrences: pa.RecordBatch) -> pa.RecordBatch:
    """PHRASE_PAIRS, from all the occurrences of some target phrases.

    The source's count and the two translation probabilities are left at zero.
    """
    keys, targets = hashes_of(occurrences["source"]), _distinct(occurrences["target"])
    pairs = distinct_rows(np.column_stack([_halves(keys), targets.codes]))
    masks, size = occurrences["links"].to_numpy(), len(pairs.first)
    chosen = _commonest(pairs, _as_moses_ranks(masks))
    tagged = bool(pc.any(pc.not_equal(occurrences["tags"], "")).as_py())
    chosen_tags = _commonest(pairs, hashes_of(occurrences["tags"])) if tagged else chosen

    scores, counts = np.zeros((size, 4), np.float32), np.zeros((size, 3), np.float32)
    scores[:, 1::2] = as_matrix(occurrences["lexical"])[chosen]
    counts[:, 0] = np.bincount(targets.codes)[targets.codes[chosen]]
    counts[:, 2] = np.bincount(pairs.codes)
    cells = (2 * pairs.codes[:, None] + [0, 1]) * ORIENTATIONS
    cells += as_matrix(occurrences["orientations"])
    seen = np.bincount(cells.reshape(-1), minlength=2 * ORIENTATIONS * size).astype(np.float32)
    reordering = seen.reshape(-1, 2 * ORIENTATIONS) + _SMOOTHING
    reordering /= counts[:, 2:] + ORIENTATIONS * _SMOOTHING
    distinct_masks, mask_codes = np.unique(masks[chosen], return_inverse=True)
    columns = [
        keys[chosen],
        *(occurrences[side].take(chosen) for side in ("source", "target")),
        occurrences["tags"].take(chosen_tags),
        format_pharaoh(unpack_links(distinct_masks)).take(mask_codes),
        *map(as_vectors, (scores, reordering, counts)),
    ]
    return pa.record_batch(columns, PHRASE_PAIRS)


def _products(logs: Array, start: Array, end: Array) -> Array:
    """Summed as integers, so that a result does not depend on the rest of the shard."""
    sums = offsets_of(np.round(logs * 2**32).astype(np.int64))
    return np.exp((sums[end] - sums[start]) / 2**32).astype(np.float32)


def _halves(numbers: Array) -> Array:
    return numbers.view(np.int32).reshape(-1, 2)


def _distinct(strings: pa.Array) -> Distinct:
    return distinct_slices(*ByteSpans.from_arrow(strings))


def _commonest(pairs: Distinct, variants: Array) -> Array:
    """For each pair, an occurrence of its commonest variant; the greatest on a tie."""
    chosen = pairs.first.copy()
    differs = variants != variants[pairs.first][pairs.codes]
    rows = np.flatnonzero(np.bincount(pairs.codes, differs)[pairs.codes])
    codes, first = distinct_rows(np.column_stack([pairs.codes[rows], _halves(variants[rows])]))
    rows = rows[first]
    rows = rows[np.lexsort((variants[rows], np.bincount(codes), pairs.codes[rows]))]
    last = np.diff(pairs.codes[rows], append=-1) != 0
    chosen[pairs.codes[rows[last]]] = rows[last]
    return chosen


def _as_moses_ranks(masks: Array) -> Array:
    """Moses compares links by target word, and a word's by their sorted source positions."""
    width = MAX_PHRASE_WORDS
    lists = unpack_links(np.arange(1 << width)).to_lists()
    rank = np.argsort(sorted(range(1 << width), key=lists.__getitem__))
    ranks = np.zeros_like(masks)
    for word in range(width):
        ranks = ranks << width | rank[masks >> width * word & (1 << width) - 1]
    return ranks
