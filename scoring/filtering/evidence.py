"""What a corpus's counts say of each token of a pair: is it translated, and of which language?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.alignment.aligner import AlignmentModel
from ...etl.alignment.cells import GridCells
from ...etl.alignment.estimation import estimate_model, expected_counts, run_em
from ...etl.alignment.grid import AlignmentGrid, alignment_grids
from ...etl.runtime.kernels import kernel
from ...etl.runtime.runners.sums import sum_batches
from ...etl.text.vocabulary import cap_ids
from ...schemas.arrow import ENCODED_BITEXT, KEYED_COUNTS
from ...schemas.ragged import Array, Ragged
from ...schemas.settings import AlignSettings
from ...schemas.symbols import EMPTY
from .tokens import STEM, EncodedPairs, column

_EM = AlignSettings(ibm1_iterations=2, hmm_iterations=2)  # more rounds find no more bad pairs
_SAME_STEM_COUNT = 1.0  # added to the count of a stem with itself, as the aligner does
_UNSEEN_COUNT = 0.5  # added to each stem's count on a side
_FREE_SHARE = 0.05  # of the times that even the most reliable word has no usual translation


class TokenEvidence(NamedTuple):
    """What is known of each token of one side. Every field is [tokens]."""

    # Log likelihood ratios of a translation against an unrelated sentence, by Model 1, in which
    # any word of the other side may account for the token, and by the words that it is linked to.
    anywhere: Array
    linked: Array
    own_count: Array  # of its stem on its own side of the corpus
    own_frequency: Array
    other_frequency: Array  # of its stem on the other side


@dataclass(frozen=True)
class CorpusCounts:
    """The counts of some pairs' stems, and of the links between them."""

    alignment: AlignmentModel
    stem_counts: Array  # [2, ids]: on the source side, and on the target side

    def evidence(self, pairs: EncodedPairs) -> tuple[TokenEvidence, TokenEvidence]:
        """The evidence on the source's tokens, and on the target's."""
        stems = [column(side, STEM) for side in pairs]
        totals = self.stem_counts.sum(axis=1, keepdims=True)
        frequencies = (self.stem_counts + _UNSEEN_COUNT) / (totals + 1)  # [2, ids]
        grids = alignment_grids(*stems)
        supports = [self._supports(grid, frequencies) for grid in grids]

        evidence = []
        for side, other in [(0, 1), (1, 0)]:
            ids = cap_ids(stems[side].values, self.stem_counts.shape[1])
            counts = self.stem_counts[side, ids]
            other_lengths = np.repeat(stems[other].lengths, stems[side].lengths)
            support = np.concatenate([each[side] for each in supports])  # [tokens, 2]
            support /= ((counts + 1) * np.maximum(other_lengths, 1))[:, None]
            free_share = 1 - self._link_counts[side][ids] / (counts + 1)
            ratios = free_share.clip(0)[:, None] + support
            anywhere, linked = np.log(_FREE_SHARE + (1 - _FREE_SHARE) * ratios).T
            own_frequency = frequencies[side, ids]
            other_frequency = frequencies[other, ids]
            evidence.append(TokenEvidence(anywhere, linked, counts, own_frequency, other_frequency))
        return evidence[0], evidence[1]

    @cached_property
    def _link_counts(self) -> list[Array]:
        """For each side, how often each stem is linked to a word, and not to NULL: [ids]."""
        lexicon = self.alignment.counts
        sources = lexicon.repeat_by_source(np.arange(lexicon.source_ids))
        is_link = (sources != EMPTY) & (lexicon.targets != EMPTY)
        weights = lexicon.weights * is_link
        return [np.bincount(ids, weights, lexicon.source_ids) for ids in (sources, lexicon.targets)]

    def _supports(self, grid: AlignmentGrid, frequencies: Array) -> tuple[Array, Array]:
        """What `_add_supports` sums, for the source's and the target's tokens: [tokens, 2]."""
        lexicon = self.alignment.counts
        counts = GridCells(grid, lexicon.source_ids, lexicon.target_ids)
        counts.fill(lexicon)
        links, _ = self.alignment.expect(grid)
        source = _GridSide.of(grid.source, frequencies[0])
        target = _GridSide.of(grid.target, frequencies[1])
        _add_supports(grid, counts.values, links.values, source, target)
        return (
            np.delete(source.supports, grid.source.offsets[:-1], axis=0),  # without NULL
            np.delete(target.supports, grid.target.offsets[:-1], axis=0),
        )


