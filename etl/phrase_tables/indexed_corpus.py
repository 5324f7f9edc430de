"""An aligned corpus that makes its phrase pairs on demand.

A corpus has about five distinct pairs for each of its words, so it is far smaller than its table.
A suffix array finds a source phrase's occurrences, and the pairs are extracted from all of them.
Each token stores what their scores need from the rest of the corpus, so they are the table's own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.arrow import PHRASE_OCCURRENCES
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import as_vectors, join_rows
from ..runtime.packing import COUNT_SCALE, PROBABILITY_SCALE, narrowed, pack_arrays, unpack_arrays
from .counting import count_pairs
from .phrase_spans import AlignedSentences
from .suffix_array import PhraseRanges, SuffixArray

_UNKNOWN_WORD = -1  # which no token has
_CHUNK_OCCURRENCES = 100_000  # about how many are counted at once, which bounds the memory


class Tokens(NamedTuple):
    """The tokens of one column of a corpus, with all its sentences end to end."""

    words: Array  # [tokens]: indices of the spellings
    spellings: pa.Array  # distinct, and as a table spells them

    def spell(self, phrases: Ragged) -> pa.Array:
        """Each row of tokens as a phrase."""
        return join_rows(self.spellings, phrases.with_values(self.words[phrases.values]), " ")


class IndexedCorpus:
    """Gives the pairs of any source phrase, counted but not yet scored. Threads may share one."""

    def __init__(
        self,
        sentences: AlignedSentences,
        tokens: Mapping[str, Tokens],
        lexical_factors: Mapping[str, Array],
        target_counts: Array,
        suffix_positions: Array | None = None,
    ) -> None:
        """`tokens` has the columns `source`, `target` and, if there are any, `target_tags`.

        `lexical_factors` has each side's bytes on the PROBABILITY_SCALE, one for each token.
        `target_counts` is [most words in a phrase, target tokens], on the COUNT_SCALE: c(e) of the
        phrase that has each length and starts with each token.
        """
        self._sentences = sentences
        self._tokens = tokens
        self._lexical_factors = lexical_factors
        self._target_counts = target_counts
        self._max_words = len(target_counts)
        source = tokens["source"]
        self._suffixes = SuffixArray(source.words, suffix_positions)
        self._id_of_word = {word: index for index, word in enumerate(source.spellings.to_pylist())}

    @classmethod
    def unpacked(cls, stored: pa.RecordBatch) -> IndexedCorpus:
        """The corpus that was `packed`."""
        arrays = unpack_arrays(stored)
        numbers = {name: x.to_numpy() for name, x in arrays.items() if "spellings" not in name}
        links = numbers["links"].astype(np.int32).reshape(-1, 2)
        sentences = AlignedSentences(
            offsets_of(numbers["source_lengths"]),
            offsets_of(numbers["target_lengths"]),
            Ragged(links, offsets_of(numbers["link_counts"])),
        )
        columns = [name.removesuffix("_words") for name in numbers if name.endswith("_words")]
        tokens = {x: Tokens(numbers[f"{x}_words"], arrays[f"{x}_spellings"]) for x in columns}
        return cls(
            sentences=sentences,
            tokens=tokens,
            lexical_factors={side: numbers[f"{side}_factors"] for side in ("source", "target")},
            target_counts=numbers["target_counts"].reshape(-1, sentences.target_offsets[-1]),
            suffix_positions=numbers["suffixes"],
        )

    def packed(self) -> pa.RecordBatch:
        """The corpus as it is stored."""
        source_offsets, target_offsets, links = self._sentences
        arrays = {
            "source_lengths": narrowed(np.diff(source_offsets)),
            "target_lengths": narrowed(np.diff(target_offsets)),
            "link_counts": narrowed(links.lengths),
            "links": narrowed(links.values.ravel()),
            "target_counts": self._target_counts.ravel(),
            "suffixes": self._suffixes.positions,
        }
        for column, (words, spellings) in self._tokens.items():
            arrays |= {f"{column}_words": narrowed(words), f"{column}_spellings": spellings}
        for side, factors in self._lexical_factors.items():
            arrays[f"{side}_factors"] = factors
        return pack_arrays(arrays)

    def find(self, sources: pa.Array) -> PhraseRanges:
        """These source phrases, spelt as in a table. One that is too long occurs nowhere."""
        text = ByteSpans.from_arrow(sources).tokenised()
        ids = [self._id_of_word.get(word, _UNKNOWN_WORD) for word in text.spellings]
        phrases = text.map_tokens(np.array(ids, np.int32))
        found = self._suffixes.find(phrases)
        return found._replace(counts=found.counts * (found.lengths <= self._max_words))

    def distinct_sources(self) -> Iterator[PhraseRanges]:
        """All the source phrases, those of each length in turn."""
        return self._suffixes.distinct_phrases(self._max_words)

    def spell(self, sources: PhraseRanges) -> pa.Array:
        """These source phrases as a table spells them."""
        starts = self._suffixes.positions[sources.firsts]
        padded = self._tokens["source"]._replace(words=self._suffixes.words)
        return padded.spell(_tokens_between(starts, starts + sources.lengths))

    def counted_pairs(self, sources: PhraseRanges) -> pa.RecordBatch:
        """All the pairs of some distinct source phrases, as `count_pairs` gives them."""
        spans = self._sentences.phrase_spans(*self._suffixes.occurrences(sources), self._max_words)
        source = _tokens_between(spans["source_start"], spans["source_end"])
        target = _tokens_between(spans["target_start"], spans["target_end"])
        tags = self._tokens.get("target_tags")
        lexical = [self._lexical_weights("source", source), self._lexical_weights("target", target)]
        columns = {
            "source": self._tokens["source"].spell(source),
            "target": self._tokens["target"].spell(target),
            "tags": tags.spell(target) if tags else pa.repeat("", len(spans)),
            "links": spans["links"],
            "lexical": as_vectors(np.column_stack(lexical)),
            "orientations": as_vectors(spans["orientations"]),
        }
        target_counts = self._target_counts[target.lengths - 1, spans["target_start"]]
        occurrences = pa.record_batch(columns, PHRASE_OCCURRENCES)
        return count_pairs(occurrences, COUNT_SCALE.from_bytes(target_counts))

    def _lexical_weights(self, side: str, phrases: Ragged) -> Array:
        """The lexical weight of each row of a side's tokens: the product of their factors."""
        log_factors = PROBABILITY_SCALE.logs[self._lexical_factors[side][phrases.values]]
        return np.exp(phrases.with_values(log_factors).sums()).astype(np.float32)


def in_chunks(sources: PhraseRanges) -> list[PhraseRanges]:
    """Some phrases in consecutive chunks, at least one, whose pairs can be counted at once."""
    chunk_of_source = offsets_of(sources.counts)[:-1] // _CHUNK_OCCURRENCES
    cuts = np.flatnonzero(np.diff(chunk_of_source)) + 1
    return [sources.take(rows) for rows in np.split(np.arange(len(chunk_of_source)), cuts)]


def _tokens_between(starts: Array, ends: Array) -> Ragged:
    """A row for each span, with the indices of its tokens."""
    lengths = ends - starts
    return Ragged(concat_ranges(starts, lengths), offsets_of(lengths))
