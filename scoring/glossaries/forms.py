"""A term's forms on their way through the search: in as options, and out as they were spelt."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...etl.writing.segmentation.letter_case import capitalise
from ...etl.writing.segmentation.segmenter import Token, join_tokens
from ..decoding.extra_options import ExtraOption
from .matching import Term

# What a form gets for each of a phrase pair's probabilities. It is low, so that where the table has
# the same pair, or a longer one with an article, the corpus's own figures decide.
_FORM_PROBABILITY = 0.05

FormCutter = Callable[[str, Sequence[Token]], list[Token]]  # from a form and its term's tokens


class CutTerm(NamedTuple):
    """A term, with the tokens of each of its forms."""

    term: Term
    forms: list[list[Token]]


class PlacedTerm(NamedTuple):
    """A term in a translation: the form that the search chose, and where that stands."""

    term: Term
    form: list[Token]
    target_start: int

    @property
    def target_end(self) -> int:
        """The position after the form's last token."""
        return self.target_start + len(self.form)

    def tokens(self, gap: str, opens_sentence: bool, language: str) -> list[Token]:
        """The form as it is written after this gap. Only a plain word gets an opening capital."""
        first, *others = self.form
        is_kept = self.term.text == join_tokens(self.form)
        if opens_sentence and first.text.islower() and not first.is_protected and not is_kept:
            first = first._replace(text=capitalise(first.text, language))
        return [first._replace(gap=gap), *others]


def cut_forms(source: Sequence[Token], terms: Sequence[Term], cut: FormCutter) -> list[CutTerm]:
    """A sentence's terms, with their forms cut into tokens."""
    return [
        CutTerm(term, [cut(form, source[term.start : term.end]) for form in term.forms])
        for term in terms
    ]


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


def place_terms(
    terms: Sequence[CutTerm], words: Sequence[str], links: Sequence[Sequence[int]]
) -> list[PlacedTerm]:
    """Where a translation has each term. The words that are linked to it are one of its forms."""
    placed = []
    for term, forms in terms:
        targets = [target for source, target in links if term.start <= source < term.end]
        phrase = " ".join(words[min(targets) : max(targets) + 1])
        form_of = {" ".join(token.word for token in form).lower(): form for form in reversed(forms)}
        placed.append(PlacedTerm(term, form_of[phrase.lower()], min(targets)))
    return placed


def _links(term: Sequence[Token], form: Sequence[Token]) -> list[tuple[int, int]]:
    """A link for each token of a form: to the term's token that it copies, or on the diagonal."""
    position_of = {(token.text, token.word): position for position, token in enumerate(term)}
    return [
        (position_of.get((token.text, token.word), position * len(term) // len(form)), position)
        for position, token in enumerate(form)
    ]
