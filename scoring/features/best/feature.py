"""`best` as a feature that reads the lists, or the search graphs, of many sentences together.

One sentence's list has only a few distinct prefixes of each length, so its matrix products are
small and slow. Here each step takes the prefixes of that length of a whole group of sentences.
"""

from collections.abc import Iterator

import numpy as np
from upath import UPath

from ....etl.text.spelling import normalised_hypotheses
from ....schemas.manifest import Manifest
from ....schemas.ragged import Array, Ragged, offsets_of
from ....schemas.search import Beam, Paths, SearchGraph
from ....schemas.sentences import Hypotheses, Trees
from ....training.networks.windows import affiliations
from .graph_beam import GraphBeam, ScoredGraph
from .graph_steps import GraphSteps
from .prefix_tree import score_steps
from .steppers import Steppers

# A group's sentences are padded to its longest, and every pair of words has a kinship.
_MAX_GROUP_SENTENCES = 48
_MAX_GROUP_CELLS = 1 << 20


class BestFeature:
    """A `best` folder as a `GraphFeature`. Its scores are the network's own, to rounding."""

    names: tuple[str, ...] = ("BestOrder", "BestWords")

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self._keep_case = manifest.settings["keep_case"]
        self._steppers = Steppers(folder, manifest, device)
        self.needs_trees = self._steppers.needs_trees

    def score(self, hypotheses: Hypotheses) -> Array:
        """`BestOrder` and `BestWords` of each hypothesis: [hypotheses, 2]."""
        totals = np.zeros((len(hypotheses.sentence), len(self.names)))
        for rows, scores in self._step_scores(hypotheses):
            totals[rows] = np.add.reduceat(scores.values, scores.offsets[:-1], dtype=np.float64)
        return totals

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The log probability of each target word together with its source position."""
        words = hypotheses.target.codes
        word_indices = words.with_values(np.arange(len(words.values)))
        parts = np.zeros(len(words.values), np.float32)
        for rows, scores in self._step_scores(hypotheses):
            end_steps = scores.offsets[1:] - 1
            parts[word_indices.take(rows).values] = np.delete(scores.values.sum(axis=1), end_steps)
        return words.with_values(parts)

    def best_paths(self, graph: SearchGraph, options: Hypotheses, beam: Beam) -> Paths:
        """The paths that a beam search through the graph finds, a group of sentences at a time."""
        options = normalised_hypotheses(options, self._keep_case)
        guesses = _guess_scores(options, graph.options, beam)
        is_last = graph.next_nodes.lengths[graph.next_nodes.values] == 0
        steps = GraphSteps(options, graph.options, is_last)
        scored = ScoredGraph.of(graph.next_nodes, beam.edge_scores, guesses)

        groups = []
        all_sentences = np.arange(len(graph.start_nodes))
        for sentences in _groups_of_like_length(options.trees, all_sentences):
            stepper = self._steppers.for_sentences(options.trees, sentences)
            search = GraphBeam(scored, steps, stepper, beam.weights)
            paths = search.run(graph.start_nodes[sentences], beam.width)
            groups.append(paths._replace(sentence=sentences[paths.sentence]))
        lengths = np.concatenate([paths.edges.lengths for paths in groups])
        edges = np.concatenate([paths.edges.values for paths in groups])
        return Paths(
            sentence=np.concatenate([paths.sentence for paths in groups]),
            edges=Ragged(edges, offsets_of(lengths)),
            model_values=np.concatenate([paths.model_values for paths in groups]),
        )

    def _step_scores(self, hypotheses: Hypotheses) -> Iterator[tuple[Array, Ragged]]:
        """Groups of the hypotheses' rows, with both scores [steps, 2] of each word and each end."""
        hypotheses = normalised_hypotheses(hypotheses, self._keep_case)
        codes = hypotheses.target.codes
        positions = codes.with_values(affiliations(codes.offsets, hypotheses.links))
        for sentences in _groups_of_like_length(hypotheses.trees, np.unique(hypotheses.sentence)):
            stepper = self._steppers.for_sentences(hypotheses.trees, sentences)
            rows = np.flatnonzero(np.isin(hypotheses.sentence, sentences))
            sentence = np.searchsorted(sentences, hypotheses.sentence[rows])
            target = hypotheses.target.take(rows)
            words = target.map_tokens(stepper.word_ids(target.spellings))
            yield rows, score_steps(stepper, sentence, positions.take(rows), words)


def _guess_scores(options: Hypotheses, edge_options: Array, beam: Beam) -> Array:
    """What the model is likely to add to each edge's score.

    Both passes were tuned to one end, so it likely makes up their difference. That guess is taken
    halfway to the mean for as many words in the same sentence.
    """
    differences = beam.search_scores - beam.edge_scores
    word_counts = options.target.codes.lengths[edge_options]
    sentence = options.sentence[edge_options]
    by_word = (
        np.bincount(sentence, differences)[sentence] / np.bincount(sentence, word_counts)[sentence]
    )
    return (differences + word_counts * by_word) / 2


def _groups_of_like_length(trees: Trees, sentences: Array) -> Iterator[Array]:
    """These rows of the trees, in sorted groups that need little padding."""
    lengths = trees.heads.lengths
    group: list[int] = []
    for sentence in sentences[np.argsort(lengths[sentences], kind="stable")].tolist():
        cells = (len(group) + 1) * (int(lengths[sentence]) + 1) ** 2
        if group and (len(group) == _MAX_GROUP_SENTENCES or cells > _MAX_GROUP_CELLS):
            yield np.sort(group)
            group = []
        group.append(sentence)
    if group:
        yield np.sort(group)
