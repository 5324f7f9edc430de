"""A second pass after the decoder's search, with models that read whole translations."""

from dataclasses import dataclass, replace

import numpy as np

from ...schemas.protocols import GraphFeature
from ...schemas.ragged import Array
from ...schemas.search import Beam, SearchGraph
from ..nbest.values import Column, number_feature_names
from ..nbest.weights import Weights, weights_to_vector
from ..scorers import Scorers
from .columns import UNKNOWN_WORD_PENALTY
from .decoder import Decoder
from .derivations import Derivations
from .options import TranslationOptions
from .translations import Translations


@dataclass(frozen=True)
class Rescorer:
    """Models that read whole translations, and the weights of their features and the decoder's."""

    scorers: Scorers
    weights: Weights
    beam_width: int = 0  # the prefixes that it follows through the graph; 0 rescores a list

    def bonus_weight(self, decoder: Decoder) -> float:
        """What a unit of log probability is worth under these weights, whose scale is their own."""
        decoder_part = decoder.columns.bonus_weight(decoder.columns.weight_vector(self.weights))
        return decoder_part + float(self._added_weights(decoder).clip(min=0).mean())

    @property
    def searches_graph(self) -> bool:
        """Whether it has a beam, and just one model, which can search the decoder's graph."""
        first, *others = self.scorers.features
        return self.beam_width > 0 and isinstance(first, GraphFeature) and not others

    def rescore(self, decoder: Decoder, translations: Translations) -> Translations:
        """The decoder's translations with the models' features, and ranked by these weights."""
        return self._ranked(decoder, translations, self.scorers.score(translations.hypotheses()))

    def search(
        self, decoder: Decoder, options: TranslationOptions, graph: SearchGraph
    ) -> Translations:
        """The translations that the model's beam finds in the graph, as `rescore` gives them."""
        (feature,) = self.scorers.features
        assert isinstance(feature, GraphFeature)
        unit = self.bonus_weight(decoder)
        weights = decoder.columns.weight_vector(self.weights) / unit
        search_weights = decoder.columns.weight_vector(decoder.weights) / decoder.bonus_weight
        # That penalty is never tuned, so its two weights say nothing of the model.
        search_weights[UNKNOWN_WORD_PENALTY] = weights[UNKNOWN_WORD_PENALTY]
        bonuses = options.bonuses[graph.options]
        beam = Beam(
            width=self.beam_width,
            weights=self._added_weights(decoder) / unit,
            edge_scores=graph.feature_values @ weights + bonuses,
            search_scores=graph.feature_values @ search_weights + bonuses,
        )
        paths = feature.best_paths(graph, self.scorers.masked(options.hypotheses), beam)

        edges = paths.edges
        feature_values = np.zeros((edges.row_count, len(weights)), np.float32)
        np.add.at(feature_values, edges.row_ids(), graph.feature_values[edges.values])
        derivations = Derivations(
            sentence=paths.sentence,
            options=edges.with_values(graph.options[edges.values]),
            feature_values=feature_values,
            scores=np.zeros(edges.row_count),  # `_ranked` finds them
        )
        translations = decoder.translations(options, derivations)
        return self._ranked(decoder, translations, paths.model_values).distinct()

    def _ranked(self, decoder: Decoder, translations: Translations, values: Array) -> Translations:
        """Translations with the models' values added, sorted by sentence and their new scores."""
        features = np.hstack([translations.features, values])
        columns = translations.columns + self.added_columns(decoder)
        scores = features @ weights_to_vector(self.weights, columns, {})
        scores += self.bonus_weight(decoder) * translations.bonuses
        rescored = replace(translations, features=features, columns=columns, scores=scores)
        return rescored.take(np.lexsort((-scores, translations.sentence)))

    def added_columns(self, decoder: Decoder) -> list[Column]:
        """The models' columns, numbered so that the decoder has none of their names."""
        decoder_names = {name for name, _ in decoder.columns.used}
        return [(name, 0) for name in number_feature_names(self.scorers.names, decoder_names)]

    def _added_weights(self, decoder: Decoder) -> Array:
        """The weights of the models' columns."""
        return weights_to_vector(self.weights, self.added_columns(decoder), {})
