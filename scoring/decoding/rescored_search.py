"""The search and the rescoring in one step: from prepared sentences to their best translations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...etl.formats.escapes import unescape
from ...etl.writing.punctuation import LinkedWords
from ...schemas.sentences import Trees
from .columns import UNKNOWN_WORD_PENALTY
from .decoder import Decoder, Guide
from .doubts import Doubts, find_doubts
from .extra_options import ExtraOption
from .model_opinions import Opinions, gather_opinions
from .options import FROM_TABLE
from .rescorer import Rescorer
from .translations import Translations

_SETTLED_BONUS = 1.0  # an option that has this from a near match keeps the match's forms


class SearchResult(NamedTuple):
    """A sentence's translations, best first, and what is known of the best."""

    translations: list[LinkedWords]
    opinions: Opinions
    doubts: Doubts
    copied_words: list[int]  # the source positions that had no phrase pair
    # For each target word, whether it is neither learnt, nor given, nor a close match's.
    is_free: list[bool]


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

    def decode(
        self, trees: Trees, extra_options: Sequence[ExtraOption] = (), guide: Guide | None = None
    ) -> Translations:
        """The translations of one batch after both passes, as `Decoder.decode` gives the first's.

        If the rescorer searches the graph, no list is made.
        """
        decoder = self.decoder
        if self.rescorer is None:
            return decoder.decode(trees, extra_options, guide)
        if self.rescorer.searches_graph and trees.heads.row_count:
            options, graph = decoder.search_graph(trees, extra_options, guide)
            return self.rescorer.search(decoder, options, graph)
        return self.rescorer.rescore(decoder, decoder.decode(trees, extra_options, guide))

    def translate(
        self,
        trees: Trees,
        extra_options: Sequence[ExtraOption] = (),
        most: int = 1,
        guide: Guide | None = None,
    ) -> list[SearchResult]:
        """Up to the `most` best translations of each sentence of one batch.

        The best is the same however many are asked for. If the second pass leaves too few, the
        first's next best follow them.
        """

        def first_pass() -> Translations:
            """The decoder's own list of so many."""
            return self.decoder.with_settings(nbest_size=most).decode(trees, extra_options, guide)

        translations = self.decode(trees, extra_options, guide) if self.rescorer else first_pass()
        by_sentence = _first_translations(translations, most)
        if self.rescorer and any(len(found) < most for found in by_sentence):
            further = _first_translations(first_pass(), most)
            for found, others in zip(by_sentence, further, strict=True):
                texts = [each.words for each in found]
                found += [each for each in others if each.words not in texts][: most - len(found)]
        best = translations.firsts(1)
        doubts = find_doubts(self.decoder.meanings, best)
        facts = gather_opinions(best), doubts, _copied_words(best), _free_words(best)
        return list(map(SearchResult, by_sentence, *facts))


def _first_translations(translations: Translations, most: int) -> list[list[LinkedWords]]:
    """Up to the `most` best translations of each sentence."""
    hypotheses = translations.firsts(most).hypotheses()
    by_sentence: list[list[LinkedWords]] = [[] for _ in translations.best_indices()]
    all_words = hypotheses.target.to_lists()
    all_links = hypotheses.links.to_lists()
    for sentence, words, links in zip(hypotheses.sentence, all_words, all_links, strict=True):
        by_sentence[sentence].append(LinkedWords([unescape(word) for word in words], links))
    return by_sentence


def _copied_words(translations: Translations) -> list[list[int]]:
    """For each translation, the source positions that it copies for want of a pair."""
    used = translations.used_options
    options = translations.options
    copies = used.filter(options.feature_values[used.values, UNKNOWN_WORD_PENALTY] != 0)
    return copies.with_values(options.spans[copies.values, 0]).to_lists()


def _free_words(translations: Translations) -> list[list[bool]]:
    """For each word of each translation, whether only the table and the models speak for it."""
    options, used = translations.options, translations.used_options.values
    is_free = (options.origins[used] == FROM_TABLE) & (options.bonuses[used] < _SETTLED_BONUS)
    by_word = np.repeat(is_free, options.hypotheses.target.codes.lengths[used])
    return translations.target().codes.with_values(by_word).to_lists()
