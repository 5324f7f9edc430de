"""A beam search through the search graph, for `best`, which reads all that precedes each word.

It goes a target word at a time, in all the sentences together. A prefix is the steps that the model
has read, and a track is one way through the graph that gives a prefix. Tracks that differ only in
their phrases share their prefix, so they cost the model nothing and take no room in the beam.

A track is judged by an estimate of its final score: what it has, and the best that the rest of the
graph offers if the model scores as is guessed.
"""

from typing import NamedTuple

import numpy as np

from ....etl.runtime.containers import NONE
from ....etl.runtime.distinct import distinct_rows
from ....etl.runtime.kernels import kernel
from ....schemas.ragged import Array, Ragged, concat_ranges
from ....schemas.search import Paths
from ....schemas.symbols import END
from .graph_steps import GraphSteps
from .steppers import Stepper

_TRIED_STEPS = 3  # that the model scores, for each that the beam has room for
# In log probability: how far behind a sentence's best a track may fall, once its step is scored.
_MARGIN = 5.0
_TRIED_MARGIN = 7.5  # and before

_TRACK = np.dtype(
    [
        ("sentence", np.int64),
        ("prefix", np.int64),  # among those of its length
        ("edge", np.int64),  # that it is on, or NONE at the start
        ("offset", np.int64),  # of its next step, from that edge's first word
        ("before", np.int64),  # the edge before that one, or NONE
        ("trail", np.int64),  # the edges that it has finished, as an entry of `_Trails`, or NONE
        ("step", np.int64, 2),  # the source position and the word that it reads next
        ("estimate", np.float64),
        ("values", np.float64, 2),  # the sums of the model's scores so far
    ],
    align=True,
)


class ScoredGraph(NamedTuple):
    """The nodes and edges of a `SearchGraph`, with what is expected of each edge."""

    next_nodes: Ragged
    guesses: Array  # [edges]: of what the model will add
    detours: Array  # [edges]: what taking each does to an estimate; 0 for a node's best edge

    @classmethod
    def of(cls, next_nodes: Ragged, edge_scores: Array, guesses: Array) -> "ScoredGraph":
        """The graph whose edges have these scores without the model's."""
        estimates = edge_scores + guesses
        futures = np.zeros(next_nodes.row_count)
        _estimate_futures(next_nodes, estimates, futures)
        detours = estimates + futures[next_nodes.values] - futures[next_nodes.row_ids()]
        return cls(next_nodes, guesses, detours)


