"""Gives the words of a batch's best translations the forms that agree with one another."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...etl.writing.source_sentence import SourceSentence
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
        sources = [sentence.source for sentence in task.sentences]
        free_words = map(_free_words, results, sources, task.trees.words.to_lists())
        is_free = np.fromiter(chain.from_iterable(free_words), bool)
        all_words = self.model.agreeing(translations, is_free, self.margin).to_lists()
        return list(map(_with_best_words, results, all_words))


def _free_words(
    result: SearchResult, source: SourceSentence, source_words: list[str]
) -> list[bool]:
    """Whether each word of a best translation may change. No copy may, nor a part of a term."""
    words, links = result.translations[0]
    both = zip(words, result.is_free, strict=True)
    is_free = [is_free and word not in source_words for word, is_free in both]
    for term in source.terms:
        for position in term.place_in(links):
            is_free[position] = False
    return is_free


def _with_best_words(result: SearchResult, words: list[str]) -> SearchResult:
    """A result whose best translation has these words. It has as many translations as before."""
    best = result.translations[0]
    if words == best.words:
        return result
    return result._replace(translations=[best._replace(words=words), *result.translations[:-1]])
