"""A translation beside its source, which is all that decides how its words are written."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..segmentation.segmenter import Token

Observation = tuple[str, str]  # a context, and what the corpus had there
Choices = dict[str, str]  # for each context, what the corpus usually has there


class LinkedPair(NamedTuple):
    """The source's tokens, the target's folded words, and the links between them."""

    source: Sequence[Token]
    words: Sequence[str]
    linked_sources: list[list[int]]  # for each target word, its source positions in order
    copied_from: list[int | None]  # for each target word, a linked source word that is the same

    @classmethod
    def from_links(
        cls, source: Sequence[Token], words: Sequence[str], links: Iterable[Sequence[int]]
    ) -> "LinkedPair":
        """The pair with these links, which are each a source position and a target position."""
        linked_sources: list[list[int]] = [[] for _ in words]
        copied_from: list[int | None] = [None] * len(words)
        for source_position, target_position in sorted(map(tuple, links)):
            linked_sources[target_position].append(source_position)
            if source[source_position].word == words[target_position]:
                copied_from[target_position] = source_position
        return cls(source, words, linked_sources, copied_from)


def is_punctuation(word: str) -> bool:
    """Whether a token is a mark or a symbol, and neither a word nor a protected span's class."""
    return word == "..." or (len(word) == 1 and not word.isalnum())
