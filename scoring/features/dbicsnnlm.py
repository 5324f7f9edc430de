"""DBiCSNNLM (Chen et al. 2017) as a feature, without torch.

An n-best list repeats each unit and each 4-gram of units many times. Each distinct unit is encoded
once and multiplied by its parts of the hidden layer, so a distinct 4-gram costs four row additions.
"""

import numpy as np
from upath import UPath

from ...etl.extraction.units import find_units, unit_words, with_start_unit
from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...etl.runtime.kernels import vector_kernel
from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...schemas.manifest import Manifest
from ...schemas.network_settings import DBiCSNNLMSettings
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays, SearchNetwork
from ...schemas.sentences import Hypotheses
from ...schemas.symbols import HISTORY
from ...training.networks.dbics.contexts import context_ids
from ...training.networks.dbics.plan import EncoderPlan, plan_encoder
from ...training.networks.dbics.pooling import pool
from ...training.networks.weights import WEIGHTS, load_arrays

# A hypothesis without units must not look better than one with them, whose score is below zero.
_NO_UNITS_PER_SOURCE_WORD = -20.0

_START_UNIT = 0  # a plan's row for the units before a sentence's first
_SCORE_COLUMN = 0  # among the feature's names


class DBiCSNNLMFeature:
    """A trained DBiCSNNLM as a `SearchFeature`: the sum of its units' scores, and their number."""

    names: tuple[str, ...] = ("DBiCSNNLM", "DBiCSNNLMUnits")
    untuned_weights: tuple[float, ...] = (0.02, 0.0)

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self._keep_case = manifest.settings["keep_case"]
        settings = DBiCSNNLMSettings.from_stored(manifest.settings)
        self._context = settings.context
        self._source_vocabulary = Vocabulary.load(folder, "source")
        self._target_vocabulary = Vocabulary.load(folder, "target")
        self._weights = load_arrays(folder / WEIGHTS)
        self.needs_trees = settings.needs_trees

    def score(self, hypotheses: Hypotheses) -> Array:
        """Each hypothesis's total score and its number of units: [hypotheses, 2]."""
        unit_scores = self.part_scores(hypotheses)
        source_lengths = hypotheses.trees.heads.lengths[hypotheses.sentence]
        without_units = _NO_UNITS_PER_SOURCE_WORD * source_lengths
        totals = np.where(unit_scores.lengths > 0, unit_scores.sums(), without_units)
        return np.column_stack([totals, unit_scores.lengths])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The score φ (Eq. 8) of each unit of each hypothesis."""
        units, plan = self._plan_units(hypotheses)
        ngrams = np.empty((len(units.values), HISTORY + 1), np.int32)
        _fill_ngrams(units, ngrams)
        codes, first = distinct_rows(ngrams)
        scores = np.empty(len(first), np.float32)
        output_weight = self._weights["output.weight"][0]
        _score_ngrams(self._hidden_rows(plan), ngrams[first], output_weight, scores)
        return units.with_values((scores + self._weights["output.bias"])[codes])

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores these translation options.

        An option's number of units is known at once. Its score depends on the history.
        """
        units, plan = self._plan_units(options)
        # Each unit's row in a history, its row when it is predicted, and the one output row.
        unit_rows = np.column_stack([units.values, units.values, np.zeros_like(units.values)])
        network = SearchNetwork(
            _SCORE_COLUMN,
            self._hidden_rows(plan),
            self._weights["output.weight"],
            self._weights["output.bias"],
            units.with_values(unit_rows),
        )
        values = np.column_stack([np.zeros(units.row_count), units.lengths])
        estimates = np.zeros_like(values)
        return SearchArrays(values, estimates, [network])

    def _plan_units(self, hypotheses: Hypotheses) -> tuple[Ragged, EncoderPlan]:
        """Each hypothesis's units as rows of a plan, and that plan for the distinct units."""
        trees = hypotheses.trees
        source = self._source_vocabulary.encode(normalised(trees.words, self._keep_case))
        target = self._target_vocabulary.encode(normalised(hypotheses.target, self._keep_case))
        units = find_units(target.offsets, hypotheses.links, hypotheses.phrases)

        # Two units are the same if they have the same source token and the same target words.
        sentence_starts = np.repeat(source.offsets[hypotheses.sentence], units.source.lengths)
        source_tokens = sentence_starts + units.source.values
        target_codes, _ = distinct_slices(target.values, units.start, units.start + units.length)
        codes, first = distinct_rows(
            np.column_stack([source_tokens.astype(np.int32), target_codes])
        )

        source_sides = context_ids(self._context, source, trees.heads)[source_tokens[first]]
        target_sides = unit_words(target.values, units.start[first], units.length[first])
        plan = plan_encoder(
            with_start_unit(source_sides),
            with_start_unit(target_sides),
            self._source_vocabulary.size,
        )
        return units.source.with_values(codes + 1), plan  # they follow the start unit

    def _hidden_rows(self, plan: EncoderPlan) -> Array:
        """What each unit adds to the hidden layer at each position: [HISTORY + 1, units, width].

        The last position is the predicted unit's, and includes the bias.
        """
        history_vectors = self._encode("history", plan)
        predicted_vectors = self._encode("predicted", plan)
        bias = self._weights["from_history.bias"]
        rows = np.empty((HISTORY + 1, len(history_vectors), len(bias)), np.float32)
        for position, weight in enumerate(np.hsplit(self._weights["from_history.weight"], HISTORY)):
            np.matmul(history_vectors, weight.T, out=rows[position])
        np.matmul(predicted_vectors, self._weights["from_predicted.weight"].T, out=rows[HISTORY])
        rows[HISTORY] += bias
        return rows

    def _encode(self, encoder: str, plan: EncoderPlan) -> Array:
        """The vectors [units, width] that the BiCNN "history" or "predicted" gives the units."""
        words = self._weights[f"{encoder}.embedding.weight"][plan.words]
        pools = self._convolve_and_pool(f"{encoder}.first", words, plan.pools)
        summed_maps = self._convolve_and_pool(f"{encoder}.second", pools, plan.units)
        return summed_maps / 2  # Eq. 6: the mean of the two feature maps

    def _convolve_and_pool(self, layer: str, rows: Array, inputs: Array) -> Array:
        """The pools of the BiCNN layer with this key. `inputs` names the rows that each reads."""
        filtered = rows @ self._weights[f"{layer}.weight"].T
        pools, _ = pool(filtered, self._weights[f"{layer}.bias"], inputs)
        return pools


