"""A source sentence in tokens, with all that was set aside in order to translate it."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import NamedTuple

from .segmentation.accelerators import Accelerator
from .segmentation.segmenter import Token
from .segmentation.tags import TagPair
from .terms import Term


class SourceSentence(NamedTuple):
    """A sentence as the decoder reads it, with what it takes to finish its translation."""

    tokens: list[Token]
    tag_pairs: Sequence[TagPair] = ()
    accelerator: Accelerator | None = None
    marked_word: range = range(0)  # the positions of the word that had the accelerator
    terms: Sequence[Term] = ()
    unknown_words: Sequence[str] = ()  # as they were written, before any gave way to known ones

    @property
    def words(self) -> list[str]:
        """What models see of its tokens."""
        return [token.word for token in self.tokens]

    @property
    def term_positions(self) -> set[int]:
        """The positions of the tokens that are in its terms."""
        return {position for term in self.terms for position in range(term.start, term.end)}

    def unknown_positions(self, known_words: Container[str]) -> list[int]:
        """The positions of the words that are neither known, nor protected, nor in a term."""
        in_terms = self.term_positions
        return [
            position
            for position, token in enumerate(self.tokens)
            if token.word not in known_words and position not in in_terms and not token.is_protected
        ]

    def retokenised(self, parts: list[list[Token]]) -> "SourceSentence":
        """The sentence with some parts in the place of each token. Tags and terms follow them."""
        starts = [0, *accumulate(map(len, parts))]
        terms = [
            term._replace(start=starts[term.start], end=starts[term.end]) for term in self.terms
        ]
        return self._replace(
            tokens=list(chain.from_iterable(parts)),
            tag_pairs=_moved_pairs(self.tag_pairs, starts),
            marked_word=range(starts[self.marked_word.start], starts[self.marked_word.stop]),
            terms=terms,
        )


def _moved_pairs(pairs: Sequence[TagPair], starts: list[int]) -> list[TagPair]:
    """Pairs of tags around the same text, given the new position of each old one."""
    return [
        replace(
            pair,
            start=starts[pair.start],
            end=starts[pair.end],
            children=_moved_pairs(pair.children, starts),
        )
        for pair in pairs
    ]
