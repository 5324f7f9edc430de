"""A term's forms as forced options of the search."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...etl.formats.escapes import escape
from ...etl.writing.preprocessor import Preprocessor
from ...etl.writing.segmentation.segmenter import Token
from ...etl.writing.terms import CutTerm, Term
from ...schemas.sentences import Text
from ..decoding.decoder import Decoder
from ..decoding.extra_options import ExtraOption

# What a form gets for each of a phrase pair's probabilities. It is low, so that where the table has
# the same pair, or a longer one with an article, the corpus's own figures decide.
_FORM_PROBABILITY = 0.05
_MAX_SEARCHED_FORMS = 32  # of a term; each costs memory wherever a sentence has that term


class FormCutter:
    """Cuts the forms of terms into tokens, once for each term. It serves one set of glossaries."""

    def __init__(self, preprocessor: Preprocessor, decoder: Decoder) -> None:
        self._preprocessor = preprocessor
        self._decoder = decoder
        self._forms_by_tokens: dict[tuple[Token, ...], list[list[Token]]] = {}

    def cut(self, term: Term, source: Sequence[Token]) -> CutTerm:
        """A term of a sentence, with the forms that the search is to try."""
        tokens = tuple(source[term.start : term.end])
        if tokens not in self._forms_by_tokens:
            forms = [self._preprocessor.cut_form(form, tokens) for form in term.forms]
            self._forms_by_tokens[tokens] = self._likeliest(forms)
        return CutTerm(term, self._forms_by_tokens[tokens])

    def _likeliest(self, forms: list[list[Token]]) -> list[list[Token]]:
        """The forms that the language models expect most, in their order, if there are too many."""
        if len(forms) <= _MAX_SEARCHED_FORMS:
            return forms
        phrases = Text.from_lists([[escape(token.word) for token in form] for form in forms])
        ranking = np.argsort(-self._decoder.estimate_targets(phrases), kind="stable")
        return [forms[index] for index in sorted(ranking[:_MAX_SEARCHED_FORMS])]


def forced_options(
    sentence: int, source: Sequence[Token], terms: Sequence[CutTerm]
) -> Iterator[ExtraOption]:
    """An option for each form of each term of the sentence with this number in its batch."""
    for term, forms in terms:
        for form in forms:
            yield ExtraOption(
                sentence=sentence,
                start=term.start,
                end=term.end,
                words=[token.word for token in form],
                links=_links(source[term.start : term.end], form),
                probability=_FORM_PROBABILITY,
                is_forced=True,
            )


def _links(term: Sequence[Token], form: Sequence[Token]) -> list[tuple[int, int]]:
    """A link for each token of a form: to the term's token that it copies, or on the diagonal."""
    position_of = {(token.text, token.word): position for position, token in enumerate(term)}
    return [
        (position_of.get((token.text, token.word), position * len(term) // len(form)), position)
        for position, token in enumerate(form)
    ]