def count_folds(folds: Sequence[EncodedPairs], id_count: int) -> list[CorpusCounts]:
    """For each fold of a corpus, the counts of all the other folds."""
    batches = [_as_bitext(fold) for fold in folds]
    model = run_em(partial(_sum_expected_counts, pa.concat_batches(batches)), id_count, _EM)
    link_counts = [expected_counts(model, batch) for batch in batches]
    all_links = sum_batches(link_counts, KEYED_COUNTS)
    stem_counts = np.array([_count_stems(fold, id_count) for fold in folds])  # [folds, 2, ids]
    all_stems = stem_counts.sum(axis=0)
    counts = []
    for links, stems in zip(link_counts, stem_counts, strict=True):
        alignment = estimate_model(_subtract(all_links, links), id_count)
        counts.append(CorpusCounts(alignment, all_stems - stems))
    return counts


def _as_bitext(pairs: EncodedPairs) -> pa.RecordBatch:
    """Pairs' stems as ENCODED_BITEXT."""
    return pa.record_batch([column(side, STEM).to_arrow() for side in pairs], ENCODED_BITEXT)


def _sum_expected_counts(pairs: pa.RecordBatch, model: AlignmentModel) -> pa.Table:
    """The E-step for a corpus that is one batch."""
    return pa.table(expected_counts(model, pairs))


def _count_stems(pairs: EncodedPairs, id_count: int) -> Array:
    """How often each stem is on each side: [2, ids]."""
    return np.array([np.bincount(side.values[:, STEM], minlength=id_count) for side in pairs])


def _subtract(sums: pa.Table, part: pa.RecordBatch) -> pa.Table:
    """Sorted KEYED_COUNTS less a part of them. Word pairs that only the part has are dropped."""
    keys = sums["key"].to_numpy()
    counts = sums["count"].to_numpy().copy()
    counts[np.searchsorted(keys, part["key"].to_numpy())] -= part["count"].to_numpy()
    is_left = (counts > 0) | (keys < 0)  # the jumps all stay
    return pa.table([keys[is_left], counts[is_left]], schema=KEYED_COUNTS)


class _GridSide(NamedTuple):
    """What the kernel reads and writes for each token on one side of a grid."""

    frequencies: Array  # [tokens]: of its stem
    supports: Array  # [tokens, 2]

    @classmethod
    def of(cls, stems: Ragged, frequencies: Array) -> _GridSide:
        """The side that has these stems, with no support yet. `frequencies` is [ids]."""
        ids = cap_ids(stems.values, len(frequencies))
        return cls(frequencies[ids], np.zeros((len(ids), 2)))


@kernel
def _add_supports(
    grid: AlignmentGrid, counts: Array, links: Array, source: _GridSide, target: _GridSide
) -> None:
    """Sum count(token, word) / frequency(word) over the words that face each token.

    Column 0 takes every word in full, and column 1 by the probability of its link.
    """
    for pair in range(len(grid.offsets) - 1):
        cell = grid.offsets[pair]
        for i in range(grid.source.offsets[pair], grid.source.offsets[pair + 1]):
            for j in range(grid.target.offsets[pair], grid.target.offsets[pair + 1]):
                source_stem = grid.source.values[i]
                target_stem = grid.target.values[j]
                if source_stem != EMPTY and target_stem != EMPTY:
                    count = counts[cell] + _SAME_STEM_COUNT * (source_stem == target_stem)
                    source.supports[i, 0] += count / target.frequencies[j]
                    source.supports[i, 1] += count / target.frequencies[j] * links[cell]
                    target.supports[j, 0] += count / source.frequencies[i]
                    target.supports[j, 1] += count / source.frequencies[i] * links[cell]
                cell += 1
