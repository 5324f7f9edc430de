"""The phrase pairs of learnt sentences, which are counted only when their source is looked up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...etl.formats.annotations.pharaoh import parse_pharaoh
from ...etl.formats.lines.spans import ByteSpans
from ...etl.phrase_tables.phrase_spans import extract_phrase_spans
from ...etl.phrase_tables.spelling import PhraseSpeller
from ...etl.runtime.hashes import hash_strings
from ...schemas.limits import MAX_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Text
from .learnt_pair import AnalysedSentence

_SAMPLE_SIZE = 20  # of a source phrase's occurrences, the newest, which are counted
_DECAY = 0.8  # an occurrence counts this much of the next newer one
_SOURCE_SHIFT = 32  # similar phrases' hashes differ in their low bits, so an index goes above them


class LinkedCorpus(NamedTuple):
    """Sentence pairs with their links."""

    source: Text
    target: Text
    links: Ragged  # [links, 2] for each pair

    @classmethod
    def of(cls, sentences: Sequence[AnalysedSentence]) -> "LinkedCorpus":
        """The corpus of some sentence pairs, given as they are stored."""
        columns = pa.RecordBatch.from_pylist(list(sentences))
        links, _ = parse_pharaoh(ByteSpans.from_arrow(columns["links"]))
        source = ByteSpans.from_arrow(columns["source"]).tokenised()
        target = ByteSpans.from_arrow(columns["target"]).tokenised()
        return cls(source, target, links)


class CountedPhrases(NamedTuple):
    """The distinct learnt pairs of some source phrases. Each field has a row for a pair."""

    sources: Array  # the index of its source among those that were looked up
    targets: pa.Array
    keys: Array  # as `_pair_keys` gives them
    counts: Array  # its occurrences, of which older ones count for less
    streaks: Array  # how many of its source's newest occurrences in a row are its own
    is_whole: Array  # whether its newest occurrence is a whole sentence pair
    has_unseen_word: Array  # whether its target has a word that the system's corpus lacks
    spans: Array  # the PHRASE_SPAN of its newest occurrence

    @property
    def source_lengths(self) -> Array:
        """The number of words in each pair's source."""
        return self.spans["source_end"] - self.spans["source_start"]

    def rows_among(self, source_indices: Array, targets: pa.Array) -> Array:
        """Where each pair is among some other distinct pairs, or -1 if it is not."""
        others = pa.array(_pair_keys(source_indices, targets))
        return np.array(pc.index_in(self.keys, others).fill_null(-1))


class LearntPhrases:
    """An index of every phrase pair's occurrences in some sentences, which come oldest first.

    `is_unseen` marks the target tokens that the system's corpus lacks.
    """

    def __init__(self, corpus: LinkedCorpus, is_unseen: Array) -> None:
        source, target, links = corpus
        self._sentence_offsets = source.codes.offsets
        self._unseen_before = offsets_of(is_unseen)  # [target tokens + 1]
        spans = extract_phrase_spans(
            source.codes.offsets, target.codes.offsets, links, MAX_PHRASE_WORDS
        )
        # A target that starts and ends with a linked word is the only one of its occurrence.
        is_linked = np.zeros(len(target.codes.values), bool)
        is_linked[target.codes.offsets[links.row_ids()] + links.values[:, 1]] = True
        self._spans = spans[is_linked[spans["target_start"]] & is_linked[spans["target_end"] - 1]]
        phrases = PhraseSpeller(source)(self._spans["source_start"], self._spans["source_end"])
        keys = hash_strings(phrases)
        self._order = np.argsort(keys, kind="stable")  # by source, and then from old to new
        self._keys = keys[self._order]
        self._spell_targets = PhraseSpeller(target)

    def count(self, sources: pa.Array) -> CountedPhrases:
        """The learnt pairs of these distinct source phrases, which are spelt as in a table."""
        keys = hash_strings(sources)
        starts = np.searchsorted(self._keys, keys, "left")
        ends = np.searchsorted(self._keys, keys, "right")
        sample_sizes = np.minimum(ends - starts, _SAMPLE_SIZE)
        source_of_occurrence = np.repeat(np.arange(len(sources)), sample_sizes)
        ages = concat_ranges(np.zeros_like(ends), sample_sizes)  # [occurrences]: 0 for the newest
        spans = self._spans[self._order[ends[source_of_occurrence] - 1 - ages]]

        targets = self._spell_targets(spans["target_start"], spans["target_end"])
        distinct_keys, newest, pair_of_occurrence = np.unique(
            _pair_keys(source_of_occurrence, targets), return_index=True, return_inverse=True
        )
        pair_spans = spans[newest]
        unseen_before = self._unseen_before[pair_spans["target_start"]]
        return CountedPhrases(
            sources=source_of_occurrence[newest],
            targets=targets.take(newest),
            keys=distinct_keys,
            counts=np.bincount(pair_of_occurrence, _DECAY**ages),
            streaks=np.bincount(pair_of_occurrence, _is_in_streak(pair_of_occurrence, ages)),
            is_whole=self._is_whole_sentence(pair_spans),
            has_unseen_word=self._unseen_before[pair_spans["target_end"]] > unseen_before,
            spans=pair_spans,
        )

    def _is_whole_sentence(self, spans: Array) -> Array:
        """Whether the source of each PHRASE_SPAN is all of its sentence."""
        offsets = self._sentence_offsets
        sentences = np.searchsorted(offsets, spans["source_start"], "right") - 1
        starts_sentence = spans["source_start"] == offsets[sentences]
        return starts_sentence & (spans["source_end"] == offsets[sentences + 1])


def _is_in_streak(pair_of_occurrence: Array, ages: Array) -> Array:
    """Whether each occurrence and all the newer ones of its source are of one pair."""
    newest = np.arange(len(ages)) - ages  # [occurrences]: the newest one of its source
    breaks_before = offsets_of(pair_of_occurrence != pair_of_occurrence[newest])
    return breaks_before[1:] == breaks_before[newest]


def _pair_keys(source_indices: Array, targets: pa.Array) -> Array:
    """A hash of each pair of a source phrase's index and a target phrase."""
    return hash_strings(targets) + (source_indices.astype(np.int64) << _SOURCE_SHIFT)
