"""A translation in words, each of which knows what it translates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....etl.formats.corpora.characters import is_unicode
from ....etl.text.subwords import is_modifier
from ....etl.writing.preprocessor import Preprocessor
from ....etl.writing.segmentation.letter_case import fold
from ....etl.writing.segmentation.pairs import LinkedSentence, SegmentedPair, match_spans
from ....etl.writing.segmentation.protected import find_protected
from ....etl.writing.segmentation.segmenter import Segmenter, Token
from ....etl.writing.segmentation.tags import paired_tags
from ...system.concordance import words_of
from ...system.system import System

_MOST_CHARACTERS = 20_000  # a longer translation has too many words to link


class Word(NamedTuple):
    """A word or a mark of a translation."""

    text: str
    space: str  # before it
    start: int  # in its text
    positions: frozenset[int]  # of the source words that it is linked to
    translates: frozenset[str]  # those words, folded
    # Those, and the unlinked source words beside them, whose meaning it may carry as well.
    depends_on: frozenset[str]

    @property
    def end(self) -> int:
        """Where it ends in its text."""
        return self.start + len(self.text)


class LinkedText(NamedTuple):
    """A translation's words and its source's, without paired tags. Too long a pair has none."""

    source: list[str]  # folded
    words: list[Word]


def spellings(words: Sequence[Word]) -> set[str]:
    """Some words as the memory's concordance has them."""
    return {part for word in words for part in words_of(word.text)}


def link_texts(system: System, pairs: Sequence[tuple[str, str]]) -> list[LinkedText]:
    """Each source and its translation, linked by a system's aligner."""
    source_segmenter = Segmenter(system.source_language, system.preprocessor.rules)
    target_segmenter = Segmenter(system.target_language, system.preprocessor.rules)
    segmented = []
    for source, target in pairs:
        if len(target) > _MOST_CHARACTERS or not is_unicode(target):
            target = ""
        sides = source_segmenter.split(source).tokens, target_segmenter.split(target).tokens
        segmented.append(match_spans(*sides, source_segmenter, target_segmenter))
    linked = zip(_link_whole_words(system, segmented), pairs, strict=True)
    return [_as_text(pair, text, system.source_language) for pair, (_, text) in linked]


def _link_whole_words(system: System, pairs: list[SegmentedPair]) -> Iterator[LinkedSentence]:
    """Link some pairs. The aligner knows a compound only in parts, whose links the whole gets."""
    in_parts = []
    all_owners = []  # for each pair, the position of the word that each part comes from
    for source, target, span_links in pairs:
        cuts = [_compound_parts(token, system.preprocessor) for token in target]
        parts = [part for cut in cuts for part in cut]
        owners = [j for j, cut in enumerate(cuts) for _ in cut]
        in_parts.append(SegmentedPair(source, parts, [(i, owners.index(j)) for i, j in span_links]))
        all_owners.append(owners)
    for pair, owners, linked in zip(pairs, all_owners, system.linker.link(in_parts), strict=True):
        target = pair.target if linked.target else []  # a pair that cannot be linked has no tokens
        yield LinkedSentence(linked.source, target, [(i, owners[j]) for i, j in linked.links])


def _compound_parts(token: Token, preprocessor: Preprocessor) -> list[Token]:
    """A token for each part of a compound of the target language. Any other token stands alone."""
    words = preprocessor.rough_words(token.text, preprocessor.target_language)
    if token.is_protected or not any(map(is_modifier, words)):
        return [token]
    return [token._replace(word=word) for word in words]


def _as_text(pair: LinkedSentence, text: str, language: str) -> LinkedText:
    """A linked pair, with each link's ends on its target word."""
    source = [fold(token.text, language) for token in pair.source]
    links: list[set[int]] = [set() for _ in pair.target]
    for i, j in pair.links:
        links[j].add(i)
    unlinked = set(range(len(source))).difference(*links)
    starts = _starts(text, pair.target)
    if -1 in starts:  # an empty pair of tags has become one token, without the space inside it
        return LinkedText(source, [])

    def as_word(j: int, token: Token) -> Word:
        """The word at one position. If it has no link, its neighbours' say where it belongs."""
        places = links[j] or set().union(*links[max(j - 1, 0) : j + 2])
        beside = {i + step for i in places for step in (-1, 1)} & unlinked
        translates = _with_letters(source, links[j])
        depends_on = translates | _with_letters(source, beside)
        return Word(token.text, token.space, starts[j], frozenset(links[j]), translates, depends_on)

    return LinkedText(source, [as_word(j, token) for j, token in enumerate(pair.target)])


def _starts(text: str, tokens: list[Token]) -> list[int]:
    """Where each token starts in its text, outside any pair of tags that is no token, or -1."""
    untagged = text
    for pair in paired_tags(text, find_protected(text)):
        for start, end, _ in pair:
            untagged = untagged[:start] + " " * (end - start) + untagged[end:]
    starts = []
    end = 0
    for token in tokens:
        start = untagged.find(token.text, end)
        starts.append(start if start >= 0 else text.find(token.text, end))
        end = starts[-1] + len(token.text)
    return starts


def _with_letters(source: list[str], positions: set[int]) -> frozenset[str]:
    """The source's words at some positions, without marks and numbers."""
    return frozenset(source[i] for i in positions if any(map(str.isalpha, source[i])))
