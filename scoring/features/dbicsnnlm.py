"""DBiCSNNLM as a feature, without torch.

A list repeats each unit and each 4-gram of units many times. Each distinct unit is encoded once
and multiplied by its parts of the hidden layer, so a distinct 4-gram costs four row additions.
"""

import numpy as np
from upath import UPath

from ...etl.extraction.units import find_units, unit_words, with_start_unit
from ...etl.runtime.distinct import distinct_rows, distinct_slices
from ...etl.runtime.kernels import vector_kernel
from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...schemas.manifest import Manifest
from ...schemas.ragged import Array, Ragged
from ...schemas.search import SearchArrays, SearchNetwork
from ...schemas.sentences import Hypotheses
from ...schemas.symbols import HISTORY
from ...training.networks.dbics.contexts import context_ids
from ...training.networks.dbics.plan import EncoderPlan, plan_encoder
from ...training.networks.dbics.pooling import pool
from ...training.weights import WEIGHTS, load_arrays

# A hypothesis without units must not look better than one with them, whose score is below zero.
_NO_UNITS_PER_SOURCE_WORD = -20.0


class DBiCSNNLMFeature:
    names: tuple[str, ...] = ("DBiCSNNLM", "DBiCSNNLMUnits")
    untuned_weights: tuple[float, ...] = (0.02, 0.0)

    def __init__(self, folder: UPath, manifest: Manifest) -> None:
        self._keep_case = manifest.settings["keep_case"]
        self._source, self._target = (Vocabulary.load(folder, s) for s in ("source", "target"))
        self._weights, self._context = load_arrays(folder / WEIGHTS), manifest.settings["context"]
        self.needs_trees = self._context in ("tree", "both")

    def score(self, hypotheses: Hypotheses) -> Array:
        units = self.part_scores(hypotheses)
        empty = _NO_UNITS_PER_SOURCE_WORD * hypotheses.trees.heads.lengths[hypotheses.sentence]
        return np.column_stack([np.where(units.lengths > 0, units.sums(), empty), units.lengths])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """φ (Eq. 8) of each unit."""
        units, plan = self._units(hypotheses)
        grams = np.empty((len(units.values), HISTORY + 1), np.int32)
        _slide(units, grams)
        codes, first = distinct_rows(grams)
        rows, scores = self._hidden_rows(plan), np.empty(len(first), np.float32)
        _feed_forward(rows, grams[first], self._weights["output.weight"][0], scores)
        return units.with_values((scores + self._weights["output.bias"])[codes])

    def for_search(self, options: Hypotheses) -> SearchArrays:
        units, plan = self._units(options)
        tokens = units.with_values(units.values[:, None] * np.array([1, 1, 0], np.int32))
        output, bias = self._weights["output.weight"], self._weights["output.bias"]
        network = SearchNetwork(0, self._hidden_rows(plan), output, bias, tokens)
        values = np.column_stack([np.zeros(units.row_count), units.lengths])
        return SearchArrays(values, np.zeros_like(values), [network])

    def _units(self, hypotheses: Hypotheses) -> tuple[Ragged, EncoderPlan]:
        """Each hypothesis's units as rows of a plan, whose row 0 is the start unit."""
        trees = hypotheses.trees
        source = self._source.encode(normalised(trees.words, self._keep_case))
        target = self._target.encode(normalised(hypotheses.target, self._keep_case))
        units = find_units(target.offsets, hypotheses.links, hypotheses.phrases)
        counts = units.source.lengths
        tokens = np.repeat(source.offsets[hypotheses.sentence], counts) + units.source.values

        phrases, _ = distinct_slices(target.values, units.start, units.start + units.length)
        codes, first = distinct_rows(np.column_stack([tokens.astype(np.int32), phrases]))
        plan = plan_encoder(
            with_start_unit(context_ids(self._context, source, trees.heads)[tokens[first]]),
            with_start_unit(unit_words(target.values, units.start[first], units.length[first])),
            self._source.size,
        )
        return units.source.with_values(codes + 1), plan

    def _hidden_rows(self, plan: EncoderPlan) -> Array:
        """[HISTORY + 1, units, width]: what a unit adds to the hidden layer at each position."""
        weights = self._weights
        history, predicted = self._encode("history", plan), self._encode("predicted", plan)
        parts = np.empty((HISTORY + 1, len(history), len(weights["from_history.bias"])), np.float32)
        for position, block in enumerate(np.hsplit(weights["from_history.weight"], HISTORY)):
            np.matmul(history, block.T, out=parts[position])
        np.matmul(predicted, weights["from_predicted.weight"].T, out=parts[HISTORY])
        parts[HISTORY] += weights["from_history.bias"]
        return parts

    def _encode(self, encoder: str, plan: EncoderPlan) -> Array:
        rows = self._weights[f"{encoder}.embedding.weight"][plan.words]
        for layer, inputs in (("first", plan.pools), ("second", plan.units)):
            weight, bias = (self._weights[f"{encoder}.{layer}.{p}"] for p in ("weight", "bias"))
            rows, _ = pool(rows @ weight.T, bias, inputs)
        return rows / 2


@vector_kernel
def _slide(units: Ragged, grams: Array) -> None:
    """Each unit after its history."""
    for hypothesis in range(len(units.offsets) - 1):
        start = units.offsets[hypothesis]
        for unit in range(start, units.offsets[hypothesis + 1]):
            for position in range(HISTORY + 1):
                at = unit - HISTORY + position
                grams[unit, position] = units.values[at] if at >= start else 0


@vector_kernel
def _feed_forward(parts: Array, grams: Array, output: Array, scores: Array) -> None:
    zero = np.float32(0)
    for gram in range(len(grams)):
        a, b, c, d = grams[gram, 0], grams[gram, 1], grams[gram, 2], grams[gram, 3]
        total = zero
        for x in range(len(output)):
            hidden = parts[0, a, x] + parts[1, b, x] + parts[2, c, x] + parts[3, d, x]
            total += output[x] * (zero if hidden < 0 else hidden)
        scores[gram] = total
