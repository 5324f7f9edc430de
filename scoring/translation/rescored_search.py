"""The search and the rescoring in one step: from prepared sentences to their best translations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...etl.text.spelling import unescape
from ...schemas.protocols import Beam, PrunableFeature
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Trees
from ..decoding.columns import UNKNOWN_WORD_PENALTY
from ..decoding.decoder import Decoder, Guide
from ..decoding.extra_options import ExtraOption
from ..decoding.translations import Translations
from ..nbest.values import Column, number_feature_names
from ..nbest.weights import Weights, weights_to_vector
from ..scorers import Scorers
from .confidence import Evidence, gather_evidence
from .punctuation import LinkedWords

_BEAM_WIDTH = 12  # prefixes of one length that `best` reads for a sentence


class SearchResult(NamedTuple):
    """A sentence's translations, best first, and what is known of the best."""

    translations: list[LinkedWords]
    evidence: Evidence
    copied_words: list[int]  # the source positions that had no phrase pair


@dataclass(frozen=True)
class Rescorer:
    """Models that read whole translations, and the weights of their features and the decoder's."""

    scorers: Scorers
    weights: Weights

    def bonus_weight(self, decoder: Decoder) -> float:
        """What a unit of log probability is worth under these weights, whose scale is their own."""
        decoder_part = decoder.columns.bonus_weight(decoder.columns.weight_vector(self.weights))
        return decoder_part + float(self._added_weights(decoder).clip(min=0).mean())

    def scores(
        self, decoder: Decoder, translations: Translations, hypotheses: Hypotheses, skipped: Array
    ) -> Array:
        """The weighted total of each translation, as `rerank` would find it, and its bonus.

        Those that the mask marks as `skipped` get minus infinity. So do those that fall behind,
        if `best` alone rescores: it reads only the translations that stay near the lead.
        """
        added_weights = self._added_weights(decoder)
        totals = translations.features @ weights_to_vector(self.weights, translations.columns, {})
        totals = totals + self.bonus_weight(decoder) * translations.bonuses
        totals[skipped] = -np.inf
        first_feature, *other_features = self.scorers.features
        if other_features or not isinstance(first_feature, PrunableFeature):
            return totals + self.scorers.score(hypotheses) @ added_weights
        beam = Beam(_BEAM_WIDTH, totals, added_weights)
        values = first_feature.score_in_beam(self.scorers.masked(hypotheses), beam)
        return np.where(np.isnan(values[:, 0]), -np.inf, totals + values @ added_weights)

    def added_columns(self, decoder: Decoder) -> list[Column]:
        """The models' columns, numbered so that the decoder has none of their names."""
        decoder_names = {name for name, _ in decoder.columns.used}
        return [(name, 0) for name in number_feature_names(self.scorers.names, decoder_names)]

    def _added_weights(self, decoder: Decoder) -> Array:
        """The weights of the models' columns."""
        return weights_to_vector(self.weights, self.added_columns(decoder), {})


@dataclass(frozen=True)
class RescoredSearch:
    """A decoder, and perhaps a rescorer for its lists. Several threads may share one."""

    decoder: Decoder
    rescorer: Rescorer | None

    @property
    def needs_trees(self) -> bool:
        """Whether any model reads the source's trees."""
        if self.rescorer and self.rescorer.scorers.needs_trees:
            return True
        return self.decoder.needs_trees

    def translate(
        self,
        trees: Trees,
        extra_options: Sequence[ExtraOption] = (),
        most: int = 1,
        guide: Guide | None = None,
    ) -> list[SearchResult]:
        """Up to the `most` best translations of each sentence of one batch.

        The best is the same however many are asked for.
        """
        list_size = self.decoder.settings.nbest_size
        decoder = self.decoder.with_settings(nbest_size=most) if most > list_size else self.decoder
        translations = decoder.decode(trees, extra_options, guide)
        hypotheses = translations.hypotheses()
        scores = translations.scores
        lists = Ragged.from_row_ids(scores, translations.sentence, trees.heads.row_count)
        is_past_list = lists.positions() >= list_size
        if self.rescorer:
            scores = self.rescorer.scores(decoder, translations, hypotheses, is_past_list)
        ranked = lists.with_values(np.lexsort((-scores, is_past_list, translations.sentence)))
        chosen = ranked.filter(ranked.positions() < most)
        best = ranked.values[ranked.offsets[:-1]]

        targets = hypotheses.target.take(chosen.values).to_lists()
        all_links = hypotheses.links.take(chosen.values).to_lists()
        linked_words = [
            LinkedWords([unescape(word) for word in words], links)
            for words, links in zip(targets, all_links, strict=True)
        ]
        by_sentence = [linked_words[start:end] for start, end in pairwise(chosen.offsets.tolist())]
        evidence = gather_evidence(translations, best)
        return list(map(SearchResult, by_sentence, evidence, _copied_words(translations, best)))


def _copied_words(translations: Translations, rows: Array) -> list[list[int]]:
    """For each of these translations, the source positions that it copies for want of a pair."""
    used = translations.used_options.take(rows)
    options = translations.options
    copies = used.filter(options.feature_values[used.values, UNKNOWN_WORD_PENALTY] != 0)
    return copies.with_values(options.spans[copies.values, 0]).to_lists()