@vector_kernel
def _fill_ngrams(units: Ragged, ngrams: Array) -> None:
    """Fill `ngrams` [units, HISTORY + 1] with each unit's history and then the unit itself."""
    for hypothesis in range(len(units.offsets) - 1):
        start = units.offsets[hypothesis]
        for unit in range(start, units.offsets[hypothesis + 1]):
            for position in range(HISTORY + 1):
                earlier = unit - HISTORY + position
                ngrams[unit, position] = units.values[earlier] if earlier >= start else _START_UNIT


@vector_kernel
def _score_ngrams(hidden_rows: Array, ngrams: Array, output_weight: Array, scores: Array) -> None:
    """Fill `scores` with each 4-gram's φ, less the output bias: weight · relu(its rows' sum)."""
    zero = np.float32(0)
    for index in range(len(ngrams)):
        oldest = ngrams[index, 0]
        middle = ngrams[index, 1]
        newest = ngrams[index, 2]
        predicted = ngrams[index, 3]
        total = zero
        for channel in range(len(output_weight)):
            hidden = (
                hidden_rows[0, oldest, channel]
                + hidden_rows[1, middle, channel]
                + hidden_rows[2, newest, channel]
                + hidden_rows[3, predicted, channel]
            )
            total += output_weight[channel] * (zero if hidden < 0 else hidden)
        scores[index] = total
