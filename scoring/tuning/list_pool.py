"""Reads an n-best list as a pool."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TUNING_FEATURES, MAX_TUNING_HYPOTHESES
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ..evaluation.bleu import References
from ..nbest.entries import Entries
from ..nbest.given_list import OpenList
from ..nbest.implied import LENGTH, TOTAL, with_implied_features
from ..nbest.values import Column
from .pool import Pool

log = logging.getLogger(__name__)

_MAX_VALUE = 1e100  # tuning adds up the squares of feature values, and those must stay finite
# Moses's, old Moses's, and cdec's and Joshua's. Those decoders' totals are weighted sums.
_WORD_PENALTIES = {"WordPenalty0", "w", "WordPenalty"}
_ROUNDING_SHARE = 0.01  # of the totals' spread: what a list's few digits may leave unexplained


class _BlockArrays(NamedTuple):
    """The numbers of one block of a list's lines. Blocks may differ in their columns."""

    columns: list[Column]
    features: Array  # [columns, hypotheses]
    totals: Array
    statistics: Array
    sentence_ids: Array


def read_pool(nbest: str, opened: OpenList, references: References) -> Pool:
    """The pool of a list's hypotheses. A sentence that the list skips gets an empty hypothesis.

    `nbest` names the list. The pool has the implied features too, if the list's own cannot rank
    as its decoder did.
    """
    is_log_linear = not _WORD_PENALTIES.isdisjoint(opened.first.values().sizes())
    implied = () if is_log_linear else (TOTAL, LENGTH)
    read_block = partial(_read_block, nbest, references, implied)
    blocks = []
    column_rows: dict[Column, int] = {}  # in the order in which the list first names them
    hypothesis_count = 0
    for block in opened.map(read_block):
        blocks.append(block)
        hypothesis_count += len(block.sentence_ids)
        for column in block.columns:
            column_rows.setdefault(column, len(column_rows))
        _check_size(hypothesis_count, MAX_TUNING_HYPOTHESES, "hypotheses", nbest)
        _check_size(len(column_rows) - len(implied), MAX_TUNING_FEATURES, "feature values", nbest)

    skipped = _skipped_sentences(blocks, references, nbest)
    if len(skipped):
        blocks.append(_empty_hypotheses(skipped, references))
    pool = _joined(blocks, column_rows)
    if is_log_linear:
        return pool
    listed = pool.without_features(implied)
    if _explains_totals(listed):
        return listed
    log.info("the totals are no weighted sum of the features, so %s and %s join them", *implied)
    return pool


def _explains_totals(pool: Pool) -> bool:
    """Whether some weights of a pool's features give its totals, within each sentence."""
    first = pool.first_of_sentence()
    features = pool.features - pool.features[:, first]  # [columns, hypotheses]
    totals = pool.totals - pool.totals[first]
    weights = np.linalg.lstsq(features @ features.T, features @ totals, rcond=None)[0]
    unexplained = np.linalg.norm(totals - weights @ features)
    return bool(unexplained <= _ROUNDING_SHARE * np.linalg.norm(totals))


def _read_block(
    nbest: str, references: References, implied: Sequence[str], entries: Entries
) -> _BlockArrays:
    """The features, totals and BLEU statistics of a block of a list."""
    detail = f"the references have {len(references)} lines"
    entries.refuse(entries.ids >= len(references), "no such sentence", detail)
    sparse = entries.values()
    _check_size(len(sparse.columns), MAX_TUNING_FEATURES, "feature values", nbest)
    sparse = with_implied_features(sparse, entries, implied)
    features = np.zeros((len(sparse.columns), len(entries)))
    features[sparse.column_indices, sparse.rows] = sparse.values
    is_huge = np.abs(features).max(axis=0, initial=0) > _MAX_VALUE
    entries.refuse(is_huge, "malformed features", f"tuning takes no value beyond {_MAX_VALUE:g}")
    target, _ = entries.text()
    statistics = references.statistics(target, entries.ids, entries.layout.subwords)
    return _BlockArrays(sparse.columns, features, entries.totals(), statistics, entries.ids)


def _skipped_sentences(blocks: Sequence[_BlockArrays], references: References, nbest: str) -> Array:
    """The sentences that have no hypothesis, with a warning. A list that ends early is refused."""
    listed = np.unique(np.concatenate([block.sentence_ids for block in blocks]))
    sentence_count = int(listed[-1]) + 1
    if not references.fit(sentence_count):
        raise DbicsError(
            f"{nbest} ends at sentence {listed[-1]}, counting from 0, "
            f"but there are {len(references)} references; if they are its own, cut off the rest"
        )
    skipped = np.setdiff1d(np.arange(sentence_count), listed)
    if len(skipped):
        log.warning(
            "%d of %d sentences have no hypothesis, and count as blank",
            len(skipped),
            sentence_count,
        )
    return skipped


def _empty_hypotheses(sentence_ids: Array, references: References) -> _BlockArrays:
    """A hypothesis without words or features for each of these sentences."""
    count = len(sentence_ids)
    return _BlockArrays(
        columns=[],
        features=np.zeros((0, count)),
        totals=np.zeros(count),
        statistics=references.statistics(Text.from_lists([[]] * count), sentence_ids),
        sentence_ids=sentence_ids,
    )


def _joined(blocks: Sequence[_BlockArrays], column_rows: dict[Column, int]) -> Pool:
    """One pool of all the blocks, in which a column that a block lacks is zero."""
    sentence_ids = np.concatenate([block.sentence_ids for block in blocks])
    features = np.zeros((len(column_rows), len(sentence_ids)))
    start = 0
    for block in blocks:
        end = start + len(block.sentence_ids)
        rows = [column_rows[column] for column in block.columns]
        features[rows, start:end] = block.features
        start = end
    return Pool.from_arrays(
        columns=list(column_rows),
        features=features.T,
        totals=np.concatenate([block.totals for block in blocks]),
        statistics=np.concatenate([block.statistics for block in blocks]),
        sentence_ids=sentence_ids,
    )


def _check_size(size: int, limit: int, what: str, nbest: str) -> None:
    """Refuse a list that has more of something than tuning can hold in memory."""
    if size > limit:
        raise DbicsError(f"{nbest} has over {limit:,} {what}, which is more than tuning takes")
