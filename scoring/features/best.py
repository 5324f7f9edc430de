"""`best` as a feature that reads the lists, or the search graphs, of many sentences together.

One sentence's list has only a few distinct prefixes of each length, so its matrix products are
small and slow. Here each step takes the prefixes of that length of a whole group of sentences.
"""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property

import numpy as np
from upath import UPath

from ...etl.runtime.distinct import distinct_rows
from ...etl.text.spelling import normalised_hypotheses
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.search import Beam, Paths, SearchGraph
from ...schemas.sentences import Hypotheses, Trees
from ...schemas.symbols import END
from ...training.devices import choose_device
from ...training.networks.best.model import Best
from ...training.networks.best.sources import with_end_tokens
from ...training.networks.best.stepper import BestStepper
from ...training.networks.windows import affiliations
from .graph_beam import GraphBeam, ScoredGraph
from .graph_steps import GraphSteps
from .neural import NeuralFeature, single_threaded_inference

# A group's sentences are padded to its longest, and the encoder attends over every pair of words.
_MAX_GROUP_SENTENCES = 48
_MAX_GROUP_CELLS = 1 << 20


class BestFeature(NeuralFeature):
    """A `best` folder as a `GraphFeature`. Its scores are the network's own, to rounding."""

    network: Best

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        super().__init__(folder, manifest)
        self._device = device

    @cached_property
    def _placed_network(self) -> Best:
        """The network on its device. Each process chooses, since a driver may have no GPU."""
        device = choose_device(self._device)
        return self.network if device.type == "cpu" else deepcopy(self.network).to(device)

    def score(self, hypotheses: Hypotheses) -> Array:
        """`BestOrder` and `BestWords` of each hypothesis: [hypotheses, 2]."""
        hypotheses = normalised_hypotheses(hypotheses, self.keep_case)
        target = hypotheses.target.codes
        positions = target.with_values(affiliations(target.offsets, hypotheses.links))
        scores = np.zeros((target.row_count, len(self.names)))
        translated = np.unique(hypotheses.sentence)
        with single_threaded_inference():
            for sentences in _groups_of_like_length(hypotheses.trees, translated):
                rows = np.flatnonzero(np.isin(hypotheses.sentence, sentences))
                scores[rows] = self._score_group(hypotheses, positions, sentences, rows)
        return scores

    def best_paths(self, graph: SearchGraph, options: Hypotheses, beam: Beam) -> Paths:
        """The paths that a beam search through the graph finds, a group of sentences at a time."""
        options = normalised_hypotheses(options, self.keep_case)
        guesses = _guess_scores(options, graph.options, beam)
        is_last = graph.next_nodes.lengths[graph.next_nodes.values] == 0
        steps = GraphSteps(options, graph.options, is_last)
        scored = ScoredGraph.of(graph.next_nodes, beam.edge_scores, guesses)

        groups = []
        all_sentences = np.arange(len(graph.start_nodes))
        with single_threaded_inference():
            for sentences in _groups_of_like_length(options.trees, all_sentences):
                stepper = self._stepper(options.trees, sentences)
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

    def _stepper(self, trees: Trees, sentences: Array) -> BestStepper:
        """The network's stepper for these rows of the trees."""
        return BestStepper(self._placed_network, Trees._make(x.take(sentences) for x in trees))

    def _score_group(
        self, hypotheses: Hypotheses, positions: Ragged, sentences: Array, rows: Array
    ) -> Array:
        """The scores of the hypotheses in these rows, which translate these sorted sentences."""
        stepper = self._stepper(hypotheses.trees, sentences)
        target = hypotheses.target.take(rows)
        words = target.map_tokens(stepper.word_ids(target.spellings))

        # A step is a source position and a word. The last one ends the sentence.
        word_steps = np.column_stack([positions.take(rows).values, words.values])
        source_lengths = hypotheses.trees.heads.lengths[hypotheses.sentence[rows]]
        end_steps = np.column_stack([source_lengths, np.full(len(rows), END)])
        steps = with_end_tokens(words.with_values(word_steps), end_steps)
        return _sum_steps(stepper, steps, np.searchsorted(sentences, hypotheses.sentence[rows]))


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


def _sum_steps(stepper: BestStepper, steps: Ragged, sentence: Array) -> Array:
    """The sum of each row's steps' scores. A step that several rows share is taken once."""
    totals = np.zeros((steps.row_count, 2))
    lengths = steps.lengths
    states = stepper.start(np.arange(sentence.max() + 1))
    active = np.arange(steps.row_count)  # the rows that have a step at this depth
    state_of_row = sentence  # [active]
    for depth in range(lengths.max()):
        row_steps = steps.values[steps.offsets[active] + depth]  # [active, 2]
        step_of_row, first_rows = distinct_rows(np.column_stack([state_of_row, row_steps]))
        before = state_of_row[first_rows]
        positions = row_steps[first_rows, 0]
        words = row_steps[first_rows, 1]
        totals[active] += stepper.scores(states, positions, words, before)[step_of_row]

        goes_on = lengths[active] > depth + 1
        active = active[goes_on]
        kept, state_of_row = np.unique(step_of_row[goes_on], return_inverse=True)
        if len(active):
            states = stepper.advance(states.take(before[kept]), positions[kept], words[kept])
    return totals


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