class GraphBeam:
    """One search, for the sentences of a stepper. `weights` are those of the model's scores."""

    def __init__(
        self, graph: ScoredGraph, steps: GraphSteps, stepper: Stepper, weights: Array
    ) -> None:
        self._graph = graph
        self._steps = steps
        self._stepper = stepper
        self._weights = weights
        self._word_ids = stepper.word_ids(steps.spellings)
        self._out_degrees = graph.next_nodes.lengths
        self._states = stepper.start(np.arange(stepper.sentence_count))  # one for each prefix
        self._trails = _Trails()
        self._finished: list[Array] = []
        self._best_finished = np.full(stepper.sentence_count, -np.inf)

    def run(self, start_nodes: Array, width: int) -> Paths:
        """The paths from these nodes that a beam of so many prefixes finds, in no order."""
        starts = np.zeros(len(start_nodes), _TRACK)
        starts["sentence"] = np.arange(len(starts))
        starts["prefix"] = starts["sentence"]
        starts["edge"] = NONE
        starts["trail"] = NONE
        tracks = self._leave_nodes(starts, start_nodes)
        while len(tracks):
            positions, words = self._steps.at(tracks["before"], tracks["edge"], tracks["offset"])
            tracks["step"] = np.column_stack([positions, self._word_ids[words]])
            tracks = self._prune(tracks, _TRIED_STEPS * width, _TRIED_MARGIN)
            self._score_steps(tracks)
            tracks = self._prune(tracks, width, _MARGIN)
            self._take_steps(tracks)
            tracks = self._change_edges(tracks)
        finished = np.concatenate(self._finished)
        edges = self._trails.edges(finished["trail"])
        return Paths(finished["sentence"], edges, finished["values"])

    def _prune(self, tracks: Array, width: int, margin: float) -> Array:
        """The tracks of each sentence's `width` best next prefixes, by sentence and best first."""
        best = self._best_finished.copy()
        np.maximum.at(best, tracks["sentence"], tracks["estimate"])
        near = np.flatnonzero(tracks["estimate"] >= best[tracks["sentence"]] - margin)
        ranking = near[np.lexsort((-tracks["estimate"][near], tracks["sentence"][near]))]
        prefixes, leaders = distinct_rows(_next_prefixes(tracks)[ranking])
        sentences = tracks["sentence"][ranking[leaders]]
        ranks = Ragged.from_row_ids(leaders, sentences, len(best)).positions()
        return tracks.take(ranking[ranks[prefixes] < width])

    def _score_steps(self, tracks: Array) -> None:
        """Put the model's scores of each track's next step in the place of their guess."""
        positions, words = tracks["step"].T
        values = self._stepper.scores(self._states, positions, words, tracks["prefix"])
        owners = np.where(tracks["offset"] < 0, tracks["before"], tracks["edge"])
        guesses = self._graph.guesses[owners] / self._steps.word_counts[owners]
        tracks["values"] += values
        tracks["estimate"] += values @ self._weights - guesses

    def _take_steps(self, tracks: Array) -> None:
        """Let the model read each track's next step, once for all that share it."""
        prefixes, first = distinct_rows(_next_prefixes(tracks))
        positions, words = tracks["step"][first].T
        before = tracks["prefix"][first]
        self._states = self._stepper.advance(self._states, positions, words, before)
        tracks["prefix"] = prefixes
        tracks["offset"] += 1

    def _change_edges(self, tracks: Array) -> Array:
        """Move each track that is through its edge on to the next ones. They come best first."""
        edges = tracks["edge"]
        waiting = self._steps.waiting[edges]
        is_through = tracks["offset"] == self._steps.word_counts[edges] - waiting
        nodes = self._graph.next_nodes.values[edges]
        # Tracks with one prefix, node and waiting words go on alike, so only the best need do so.
        futures = np.column_stack([tracks["prefix"], nodes, np.where(waiting, edges, NONE)])
        through = np.flatnonzero(is_through)
        through = through[distinct_rows(futures[through]).first]
        arrived = tracks.take(through)
        arrived["trail"] = self._trails.add(arrived["edge"], arrived["trail"])
        on_edges = tracks.compress(~is_through)
        return np.concatenate([on_edges, self._leave_nodes(arrived, nodes[through])])

    def _leave_nodes(self, tracks: Array, nodes: Array) -> Array:
        """A track on each edge that leaves each track's node. One at its end node is finished."""
        degrees = self._out_degrees[nodes]
        if not degrees.all():
            self._finish(tracks.compress(degrees == 0))
        leaving = np.repeat(tracks, degrees)
        leaving["before"] = leaving["edge"]
        leaving["edge"] = concat_ranges(self._graph.next_nodes.offsets[nodes], degrees)
        leaving["offset"] = -self._steps.waiting[leaving["before"]]
        leaving["estimate"] += self._graph.detours[leaving["edge"]]
        return leaving

    def _finish(self, tracks: Array) -> None:
        """Score the step that ends each of these tracks' translations, and keep them."""
        positions = self._stepper.source_lengths[tracks["sentence"]]
        words = np.full(len(tracks), END)
        values = self._stepper.scores(self._states, positions, words, tracks["prefix"])
        tracks["values"] += values
        tracks["estimate"] += values @ self._weights
        np.maximum.at(self._best_finished, tracks["sentence"], tracks["estimate"])
        self._finished.append(tracks)


def _next_prefixes(tracks: Array) -> Array:
    """Rows that are equal for the tracks which have one prefix after their next step."""
    return np.column_stack([tracks["prefix"], tracks["step"]])


class _Trails:
    """Linked lists of edges, which tracks share: each entry has an edge and the entry before it."""

    def __init__(self) -> None:
        self._entries: list[Array] = []
        self._count = 0

    def add(self, edges: Array, entries_before: Array) -> Array:
        """Extend some lists by an edge each, and give the new entries."""
        self._entries.append(np.column_stack([edges, entries_before]))
        self._count += len(edges)
        return np.arange(self._count - len(edges), self._count)

    def edges(self, last_entries: Array) -> Ragged:
        """The edges of the lists that end at these entries, from the first on."""
        edges, entries_before = np.vstack([*self._entries, [NONE, NONE]]).T  # NONE leads to itself
        columns = [last_entries]
        while (columns[-1] != NONE).any():
            columns.append(entries_before[columns[-1]])
        table = np.column_stack(columns[::-1])  # a list in each row, padded on the left
        rows, _ = np.nonzero(table != NONE)
        return Ragged.from_row_ids(edges[table[table != NONE]], rows, len(table))


@kernel
def _estimate_futures(next_nodes: Ragged, edge_estimates: Array, futures: Array) -> None:
    """Fill in each node's best sum of edge estimates on the way to its end, where it stays 0."""
    for node in range(len(futures) - 1, -1, -1):
        first_edge = next_nodes.offsets[node]
        for edge in range(first_edge, next_nodes.offsets[node + 1]):
            future = edge_estimates[edge] + futures[next_nodes.values[edge]]
            if edge == first_edge or future > futures[node]:
                futures[node] = future
