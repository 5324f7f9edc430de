"""`Meanings`: what a phrase pair loses of its source, and what it says that its source does not.

A word that matters must have a counterpart on the other side. One that carries only a part of its
meaning, as *kann* does of *cannot*, needs the word that the corpus has for the rest.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import COUNTERPARTS, MEANINGFUL_WORDS
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses, Text
from ..runtime.files.parquet import read_batch, write_batch
from ..text.spelling import normalised
from .cells import Cells

_SOURCE_FILE = "meanings-source.parquet"
_TARGET_FILE = "meanings-target.parquet"
_COUNTERPARTS_FILE = "meanings.parquet"
MEANINGS_FILES = (_SOURCE_FILE, _TARGET_FILE, _COUNTERPARTS_FILE)

# How much a word matters.
OPTIONAL = 0  # translators often do without it, as without an article
MEANINGFUL = 1
ESSENTIAL = 2  # it is common, and all but never goes without a counterpart

NO_WORD = -1  # in the place of a word's row
CODE_BITS = 32  # a pair's key is its source word's row, and then its target word's in so many bits
_LEAST_BASE_LETTERS = 4  # of the word after a prefix
_LEAST_PREFIX_LETTERS = 2
_MOST_PREFIX_LETTERS = 10
_PROVEN_STRENGTH = 0.4  # more than two words get from meeting once
_USUAL_STRENGTH = 0.15  # of one of a word's usual translations


def base_of(word: str, rows: Mapping[str, int]) -> int:
    """The row of the longest word that ends a word, as *sorted* does *unsorted*, or NO_WORD."""
    last_cut = min(len(word) - _LEAST_BASE_LETTERS, _MOST_PREFIX_LETTERS)
    cuts = range(_LEAST_PREFIX_LETTERS, last_cut + 1)
    return next((rows[word[cut:]] for cut in cuts if word[cut:] in rows), NO_WORD)


@dataclass(frozen=True)
class MeaningfulWords:
    """The words of one side. Any other is meaningful if it has a letter, and is not well known."""

    table: pa.RecordBatch  # of MEANINGFUL_WORDS

    def look_up(self, text: Text) -> _KnownTokens:
        """What is known of each token of a text."""
        words = normalised(text, keep_case=False).spellings
        rows = np.array([self._rows.get(word, NO_WORD) for word in words], np.int64)
        importance = self.table["importance"].to_numpy()[rows]
        bases = self.table["base"].to_numpy()[rows].astype(np.int64)
        for code in np.flatnonzero(rows == NO_WORD):
            bases[code] = base_of(words[code], self._rows)
            importance[code] = MEANINGFUL if any(map(str.isalnum, words[code])) else OPTIONAL
        is_well_known = self.table["is_well_known"].to_numpy(False)[rows] & (rows != NO_WORD)
        codes = text.codes.values
        columns = rows, bases, importance, is_well_known
        return _KnownTokens(words, codes, *(column[codes] for column in columns))

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Each word's row of the table."""
        return {word: row for row, word in enumerate(self.table["word"].to_pylist())}


class _KnownTokens(NamedTuple):
    """The tokens of one side of some phrase pairs."""

    spellings: list[str]
    codes: Array  # [tokens]
    rows: Array  # [tokens]: of the side's table, or NO_WORD
    bases: Array  # [tokens]: the row of the word that it is after a prefix, or NO_WORD
    importance: Array  # [tokens]
    is_well_known: Array  # [tokens]: whether its counterparts were learnt from enough of its uses


class Judgement(NamedTuple):
    """How some phrase pairs keep their meaning. Each field has a row of tokens for each pair."""

    lost: Ragged  # for a source word, its importance if it lacks a counterpart, or else OPTIONAL
    gained: Ragged  # the same for a target word
    # For a source word that matters, the strength of its best counterpart from 0 to 1. Else 1.
    support: Ragged


