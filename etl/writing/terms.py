"""Terms: spans of a sentence whose translation must be one of some given forms."""

from collections.abc import Container, Sequence
from typing import NamedTuple, Protocol

from .segmentation.letter_case import capitalise
from .segmentation.segmenter import Token, join_tokens


class Term(NamedTuple):
    """A span of a sentence's tokens that a glossary has an entry for."""

    start: int
    end: int
    text: str  # as the sentence has it
    forms: list[str]  # its translations. For a term that is not translated, that is its text

    def place_in(self, links: Sequence[Sequence[int]]) -> range:
        """The positions of its form in a translation that has these links."""
        targets = [target for source, target in links if self.start <= source < self.end]
        return range(min(targets), max(targets) + 1)


class TermFinder(Protocol):
    """What knows a sentence's terms, as glossaries do."""

    def cut_at_terms(
        self, tokens: Sequence[Token], known_words: Container[str]
    ) -> list[list[Token]]:
        """The parts of each token, so that no term starts or ends inside a part."""

    def find_terms(self, tokens: Sequence[Token]) -> list[Term]:
        """The terms of a sentence, from the left. They do not overlap."""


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

    def tokens(self, space: str, opens_sentence: bool, language: str) -> list[Token]:
        """The form as it is written after this space. Only a plain word gets an opening capital."""
        first, *others = self.form
        is_kept = self.term.text == join_tokens(self.form)
        if opens_sentence and first.text.islower() and not first.is_protected and not is_kept:
            first = first._replace(text=capitalise(first.text, language))
        return [first._replace(space=space), *others]


def place_terms(
    terms: Sequence[CutTerm], words: Sequence[str], links: Sequence[Sequence[int]]
) -> list[PlacedTerm]:
    """Where a translation has each term. The words that are linked to it are one of its forms."""
    placed = []
    for term, forms in terms:
        place = term.place_in(links)
        phrase = " ".join(words[place.start : place.stop])
        form_of = {" ".join(token.word for token in form).lower(): form for form in reversed(forms)}
        placed.append(PlacedTerm(term, form_of[phrase.lower()], place.start))
    return placed
