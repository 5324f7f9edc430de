"""A batch of sentences as the compiled search sees it: ranked options, and the models' arrays."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ...etl.phrase_tables.columns import REORDERING_WIDTH
from ...etl.runtime.containers import NONE
from ...etl.runtime.distinct import distinct_rows
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_SEARCH_NETWORKS, MAX_SEARCH_NGRAM_MODELS
from ...schemas.ragged import Array, Ragged, ranking_within_groups
from ...schemas.search import (
    ModelPart,
    SearchArrays,
    SearchNetwork,
    SearchNgrams,
    SearchOperations,
    SearchOrder,
)
from ...schemas.symbols import ORIENTATIONS
from ...training.counted.trie import ENTRY
from .network_estimates import estimate_network_scores
from .options import TranslationOptions

PartKind = TypeVar("PartKind", SearchNgrams, SearchOperations, SearchNetwork, SearchOrder)

OPTION = np.dtype(
    [
        ("sentence", np.int32),
        ("start", np.int32),  # of its source span, in the sentence
        ("end", np.int32),
        ("next_for_span", np.int32),  # the next best option of its span, or NONE
        ("reordering_state", np.int32),  # equal for options whose forward orientations score alike
        ("score", np.float32),  # the weighted sum of what it adds wherever it stands
        # The score plus the models' estimates. One for reordering would mislead the search.
        ("estimate", np.float32),
        ("reordering", np.float32, REORDERING_WIDTH),  # log probabilities: backward, then forward
    ],
    align=True,
)

# Placeholders pad the problem's tuples to fixed lengths, so that one compiled search serves any
# choice of models. They have the types of real parts, and this for their column.
ABSENT = -1
_ABSENT_NGRAMS = SearchNgrams(
    column=ABSENT, trie=np.zeros(0, ENTRY), tokens=Ragged.empty(0), scores_end=False
)
_ABSENT_OSM = SearchOperations(
    column=ABSENT,
    trie=np.zeros(0, ENTRY),
    steps=Ragged.empty(0, width=3),
    ids=np.zeros(0, np.int32),
)
_ABSENT_NETWORK = SearchNetwork(
    column=ABSENT,
    rows=np.zeros((0, 0, 0), np.float32),
    output=np.zeros((0, 0), np.float32),
    bias=np.zeros(0, np.float32),
    tokens=Ragged.empty(0, width=3),
)
_ABSENT_ORDER = SearchOrder(column=ABSENT, scores=np.zeros((0, 0, 0), np.float32))


class SearchProblem(NamedTuple):
    """All that the search reads about a batch of sentences. It never changes any of it."""

    sentence_offsets: Array  # [sentences + 1]: where each starts among the source words
    options: Array  # OPTION [options]
    # int32 [source words, longest phrase]: each span's best option by start and length, or NONE.
    best_options: Array
    target_words: Ragged  # the codes of each option's words
    option_values: Array  # float32 [options, columns]: what each adds wherever it stands
    weights: Array  # [columns]
    has_reordering: bool
    is_hierarchical: bool  # whether that model takes orientations to blocks, or to single phrases
    ngram_models: tuple[SearchNgrams, ...]  # the real ones come before the ABSENT
    osm: SearchOperations
    networks: tuple[SearchNetwork, ...]
    word_order: SearchOrder


def build_problem(
    options: TranslationOptions,
    models: Sequence[SearchArrays],
    weights: Array,
    longest_phrase: int,
    has_reordering: bool,
    is_hierarchical: bool = True,
    bonus_weight: float = 0.0,
) -> SearchProblem:
    """Weigh and rank a batch's options, and gather the parts of its models by kind."""
    option_values = np.hstack(
        [options.feature_values, *(model.values for model in models)], dtype=np.float32
    )
    scores = _weighted_sums(option_values, weights) + bonus_weight * options.bonuses
    records = _option_records(options, scores)

    parts: list[ModelPart] = []
    first_column = options.feature_values.shape[1]
    for model in models:
        end_column = first_column + model.values.shape[1]
        records["estimate"] += _weighted_sums(model.estimates, weights[first_column:end_column])
        parts += [part._replace(column=first_column + part.column) for part in model.parts]
        first_column = end_column
    ngram_models = _padded(parts, _ABSENT_NGRAMS, MAX_SEARCH_NGRAM_MODELS)
    (osm,) = _padded(parts, _ABSENT_OSM, 1)
    (word_order,) = _padded(parts, _ABSENT_ORDER, 1)
    networks = _padded(parts, _ABSENT_NETWORK, MAX_SEARCH_NETWORKS)
    for network in networks:
        if network.column != ABSENT:
            estimates = estimate_network_scores(network, options)
            records["estimate"] += weights[network.column] * estimates

    sentence_offsets = options.hypotheses.trees.heads.offsets
    first_words = options.hypotheses.source_starts() + records["start"]
    best_options = _rank_options(records, first_words, sentence_offsets[-1], longest_phrase)
    return SearchProblem(
        sentence_offsets=sentence_offsets,
        options=records,
        best_options=best_options,
        target_words=options.hypotheses.target.codes,
        option_values=option_values,
        weights=weights,
        has_reordering=has_reordering,
        is_hierarchical=is_hierarchical,
        ngram_models=ngram_models,
        osm=osm,
        networks=networks,
        word_order=word_order,
    )


def _weighted_sums(values: Array, weights: Array) -> Array:
    """`values @ weights`, without BLAS, in which a row's last bits depend on its place."""
    return np.einsum("oc,c->o", values, weights)


def _option_records(options: TranslationOptions, scores: Array) -> Array:
    """The options as OPTION records: not yet ranked, and with their scores for estimates."""
    records = np.zeros(len(scores), OPTION)
    records["sentence"] = options.hypotheses.sentence
    records["start"] = options.spans[:, 0]
    records["end"] = options.spans[:, 1]
    records["next_for_span"] = NONE
    records["score"] = scores
    records["estimate"] = scores
    records["reordering"] = options.reordering
    forward_bits = options.reordering[:, ORIENTATIONS:].view(np.int32)
    records["reordering_state"] = distinct_rows(forward_bits).codes
    return records


def _rank_options(
    records: Array, first_words: Array, word_count: int, longest_phrase: int
) -> Array:
    """Chain each span's options by falling estimate, and return the first of each chain.

    `first_words` says where each option starts among the batch's source words. The result is
    int32 [source words, longest phrase], with NONE for a span that has no option.
    """
    span_ids = first_words * longest_phrase + (records["end"] - records["start"] - 1)
    ranking = ranking_within_groups(span_ids, records["estimate"])
    has_next = np.flatnonzero(np.diff(span_ids[ranking]) == 0)  # places in the ranking
    records["next_for_span"][ranking[has_next]] = ranking[has_next + 1]
    chain_heads = np.delete(ranking, has_next + 1)
    best_options = np.full(word_count * longest_phrase, NONE, np.int32)
    best_options[span_ids[chain_heads]] = chain_heads
    return best_options.reshape(-1, longest_phrase)


def _padded(parts: Sequence[ModelPart], placeholder: PartKind, size: int) -> tuple[PartKind, ...]:
    """The parts of the placeholder's kind, and then as many placeholders as make up `size`."""
    of_kind = [part for part in parts if isinstance(part, type(placeholder))]
    if len(of_kind) > size:
        raise DbicsError(
            f"the search takes at most {MAX_SEARCH_NGRAM_MODELS} n-gram tables, "
            f"{MAX_SEARCH_NETWORKS} networks, one osm and one swaps: rescore with the others"
        )
    return tuple(of_kind + [placeholder] * (size - len(of_kind)))
