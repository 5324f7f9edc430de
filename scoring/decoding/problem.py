"""A batch of sentences as the search sees it: ranked options, and the models' arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...etl.runtime.distinct import distinct_rows
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_SEARCH_NETWORKS, MAX_SEARCH_TABLES
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.search import SearchArrays, SearchNetwork, SearchNgrams, SearchOperations
from ...schemas.symbols import ORIENTATIONS
from ...training.counted.trie import ENTRY
from .columns import MODELS
from .guessing import guess_network
from .options import Options

OPTION = np.dtype(
    [
        ("start", np.int32),
        ("end", np.int32),
        ("worse", np.int32),  # the next best option of its span, or -1
        ("outlook", np.int32),  # equal for options whose orientations to the next score alike
        ("score", np.float32),  # weighted: what it adds wherever it stands
        ("estimate", np.float32),  # with the models' guesses; one at reordering misleads
        ("reordering", np.float32, 2 * ORIENTATIONS),
    ],
    align=True,
)

_TRIE, _IDS = np.zeros(0, ENTRY), np.zeros(0, np.int32)
_ROWS, _TRIPLES = np.zeros((0, 0, 0), np.float32), Ragged.empty(0, width=3)
# What fills the tuples, so that one compiled search serves any choice of models.
_ABSENT: dict[type, tuple[Any, int]] = {
    SearchNgrams: (SearchNgrams(-1, _TRIE, Ragged.empty(0), False), MAX_SEARCH_TABLES),
    SearchOperations: (SearchOperations(-1, _TRIE, _TRIPLES, _IDS), 1),
    SearchNetwork: (
        SearchNetwork(-1, _ROWS, np.zeros((0, 0), np.float32), _ROWS.reshape(0), _TRIPLES),
        MAX_SEARCH_NETWORKS,
    ),
}


class Problem(NamedTuple):
    sentences: Array  # [sentences + 1]: offsets of their source tokens
    options: Array  # OPTION
    best: Array  # int32 [source tokens, longest phrase]: each span's best option, or -1
    words: Ragged  # each option's target
    values: Array  # float32 [options, columns]: what each adds wherever it stands
    weights: Array
    reorders: bool
    tables: tuple[SearchNgrams, ...]  # those in use come first; an absent one's column is -1
    operations: SearchOperations
    networks: tuple[SearchNetwork, ...]


def pose(
    options: Options, models: Sequence[SearchArrays], weights: Array, longest: int, reorders: bool
) -> Problem:
    values = np.hstack([options.values, *(model.values for model in models)], dtype=np.float32)
    firsts = offsets_of([model.values.shape[1] for model in models]) + MODELS
    parts = [
        part._replace(column=int(first) + part.column)
        for model, first in zip(models, firsts, strict=False)
        for part in model.parts
    ]
    tables, (operations,), networks = (_family(parts, kind) for kind in _ABSENT)

    records = np.zeros(len(values), OPTION)
    records["start"], records["end"] = options.spans.T
    records["score"] = records["estimate"] = (values * weights).sum(axis=1)
    for model, first in zip(models, firsts, strict=False):
        records["estimate"] += (model.estimates * weights[first:][: model.values.shape[1]]).sum(1)
    for network in (each for each in networks if each.column >= 0):
        records["estimate"] += weights[network.column] * guess_network(network, options)
    records["reordering"] = options.reordering
    records["outlook"] = distinct_rows(options.reordering[:, ORIENTATIONS:].view(np.int32)).codes

    sentences = options.hypotheses.trees.heads.offsets
    tokens = options.hypotheses.source_starts() + records["start"]
    spans = tokens * longest + records["end"] - records["start"] - 1
    best = _rank(records, spans, sentences[-1] * longest).reshape(-1, longest)
    words = options.hypotheses.target.codes
    return Problem(
        sentences, records, best, words, values, weights, reorders, tables, operations, networks
    )


def _rank(options: Array, spans: Array, count: int) -> Array:
    """Chain each span's options by falling estimate, and give the first of each of the spans."""
    order, best = np.lexsort((-options["estimate"], spans)), np.full(count, -1, np.int32)
    follows = np.flatnonzero(np.diff(spans[order]) == 0)
    options["worse"] = -1
    options["worse"][order[follows]] = order[follows + 1]
    leaders = np.delete(order, follows + 1)
    best[spans[leaders]] = leaders
    return best


def _family(parts: Sequence[Any], kind: type) -> tuple[Any, ...]:
    found, (absent, room) = [part for part in parts if type(part) is kind], _ABSENT[kind]
    if len(found) > room:
        raise DbicsError(
            f"the search takes at most {MAX_SEARCH_TABLES} n-gram tables, "
            f"{MAX_SEARCH_NETWORKS} networks and one osm: rescore with the others"
        )
    return (*found, *[absent] * (room - len(found)))
