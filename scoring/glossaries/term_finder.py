"""Some glossaries together, as the `TermFinder` that a preprocessor takes."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from ...etl.writing.segmentation.segmenter import Token
from ...etl.writing.terms import Term
from .cutting import cut_at_terms
from .glossary import Glossary
from .matching import find_terms


@dataclass(frozen=True)
class GlossaryTerms:
    """Finds the terms of one or more glossaries. An earlier one's entry beats a later one's."""

    glossaries: Sequence[Glossary]

    def cut_at_terms(
        self, tokens: Sequence[Token], known_words: Container[str]
    ) -> list[list[Token]]:
        """The parts of each token, so that no term starts or ends inside a part."""
        return cut_at_terms(tokens, self.glossaries, known_words)

    def find_terms(self, tokens: Sequence[Token]) -> list[Term]:
        """The terms of a sentence, from the left."""
        return find_terms(tokens, self.glossaries)
