"""Gives the words of a batch's best translations the forms that agree with one another."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...schemas.ragged import Ragged
from ...schemas.sentences import Hypotheses, Text
from ..agreement.form_model import FormModel
from ..decoding.rescored_search import SearchResult
from .search_task import SearchTask


class Agreement(NamedTuple):
    """A model of forms, and the log probability by which its choice must beat the search's."""

    model: FormModel
    margin: float

    def apply(self, task: SearchTask, results: Sequence[SearchResult]) -> list[SearchResult]:
        """The results, in which a best translation that changes goes before the search's own."""
        best = [result.translations[0] for result in results]
        target = Text.from_lists([each.words for each in best])
        translations = Hypotheses(
            trees=task.trees,
            sentence=np.arange(len(best)),
            target=target,
            links=Ragged.from_lists([each.links for each in best], width=2),
            phrases=Hypotheses.unsegmented_phrases(task.trees.heads.lengths, target.codes),
        )
        source_words = task.trees.words.to_lists()
        is_free = np.fromiter(chain.from_iterable(map(_free_words, results, source_words)), bool)
        all_words = self.model.agreeing(translations, is_free, self.margin).to_lists()
        return list(map(_with_best_words, results, all_words))


def _free_words(result: SearchResult, source_words: list[str]) -> list[bool]:
    """Whether each word of a best translation may change. A copy of a source word may not."""
    words = result.translations[0].words
    both = zip(words, result.is_free, strict=True)
    return [is_free and word not in source_words for word, is_free in both]


def _with_best_words(result: SearchResult, words: list[str]) -> SearchResult:
    """A result whose best translation has these words. It has as many translations as before."""
    best = result.translations[0]
    if words == best.words:
        return result
    return result._replace(translations=[best._replace(words=words), *result.translations[:-1]])
