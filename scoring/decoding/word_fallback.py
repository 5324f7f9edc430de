"""Translations for words that the corpus has, but only inside longer phrase pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.formats.escapes import escape, unescape
from ...etl.runtime.columns import as_vectors
from ...etl.runtime.hashes import hash_strings
from ...etl.writing.morphology.known_words import KnownWords
from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.ragged import Array
from ...schemas.symbols import ORIENTATIONS
from .phrase_lookup import TableExtension

_TRANSLATION_PROBABILITY = 0.05  # low, so that a phrase pair which holds the word usually wins
# How long a word's translation may be, in bytes of UTF-8, which evens out the scripts.
_MAX_GROWTH = 2
_SPARE_BYTES = 6


@dataclass(frozen=True)
class WordFallback(TableExtension):
    """A `PhraseLookup` in which a known word without a pair of its own gets its usual translation.

    The decoder would otherwise copy the word, and so leave it in the source language.
    """

    known_words: KnownWords

    def look_up(self, sources: pa.Array, most: int) -> tuple[pa.RecordBatch, Array]:
        """The table's pairs and the fallback's, and the index of each pair's source."""
        pairs, pair_sources = self.table.look_up(sources, most)
        has_pair = np.bincount(pair_sources, minlength=len(sources)) > 0
        is_one_word = pc.count_substring(sources, " ").to_numpy() == 0
        missing = np.flatnonzero(is_one_word & ~has_pair)
        added_sources = []
        targets = []
        for index, source in zip(missing, sources.take(missing).to_pylist(), strict=True):
            known = self.known_words.get(unescape(source))
            if known and known.translation and not _is_compound(known.translation, source):
                added_sources.append(index)
                targets.append(escape(known.translation))
        added = np.array(added_sources, np.int64)
        all_pairs = pa.concat_batches([pairs, _word_pairs(sources.take(added), targets)])
        return all_pairs, np.concatenate([pair_sources, added])


def _is_compound(translation: str, source: str) -> bool:
    """Whether a target word is so long that it must translate its source word's neighbours too."""
    return len(translation.encode()) > _MAX_GROWTH * len(source.encode()) + _SPARE_BYTES


def _word_pairs(sources: pa.Array, targets: list[str]) -> pa.RecordBatch:
    """PHRASE_PAIRS of one word a side, in which every orientation is as likely as any other."""
    count = len(targets)
    columns = {
        "key": hash_strings(sources),
        "source": sources,
        "target": targets,
        "tags": [""] * count,
        "links": ["0-0"] * count,
    }
    values = {"scores": _TRANSLATION_PROBABILITY, "reordering": 1 / ORIENTATIONS, "counts": 1}
    for name, value in values.items():
        width = PHRASE_PAIRS.field(name).type.list_size
        columns[name] = as_vectors(np.full((count, width), value, np.float32))
    return pa.record_batch([columns[name] for name in PHRASE_PAIRS.names], PHRASE_PAIRS)
