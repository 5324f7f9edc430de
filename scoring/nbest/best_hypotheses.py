"""Each sentence's best hypothesis in an n-best list, under some feature weights."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...etl.text.subwords import join_subwords
from ...schemas.ragged import Array
from .entries import Entries
from .given_list import OpenList
from .implied import with_implied_features
from .lists import NbestBlock
from .table_entries import TableEntries
from .values import FeatureValues
from .weights import (
    Weights,
    check_weights_fit,
    check_weights_match,
    weights_to_vector,
)


class BestHypothesis(NamedTuple):
    """The best hypothesis that has been seen for a sentence."""

    has_text: bool
    score: float
    text: str
    position: int  # as `Entries` counts them
    line: str  # of the list, unless that is a table

    def beats(self, other: BestHypothesis) -> bool:
        """Whether this is strictly better: any text beats none, and then the score decides."""
        return (self.has_text, self.score) > (other.has_text, other.score)


def choose_best(
    nbest: OpenList, weights: Weights | None, sentences: int | None, whole_words: bool
) -> dict[Any, BestHypothesis]:
    """The best hypothesis of each sentence that has one, by its id. The earliest wins a tie.

    Without weights, the list's own totals decide. An id of `sentences` or more is refused. If
    that is None, a table's ids may be of any kind.
    """
    choose_in_block = partial(_choose_in_block, weights, sentences, whole_words)
    best: dict[Any, BestHypothesis] = {}
    feature_names: set[str] = set()
    for best_in_block, names_in_block in nbest.map(choose_in_block):
        feature_names |= names_in_block
        for sentence_id, hypothesis in best_in_block.items():
            if sentence_id not in best or hypothesis.beats(best[sentence_id]):
                best[sentence_id] = hypothesis
    if weights:
        check_weights_match(weights, feature_names)
        check_weights_fit(weights, feature_names)
    return best


def _choose_in_block(
    weights: Weights | None, sentences: int | None, whole_words: bool, entries: Entries
) -> tuple[dict[Any, BestHypothesis], set[str]]:
    """What `choose_best` gives for one block of a list, and the names of the block's features."""
    if sentences is None:
        assert isinstance(entries, TableEntries)
        ids = entries.distinct_ids()
        keys = entries.given_ids.to_pylist()
    else:
        ids = entries.ids
        keys = ids.tolist()
        entries.refuse(ids >= sentences, "no such sentence", f"the source has {sentences} lines")
    names = weights or ()
    features = with_implied_features(entries.values(needed=names), entries, names)
    scores = _weighted_sums(features, weights, len(entries)) if weights else entries.totals()
    has_text = entries.field("text").lengths > 0

    # By sentence, then those with text first, then by falling score. The sort is stable.
    ranking = np.lexsort((-scores, ~has_text, ids))
    _, first_of_sentence = np.unique(ids[ranking], return_index=True)
    best_rows = ranking[first_of_sentence]

    best = {}
    for row, text in zip(best_rows, _output_texts(entries, best_rows, whole_words), strict=True):
        best[keys[row]] = BestHypothesis(
            has_text=bool(has_text[row]),
            score=float(scores[row]),
            text=text,
            position=int(entries.positions[row]),
            line=entries.lines.string(row) if isinstance(entries, NbestBlock) else "",
        )
    return best, set(features.sizes())


def _weighted_sums(features: FeatureValues, weights: Weights, hypothesis_count: int) -> Array:
    """Each hypothesis's model score: the dot product of its feature values and the weights."""
    column_weights = weights_to_vector(weights, features.columns, features.sizes())
    weighted_values = features.values * column_weights[features.column_indices]
    return np.bincount(features.rows, weighted_values, minlength=hypothesis_count)


def _output_texts(entries: Entries, rows: Array, whole_words: bool) -> list[str]:
    """These entries' text, without phrase markers, and with subwords joined if asked."""
    if not entries.layout.has_phrase_markers and not whole_words:
        return entries.field("text").take(rows).strings()
    all_tokens, _ = entries.text()
    tokens = all_tokens.take(rows)
    if whole_words:
        tokens, _ = join_subwords(tokens, entries.layout.subwords)
    return [" ".join(sentence) for sentence in tokens.to_lists()]
