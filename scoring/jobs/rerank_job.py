"""`rerank`: each sentence's best hypothesis in an n-best list, under some feature weights."""

from __future__ import annotations

import logging
from functools import partial
from typing import NamedTuple

import numpy as np
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_lines
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import PathLike, as_path, check_not_an_input, given_paths
from ...etl.runtime.threads import ordered_map
from ...etl.text.subwords import join_subwords
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_SENTENCE_ID
from ...schemas.protocols import Runner
from ...schemas.ragged import Array
from ..nbest.implied import with_implied_features
from ..nbest.layout import NbestLayout
from ..nbest.lists import NbestBlock, open_nbest
from ..nbest.values import FeatureValues, read_totals, read_values
from ..nbest.weights import (
    Weights,
    check_weights_match,
    read_weights,
    warn_of_unmatched_weights,
    weights_to_vector,
)
from .candidates_job import CandidatesJob

log = logging.getLogger(__name__)


class BestHypothesis(NamedTuple):
    """The best hypothesis that has been seen for a sentence."""

    has_text: bool
    score: float
    text: str
    line: str  # of the list

    def beats(self, other: BestHypothesis) -> bool:
        """Whether this is strictly better: any text beats none, and then the score decides."""
        return (self.has_text, self.score) > (other.has_text, other.score)


def rerank(
    *,
    nbest: PathLike | None = None,
    weights: PathLike | None = None,
    out: PathLike,
    source: PathLike | None = None,
    whole_words: bool = False,
    system: PathLike | None = None,
    candidates: PathLike | None = None,
    combine: bool = False,
    glossary: PathLike | None = None,
    device: str = "auto",
    runner: Runner | None = None,
) -> dict[str, int]:
    """Write each source sentence's best hypothesis or candidate, a line each and in order.

    Give an `nbest` list and its `weights`, or a `system` and another engine's `candidates`. Returns
    the numbers of `sentences`, and of those that are `absent` because nothing translates them.
    """
    if system and candidates and not (nbest or whole_words):
        files = given_paths(source=source, weights=weights, glossary=glossary)
        job = CandidatesJob(
            system=as_path(system), candidates=as_path(candidates), out=as_path(out), **files
        )
        return job.rerank(combine, device, runner)
    if nbest and weights and not (system or candidates or combine or glossary or runner):
        return _rerank_list(nbest, weights, out, source, whole_words)
    raise DbicsError("give either --nbest and --weights, or --system and --candidates")


def _rerank_list(
    nbest: PathLike, weights: PathLike, out: PathLike, source: PathLike | None, whole_words: bool
) -> dict[str, int]:
    """`rerank` for an n-best list, where a sentence that is absent gets a blank line.

    Without `source`, the last sentence is the last that has a hypothesis. `whole_words` joins
    subword pieces; otherwise a hypothesis is written as it came.
    """
    nbest_path = as_path(nbest)
    weights_path = as_path(weights)
    source_path = as_path(source) if source else None
    out_path = as_path(out)
    check_not_an_input(out_path, [nbest_path, weights_path, source_path])

    feature_weights = read_weights(weights_path)
    if source_path:
        sentences = sum(1 for _ in read_lines(source_path))
        best = choose_best(nbest_path, feature_weights, sentences, whole_words)
    else:
        best = choose_best(nbest_path, feature_weights, MAX_SENTENCE_ID + 1, whole_words)
        sentences = max(best) + 1

    with text_output(out_path) as file:
        for sentence_id in range(sentences):
            text = best[sentence_id].text if sentence_id in best else ""
            file.write(f"{text}\n".encode())
    absent = sentences - len(best)
    if absent:
        log.warning(
            "%d of %d sentences have no hypothesis: their lines are blank", absent, sentences
        )
    return {"sentences": sentences, "absent": absent}


def choose_best(
    nbest: UPath, weights: Weights | None, sentences: int, whole_words: bool
) -> dict[int, BestHypothesis]:
    """The best hypothesis of each sentence that has one, by its id. The earliest wins a tie.

    Without weights, the list's own totals decide. An id of `sentences` or more is refused.
    """
    first_entries, blocks = open_nbest(nbest)
    choose_in_block = partial(
        _choose_in_block,
        layout=first_entries.layout,
        weights=weights,
        sentences=sentences,
        whole_words=whole_words,
    )
    best: dict[int, BestHypothesis] = {}
    feature_names: set[str] = set()
    for best_in_block, names_in_block in ordered_map(choose_in_block, blocks):
        feature_names |= names_in_block
        for sentence_id, hypothesis in best_in_block.items():
            if sentence_id not in best or hypothesis.beats(best[sentence_id]):
                best[sentence_id] = hypothesis
    if weights:
        check_weights_match(weights, feature_names)
        warn_of_unmatched_weights(weights, feature_names)
    return best


def _choose_in_block(
    block: LineBlock,
    layout: NbestLayout,
    weights: Weights | None,
    sentences: int,
    whole_words: bool,
) -> tuple[dict[int, BestHypothesis], set[str]]:
    """What `choose_best` gives for one block of a list, and the names of the block's features."""
    entries = NbestBlock(block, layout)
    detail = f"the source has {sentences} lines"
    entries.refuse(entries.ids >= sentences, "no such sentence", detail)
    features = with_implied_features(read_values(entries), entries, weights or ())
    scores = _weighted_sums(features, weights, len(entries)) if weights else read_totals(entries)
    has_text = entries.field("text").lengths > 0

    # By sentence, then those with text first, then by falling score. The sort is stable.
    ranking = np.lexsort((-scores, ~has_text, entries.ids))
    _, first_of_sentence = np.unique(entries.ids[ranking], return_index=True)
    best_rows = ranking[first_of_sentence]

    best = {}
    for row, text in zip(best_rows, _output_texts(entries, best_rows, whole_words), strict=True):
        best[int(entries.ids[row])] = BestHypothesis(
            has_text=has_text[row], score=scores[row], text=text, line=entries.lines.string(row)
        )
    return best, set(features.sizes())


def _weighted_sums(features: FeatureValues, weights: Weights, hypothesis_count: int) -> Array:
    """Each hypothesis's model score: the dot product of its feature values and the weights."""
    column_weights = weights_to_vector(weights, features.columns, features.sizes())
    weighted_values = features.values * column_weights[features.column_indices]
    return np.bincount(features.rows, weighted_values, minlength=hypothesis_count)


def _output_texts(entries: NbestBlock, rows: Array, whole_words: bool) -> list[str]:
    """These entries' text, without phrase markers, and with subwords joined if asked."""
    if not entries.layout.has_phrase_markers and not whole_words:
        return entries.field("text").take(rows).strings()
    all_tokens, _ = entries.text()
    tokens = all_tokens.take(rows)
    if whole_words:
        tokens, _ = join_subwords(tokens, entries.layout.subwords)
    return [" ".join(sentence) for sentence in tokens.to_lists()]
