"""A trained DBiCSNNLM as a feature, for rescoring and for the search.

An n-best list repeats each unit and each 4-gram of units many times. Each distinct unit is encoded
once and multiplied by its parts of the hidden layer, so a distinct 4-gram only adds a few rows.
"""

import numpy as np
from upath import UPath

from ....etl.extraction.units import find_units, unit_words
from ....etl.runtime.distinct import distinct_rows, distinct_slices
from ....etl.text.spelling import normalised
from ....schemas.manifest import Manifest
from ....schemas.network_settings import DBiCSNNLMSettings
from ....schemas.ragged import Array, Ragged
from ....schemas.search import SearchArrays
from ....schemas.sentences import Hypotheses, Trees
from ....training.data.vocabularies import Vocabularies
from ....training.networks.dbics.cues import CueLayout, EncodedTrees
from ....training.networks.weights import WEIGHTS, load_arrays
from ..layers.token_scores import score_tokens
from .networks import DistinctUnits, StoredDBiCSNNLM

# A hypothesis without units must not look better than one with them, whose score is below zero.
_NO_UNITS_PER_SOURCE_WORD = -20.0


class DBiCSNNLMFeature:
    """A trained DBiCSNNLM as a `SearchFeature`: the sum of its units' scores, and their number."""

    names: tuple[str, ...] = ("DBiCSNNLM", "DBiCSNNLMUnits")
    untuned_weights: tuple[float, ...] = (0.02, 0.0)

    def __init__(self, folder: UPath, manifest: Manifest, device: str) -> None:
        self._keep_case = manifest.settings["keep_case"]
        settings = DBiCSNNLMSettings.from_stored(manifest.settings)
        self.needs_trees = settings.needs_trees
        self._vocabularies = vocabularies = Vocabularies.load(folder)
        self._model = StoredDBiCSNNLM(
            load_arrays(folder / WEIGHTS),
            CueLayout(settings, vocabularies.tags.size, vocabularies.relations.size),
            source_ids=vocabularies.source.size,
            target_ids=vocabularies.target.size,
        )

    def score(self, hypotheses: Hypotheses) -> Array:
        """Each hypothesis's total score and its number of units: [hypotheses, 2]."""
        unit_scores = self.part_scores(hypotheses)
        source_lengths = hypotheses.trees.heads.lengths[hypotheses.sentence]
        without_units = _NO_UNITS_PER_SOURCE_WORD * source_lengths
        totals = np.where(unit_scores.lengths > 0, unit_scores.sums(), without_units)
        return np.column_stack([totals, unit_scores.lengths])

    def part_scores(self, hypotheses: Hypotheses) -> Ragged:
        """The score φ (Eq. 8) of each unit of each hypothesis."""
        return score_tokens(self._model.network(self._distinct_units(hypotheses)))

    def for_search(self, options: Hypotheses) -> SearchArrays:
        """The arrays from which the search scores these translation options.

        An option's number of units is known at once. Its score depends on the history.
        """
        network = self._model.network(self._distinct_units(options))
        values = np.column_stack([np.zeros(network.tokens.row_count), network.tokens.lengths])
        estimates = np.zeros_like(values)
        return SearchArrays(values, estimates, [network])

    def _distinct_units(self, hypotheses: Hypotheses) -> DistinctUnits:
        """The hypotheses' units. Two are the same if their source token and target words are."""
        trees = self._encoded(hypotheses.trees)
        target = self._vocabularies.target.encode(normalised(hypotheses.target, self._keep_case))
        units = find_units(target.offsets, hypotheses.links, hypotheses.phrases)

        sentence_starts = np.repeat(hypotheses.source_starts(), units.source.lengths)
        source_tokens = sentence_starts + units.source.values
        target_codes, _ = distinct_slices(target.values, units.start, units.start + units.length)
        keys = np.column_stack([source_tokens.astype(np.int32), target_codes])
        codes, first = distinct_rows(keys)
        target_sides = unit_words(target.values, units.start[first], units.length[first])
        return DistinctUnits(
            trees, source_tokens[first], target_sides, units.source.with_values(codes)
        )

    def _encoded(self, trees: Trees) -> EncodedTrees:
        """Source sentences in the model's ids."""
        return EncodedTrees(
            words=self._vocabularies.source.encode(normalised(trees.words, self._keep_case)),
            heads=trees.heads,
            tags=self._vocabularies.tags.encode(trees.tags),
            relations=self._vocabularies.relations.encode(trees.relations),
        )
