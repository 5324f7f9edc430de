"""Links the words of new sentence pairs, as those of a system's corpus were linked."""

from collections.abc import Sequence
from functools import cached_property

from upath import UPath

from ...etl.alignment.aligner import Aligner
from ...etl.alignment.span_links import link_words
from ...etl.text.subwords import JOINER
from ...etl.writing.morphology.compounds import MIN_PART_LETTERS
from ...etl.writing.morphology.known_words import KnownWords
from ...etl.writing.segmentation.pairs import Link, LinkedSentence, SegmentedPair
from ...etl.writing.segmentation.segmenter import Token
from ...schemas.ragged import Ragged
from ...schemas.sentences import Text

_MAX_TOKENS = 200  # on a side. A longer pair is several sentences, whose links are unreliable.
# A shorter word is mostly an article or a particle, which is often rightly without a link.
MIN_CONTENT_BYTES = 4
# From a link to the words beside it: first those that keep their order, then those that swap sides.
_NEIGHBOUR_STEPS = [(1, 1), (-1, -1), (1, -1), (-1, 1)]


class PairLinker:
    """Links sentence pairs with one system's aligner. Several threads may share one."""

    def __init__(self, aligner_folder: UPath | None) -> None:
        self._folder = aligner_folder

    @cached_property
    def aligner(self) -> Aligner | None:
        """The aligner of the system's corpus. A system of imported models has none."""
        return Aligner.load(self._folder) if self._folder else None

    def link(self, pairs: Sequence[SegmentedPair]) -> list[LinkedSentence]:
        """The tokens and links of each pair. One that cannot be linked has neither."""
        if not pairs or self.aligner is None:
            return [LinkedSentence([], [], []) for _ in pairs]

        pairs = [pair if _is_usable(pair) else SegmentedPair([], [], []) for pair in pairs]
        source_words = Text.from_lists([[token.word for token in pair.source] for pair in pairs])
        target_words = Text.from_lists([[token.word for token in pair.target] for pair in pairs])
        span_links = Ragged.from_lists([pair.span_links for pair in pairs], width=2)
        all_links = link_words(self.aligner, source_words, target_words, span_links).to_lists()

        linked = []
        for pair, rows in zip(pairs, all_links, strict=True):
            links = [(i, j) for i, j in rows]
            links += _links_by_position(pair, links)
            linked.append(LinkedSentence(pair.source, pair.target, sorted(links)))
        return linked


def with_compound_links(sentence: LinkedSentence, known_words: KnownWords) -> LinkedSentence:
    """The pair, with a link from an unlinked word to a compound that holds its translation.

    A compound with a new part stays whole, and would otherwise be learnt for that part alone.
    """
    links = list(sentence.links)
    for i in _content_positions(sentence.source) - {i for i, _ in links}:
        neighbours = {j for other, j in sentence.links if abs(other - i) == 1}
        for j in neighbours:
            if holds_translation(sentence.target[j].word, sentence.source[i].word, known_words):
                links.append((i, j))
    return sentence._replace(links=sorted(links))


def holds_translation(compound: str, source_word: str, known_words: KnownWords) -> bool:
    """Whether a target word has the usual translation of a source word as a part."""
    known = known_words.get(source_word)
    part = known.translation.removesuffix(JOINER) if known else ""
    return MIN_PART_LETTERS <= len(part) <= len(compound) - MIN_PART_LETTERS and part in compound


def _is_usable(pair: SegmentedPair) -> bool:
    """Whether both sides have tokens, and neither has too many."""
    return 0 < len(pair.source) <= _MAX_TOKENS and 0 < len(pair.target) <= _MAX_TOKENS


def _links_by_position(pair: SegmentedPair, links: list[Link]) -> list[Link]:
    """Links between unlinked content words that stand beside the two ends of another link.

    The aligner has no counts for a new word, or for a new translation of an old one, and often
    leaves both unlinked. Yet these are what a correction is meant to teach.
    """
    free_sources = _content_positions(pair.source) - {i for i, _ in links}
    free_targets = _content_positions(pair.target) - {j for _, j in links}
    anchors = {*links, (-1, -1), (len(pair.source), len(pair.target))}
    added = []
    for source_step, target_step in _NEIGHBOUR_STEPS:
        for anchor_source, anchor_target in sorted(anchors):
            i = anchor_source + source_step
            j = anchor_target + target_step
            if i in free_sources and j in free_targets:
                added.append((i, j))
                free_sources.remove(i)
                free_targets.remove(j)
    return added


def _content_positions(tokens: list[Token]) -> set[int]:
    """The positions of the tokens that are long enough to have a meaning of their own."""
    return {
        position
        for position, token in enumerate(tokens)
        if len(token.word.encode()) >= MIN_CONTENT_BYTES
    }
