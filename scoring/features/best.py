"""`best` as a feature that reads the n-best lists of many sentences together.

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
from ...schemas.protocols import Beam
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Trees
from ...schemas.symbols import END
from ...training.devices import choose_device
from ...training.networks.best.model import Best
from ...training.networks.best.stepper import BestStepper
from ...training.networks.windows import affiliations
from .neural import NeuralFeature, single_threaded_inference

# A group's sentences are padded to its longest, and the encoder attends over every pair of words.
_MAX_GROUP_SENTENCES = 48
_MAX_GROUP_CELLS = 1 << 20
# About what a step of a good translation scores. It stands for each step that is still to come.
_USUAL_STEP_SCORES = np.array([-0.3, -0.9])


class BestFeature(NeuralFeature):
    """A `best` folder as a `Feature`. Its scores are the network's own, to rounding."""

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
        return self.score_in_beam(hypotheses, None)

    def score_in_beam(self, hypotheses: Hypotheses, beam: Beam | None) -> Array:
        """The same scores, which are NaN for a hypothesis that falls out of the beam."""
        hypotheses = normalised_hypotheses(hypotheses, self.keep_case)
        target = hypotheses.target.codes
        positions = target.with_values(affiliations(target.offsets, hypotheses.links))
        scores = np.zeros((target.row_count, len(self.names)))
        with single_threaded_inference():
            for sentences in _groups_of_like_length(hypotheses):
                rows = np.flatnonzero(np.isin(hypotheses.sentence, sentences))
                scores[rows] = self._score_group(hypotheses, positions, sentences, rows, beam)
        return scores

    def _score_group(
        self,
        hypotheses: Hypotheses,
        positions: Ragged,
        sentences: Array,
        rows: Array,
        beam: Beam | None,
    ) -> Array:
        """The scores of the hypotheses in these rows, which translate these sorted sentences."""
        trees = Trees._make(part.take(sentences) for part in hypotheses.trees)
        stepper = BestStepper(self._placed_network, trees)
        sentence = np.searchsorted(sentences, hypotheses.sentence[rows])
        target = hypotheses.target.take(rows)
        words = target.map_tokens(stepper.word_ids(target.spellings))

        # A step is a source position and a word. The last one ends the sentence.
        word_steps = np.column_stack([positions.take(rows).values, words.values])
        end_steps = np.column_stack([trees.heads.lengths[sentence], np.full(len(rows), END)])
        steps = Ragged(
            np.insert(word_steps, words.offsets[1:], end_steps, axis=0),
            words.offsets + np.arange(len(rows) + 1),
        )
        if beam:
            beam = beam._replace(other_scores=beam.other_scores[rows])
        return _sum_steps(stepper, steps, sentence, beam)


def _sum_steps(stepper: BestStepper, steps: Ragged, sentence: Array, beam: Beam | None) -> Array:
    """The sum of each row's steps' scores. A step that several rows share is taken once."""
    totals = np.zeros((steps.row_count, 2))
    lengths = steps.lengths
    states = stepper.start(np.arange(sentence.max() + 1))
    active = np.arange(steps.row_count)  # the rows that have a step at this depth
    state_of_row = sentence  # [active]
    for depth in range(lengths.max()):
        row_steps = steps.values[steps.offsets[active] + depth]  # [active, 2]
        step_of_row, first_rows = distinct_rows(np.column_stack([state_of_row, row_steps]))
        before = states.take(state_of_row[first_rows])
        positions = row_steps[first_rows, 0]
        words = row_steps[first_rows, 1]
        totals[active] += stepper.scores(before, positions, words)[step_of_row]

        goes_on = lengths[active] > depth + 1
        if beam:
            rows = active[goes_on]
            steps_left = lengths[rows] - depth - 1
            estimates = beam.other_scores[rows] + totals[rows] @ beam.weights
            estimates += steps_left * (_USUAL_STEP_SCORES @ beam.weights)
            survives = _in_beam(estimates, step_of_row[goes_on], sentence[rows], beam.width)
            totals[rows[~survives]] = np.nan
            goes_on[goes_on] = survives
        active = active[goes_on]
        continued, state_of_row = np.unique(step_of_row[goes_on], return_inverse=True)
        if len(active):
            states = stepper.advance(before.take(continued), positions[continued], words[continued])
    return totals


def _in_beam(estimates: Array, prefixes: Array, sentences: Array, width: int) -> Array:
    """Which rows have one of their sentence's `width` best prefixes, each rated by its best row."""
    ranking = np.lexsort((-estimates, sentences))
    _, best_of_prefix = np.unique(prefixes[ranking], return_index=True)
    leaders = ranking[np.sort(best_of_prefix)]  # a row for each prefix, by sentence and estimate
    by_sentence = Ragged.from_row_ids(leaders, sentences[leaders], sentences.max(initial=0) + 1)
    return np.isin(prefixes, prefixes[leaders[by_sentence.positions() < width]])


def _groups_of_like_length(hypotheses: Hypotheses) -> Iterator[Array]:
    """The sentences that have hypotheses, in sorted groups that need little padding."""
    lengths = hypotheses.trees.heads.lengths
    translated = np.unique(hypotheses.sentence)
    group: list[int] = []
    for sentence in translated[np.argsort(lengths[translated], kind="stable")].tolist():
        cells = (len(group) + 1) * (int(lengths[sentence]) + 1) ** 2
        if group and (len(group) == _MAX_GROUP_SENTENCES or cells > _MAX_GROUP_CELLS):
            yield np.sort(group)
            group = []
        group.append(sentence)
    if group:
        yield np.sort(group)
