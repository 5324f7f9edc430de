"""A list in memory as numbers alone: what an optimiser needs of it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.readers.blocks import LineBlock
from ...etl.runtime.distinct import distinct_rows
from ...etl.runtime.runners.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TUNING_FEATURES, MAX_TUNING_HYPOTHESES
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Text
from ..nbest.lists import NbestBlock, open_nbest
from ..nbest.values import Column, read_totals, read_values
from .bleu import References

log = logging.getLogger(__name__)


class Pool(NamedTuple):
    """Hypotheses grouped by sentence, in the list's order. Every sentence has at least one."""

    columns: list[Column]
    features: Array  # float64 [columns, hypotheses]
    totals: Array  # [hypotheses]: the decoder's own scores
    statistics: Array  # int32 [hypotheses, STATISTICS]
    offsets: Array  # [sentences + 1]

    def firsts(self) -> Array:
        """For each hypothesis, the first of its sentence."""
        return np.repeat(self.offsets[:-1], np.diff(self.offsets))


class _Part(NamedTuple):
    columns: list[Column]
    features: Array
    totals: Array
    statistics: Array
    ids: Array


def read_pool(nbest: UPath, references: Sequence[Sequence[str]], tokenize: str) -> Pool:
    """As in reranking, an empty hypothesis counts only where its sentence has no other."""
    counter, sentences = References(references, tokenize), len(references)
    first, blocks = open_nbest(nbest)

    def read(block: LineBlock) -> _Part:
        entries = NbestBlock(block, first.layout)
        detail = f"the references have {sentences} lines"
        entries.refuse(entries.ids >= sentences, "no such sentence", detail)
        found = read_values(entries)
        _check_size(len(found.columns), MAX_TUNING_FEATURES, "feature values", nbest)
        features = np.zeros((len(found.columns), len(entries)))
        features[found.cells, found.rows] = found.values
        statistics = counter.statistics(entries.text()[0], entries.ids)
        return _Part(found.columns, features, read_totals(entries), statistics, entries.ids)

    parts, places, total = [], dict[Column, int](), 0
    for part in ordered_map(read, blocks):
        parts.append(part)
        total += len(part.ids)
        for column in part.columns:
            places.setdefault(column, len(places))
        _check_size(total, MAX_TUNING_HYPOTHESES, "hypotheses", nbest)
        _check_size(len(places), MAX_TUNING_FEATURES, "feature values", nbest)

    listed = np.unique(np.concatenate([part.ids for part in parts]))
    if listed[-1] + 1 < sentences:
        raise DbicsError(
            f"{nbest} ends at sentence {listed[-1]}, counting from 0, "
            f"but there are {sentences} references; if they are its own, cut off the rest"
        )
    absent = np.setdiff1d(np.arange(sentences), listed)
    if len(absent):
        log.warning(
            "%d of %d sentences have no hypothesis, and count as blank", len(absent), sentences
        )
        blank = counter.statistics(Text.from_lists([[]] * len(absent)), absent)
        parts.append(_Part([], np.zeros((0, len(absent))), np.zeros(len(absent)), blank, absent))
    return _grouped(parts, places)


def merged(one: Pool, other: Pool) -> Pool:
    """Two pools of the same sentences and columns, without the hypotheses that repeat."""
    ids = np.concatenate([Ragged(p.totals, p.offsets).row_ids() for p in (one, other)])
    features = np.hstack([one.features, other.features])
    statistics = np.vstack([one.statistics, other.statistics])
    rounded = features.T.round(2).astype(np.float32).view(np.int32)
    kept = distinct_rows(np.column_stack([ids.astype(np.int32), statistics, rounded])).first
    totals = np.concatenate([one.totals, other.totals])[kept]
    part = _Part(one.columns, features[:, kept], totals, statistics[kept], ids[kept])
    return _grouped([part], {column: at for at, column in enumerate(one.columns)})


def _grouped(parts: list[_Part], places: dict[Column, int]) -> Pool:
    ids = np.concatenate([part.ids for part in parts])
    statistics = np.concatenate([part.statistics for part in parts])
    features = np.zeros((len(places), len(ids)))
    for part, start in zip(parts, offsets_of([len(part.ids) for part in parts]), strict=False):
        features[[places[c] for c in part.columns], start : start + len(part.ids)] = part.features
    filled = statistics[:, 0] > 0
    kept = np.flatnonzero(filled | (np.bincount(ids, filled)[ids] == 0))
    kept = kept[np.argsort(ids[kept], kind="stable")]
    offsets = offsets_of(np.bincount(ids[kept]))
    totals = np.concatenate([part.totals for part in parts])[kept]
    return Pool(
        list(places), np.ascontiguousarray(features[:, kept]), totals, statistics[kept], offsets
    )


def _check_size(size: int, limit: int, what: str, nbest: UPath) -> None:
    if size > limit:
        raise DbicsError(f"{nbest} has over {limit:,} {what}, which is more than tuning takes")