@dataclass(frozen=True)
class Meanings:
    """A corpus's words with their importance, and which of them are counterparts."""

    source: MeaningfulWords
    target: MeaningfulWords
    counterparts: pa.RecordBatch  # of COUNTERPARTS, sorted by key

    @classmethod
    def load(cls, folder: UPath) -> Meanings | None:
        """Read them from a data or tables folder. Only that of a written corpus has any."""
        if not (folder / _COUNTERPARTS_FILE).is_file():
            return None
        source, target, counterparts = (read_batch(folder / name) for name in MEANINGS_FILES)
        return cls(MeaningfulWords(source), MeaningfulWords(target), counterparts)

    def save(self, folder: UPath) -> None:
        """Write them into a folder."""
        write_batch(folder / _SOURCE_FILE, self.source.table.cast(MEANINGFUL_WORDS), small=True)
        write_batch(folder / _TARGET_FILE, self.target.table.cast(MEANINGFUL_WORDS), small=True)
        write_batch(folder / _COUNTERPARTS_FILE, self.counterparts.cast(COUNTERPARTS), small=True)

    def judge(self, pairs: Hypotheses, spans: Array, is_new: Array) -> Judgement:
        """The judgement of phrase pairs, each of which translates a span [pairs, 2] of its source.

        The corpus cannot speak against the links of a pair that `is_new` to it.
        """
        source_text, links = _phrases(pairs, spans)
        source = self.source.look_up(source_text)
        target = self.target.look_up(pairs.target)
        cells = Cells.of_pairs(source_text.codes, pairs.target.codes, links)

        rows = self._find(source.rows[cells.source], target.rows[cells.target])
        is_in_new_pair = np.repeat(is_new, pairs.target.codes.lengths)[cells.target]
        is_trusted = _is_untested_link(source, target, cells, is_in_new_pair)
        is_counterpart = rows != NO_WORD
        is_trusted &= ~is_counterpart
        suspects = np.flatnonzero((is_trusted | self._is_unproven(rows)) & ~is_in_new_pair)
        refuted = suspects[self._drops_a_prefix(source, target, cells.filter(suspects))]
        is_trusted[refuted] = is_counterpart[refuted] = False

        trusted = cells.filter(is_trusted | _is_copy(source, target, cells))
        met = cells.filter(is_counterpart)
        counterparts = self.counterparts.take(rows[is_counterpart])

        source_needs = counterparts["source_needs"].to_numpy()
        target_needs = counterparts["target_needs"].to_numpy()
        lost = _missing(source, target, met, source_needs, trusted.source)
        gained = _missing(target, source, met.reversed(), target_needs, trusted.target)
        support = (source.importance == OPTIONAL).astype(np.float32)
        np.maximum.at(support, met.source, counterparts["strength"].to_numpy().astype(np.float32))
        return Judgement(
            lost=source_text.codes.with_values(lost),
            gained=pairs.target.codes.with_values(gained),
            support=source_text.codes.with_values(support),
        )

    def _find(self, source_rows: Array, target_rows: Array) -> Array:
        """The row among the counterparts of each two words, or NO_WORD."""
        keys = self.counterparts["key"].to_numpy()
        wanted = (source_rows << CODE_BITS) | target_rows
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[rows] == wanted, rows, NO_WORD)

    def _is_unproven(self, rows: Array) -> Array:
        """Whether each of some rows has two words that seem whole counterparts, on little proof."""
        columns = {name: self.counterparts[name].to_numpy() for name in COUNTERPARTS.names}
        is_whole = np.maximum(columns["source_needs"], columns["target_needs"]) == NO_WORD
        is_unproven = is_whole & (columns["strength"] < _PROVEN_STRENGTH)
        return np.logical_and(is_unproven[rows], rows != NO_WORD)

    def _drops_a_prefix(self, source: _KnownTokens, target: _KnownTokens, cells: Cells) -> Array:
        """Whether each cell's one word stands for what the other is without its prefix.

        So it is with *unacceptable* and the French *acceptable*, whatever a stray link says.
        """
        of_source_base = self._find(source.bases[cells.source], target.rows[cells.target])
        of_target_base = self._find(source.rows[cells.source], target.bases[cells.target])
        rows = np.column_stack([of_source_base, of_target_base])
        is_usual = self.counterparts["strength"].to_numpy()[rows] >= _USUAL_STRENGTH
        return np.any(is_usual & (rows != NO_WORD), axis=1)

    @cached_property
    def fused_targets(self) -> frozenset[str]:
        """The target words that mostly take two source words, as *ungültig* does *not valid*."""
        rows = self.counterparts["key"].to_numpy() & ((1 << CODE_BITS) - 1)
        strengths = self.counterparts["strength"].to_numpy().astype(np.float32)
        is_whole = self.counterparts["target_needs"].to_numpy() == NO_WORD
        votes = np.where(is_whole, -strengths, strengths)
        fused = np.flatnonzero(np.bincount(rows, votes) > 0)
        return frozenset(self.target.table["word"].take(fused).to_pylist())


def _phrases(pairs: Hypotheses, spans: Array) -> tuple[Text, Ragged]:
    """Each pair's source phrase, and its links with positions from that phrase's start."""
    words = pairs.trees.words
    starts, ends = spans.T
    tokens = concat_ranges(pairs.source_starts() + starts, ends - starts)
    phrases = Ragged(words.codes.values[tokens], offsets_of(ends - starts))
    links = pairs.links.values.copy()
    links[:, 0] -= np.repeat(starts, pairs.links.lengths)
    return Text(phrases, words.spellings), pairs.links.with_values(links)


def _is_copy(source: _KnownTokens, target: _KnownTokens, cells: Cells) -> Array:
    """Whether each cell has the same word on both sides."""
    numbers: dict[str, int] = {}
    in_source = np.array([numbers.setdefault(word, len(numbers)) for word in source.spellings])
    in_target = np.array([numbers.get(word, -1) for word in target.spellings])
    return np.equal(in_source[source.codes[cells.source]], in_target[target.codes[cells.target]])


def _is_untested_link(
    source: _KnownTokens, target: _KnownTokens, cells: Cells, is_new: Array
) -> Array:
    """Whether each cell links two meaningful words, of which too little is known to doubt that."""
    are_meaningful = np.minimum(source.importance[cells.source], target.importance[cells.target])
    are_well_known = source.is_well_known[cells.source] & target.is_well_known[cells.target]
    return np.logical_and(cells.is_linked & (is_new | ~are_well_known), are_meaningful)


def _missing(
    side: _KnownTokens, other: _KnownTokens, met: Cells, needs: Array, trusted: Array
) -> Array:
    """The importance of each token of one side whose meaning the other lacks, or else OPTIONAL.

    `met` are the cells of counterparts, with this side as their source, and each `needs` a word or
    NO_WORD. To keep only a part of a word that matters is to lose something essential. An optional
    word stands for another only if they are linked, since *auf* is near much besides *applied*.
    """
    present = np.sort((met.source << CODE_BITS) | other.rows[met.target])
    is_whole = needs == NO_WORD
    partial = np.flatnonzero(~is_whole)
    wanted = (met.source[partial] << CODE_BITS) | needs[partial]
    is_whole[partial] = present.take(np.searchsorted(present, wanted), mode="clip") == wanted

    counts = met.is_linked | (other.importance[met.target] != OPTIONAL)
    missing = side.importance.copy()
    in_part = met.source[counts]
    missing[in_part] = np.where(missing[in_part] == OPTIONAL, OPTIONAL, ESSENTIAL)
    missing[met.source[counts & is_whole]] = OPTIONAL
    missing[trusted] = OPTIONAL
    return missing
