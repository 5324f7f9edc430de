"""The search and the rescoring in one step: from prepared sentences to their best translations."""

from dataclasses import dataclass

import numpy as np

from ...etl.text.spelling import unescape
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Trees
from ..decoding.decoder import Decoder
from ..decoding.translations import Translations
from ..nbest.values import number_feature_names
from ..nbest.weights import Weights, weights_to_vector
from ..scorers import Scorers
from .finishing import LinkedWords


@dataclass(frozen=True)
class Rescorer:
    """Models that read whole translations, and the weights of their features and the decoder's."""

    scorers: Scorers
    weights: Weights

    def scores(self, translations: Translations, hypotheses: Hypotheses) -> Array:
        """The weighted total of each translation, as `rescore` and `rerank` would find it."""
        decoder_names = {name for name, _ in translations.columns}
        added_names = number_feature_names(self.scorers.names, decoder_names)
        columns = [*translations.columns, *((name, 0) for name in added_names)]
        features = np.hstack([translations.features, self.scorers.score(hypotheses)])
        return features @ weights_to_vector(self.weights, columns, sizes={})


@dataclass(frozen=True)
class Engine:
    """A decoder, and perhaps a rescorer for its lists. Several threads may share one."""

    decoder: Decoder
    rescorer: Rescorer | None

    @property
    def needs_trees(self) -> bool:
        """Whether any model reads the source's trees."""
        if self.rescorer and self.rescorer.scorers.needs_trees:
            return True
        return self.decoder.needs_trees

    def translate(self, trees: Trees) -> list[LinkedWords]:
        """The best translation of each sentence of one batch."""
        translations = self.decoder.decode(trees)
        hypotheses = translations.hypotheses()
        scores = translations.scores
        if self.rescorer:
            scores = self.rescorer.scores(translations, hypotheses)
        ranking = np.lexsort((-scores, translations.sentence))
        ranked = Ragged.from_row_ids(ranking, translations.sentence, trees.heads.row_count)
        best = ranking[ranked.offsets[:-1]]

        targets = hypotheses.target.take(best).to_lists()
        all_links = hypotheses.links.take(best).to_lists()
        return [
            LinkedWords([unescape(word) for word in words], links)
            for words, links in zip(targets, all_links, strict=True)
        ]
