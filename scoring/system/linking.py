"""Cuts pairs of texts into words and links those, as a system's corpus was cut and linked."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...etl.alignment.aligner import Aligner
from ...etl.formats.escapes import unescape
from ...etl.parsing.analyser import split_at_blanks
from ...etl.parsing.source_segmenter import SourceSegmenter
from ...etl.runtime.files.manifests import read_manifest
from ...etl.writing.moses_segmenter import MosesSegmenter
from ...etl.writing.segmentation.labels import without_accelerators
from ...etl.writing.segmentation.pairs import SegmentedPair, match_spans
from ...etl.writing.segmentation.segmenter import Segmenter, Token
from ...schemas.manifest import MOSES, UNICODE
from ...schemas.sentences import Text
from .source import TokenisedSource
from .system_files import SystemFiles

Link = tuple[int, int]  # a source position and a target position

_MAX_TOKENS = 200  # on a side. A longer pair is several sentences, whose links are unreliable.
# A shorter word is mostly an article or a particle, which is often rightly without a link.
MIN_CONTENT_BYTES = 4
# From a link to the words beside it: first those that keep their order, then those that swap sides.
_NEIGHBOUR_STEPS = [(1, 1), (-1, -1), (1, -1), (-1, 1)]


class LinkedSentence(NamedTuple):
    """A sentence pair's tokens, and the links between them."""

    source: list[Token]
    target: list[Token]
    links: list[Link]


class PairLinker:
    """Segments and links sentence pairs for one system. Several threads may share one.

    It loads the system's parser and aligner when it first needs them.
    """

    def __init__(self, files: SystemFiles) -> None:
        self.preprocessing = files.preprocessing()
        self._files = files

    def link(self, sources: Sequence[str], targets: Sequence[str]) -> list[LinkedSentence]:
        """The tokens and links of each sentence pair. One that cannot be linked has neither."""
        if not sources:
            return []
        if self.preprocessing.source_segmenter == UNICODE:
            pairs = self._segment_written(sources, targets)
        else:
            pairs = self._segment_tokenised(sources, targets)
        return self.link_segmented(pairs)

    def link_segmented(self, pairs: Sequence[SegmentedPair]) -> list[LinkedSentence]:
        """The tokens and links of each pair that is in tokens already."""
        if self.aligner is None or not pairs:
            return [LinkedSentence([], [], []) for _ in pairs]
        pairs = [pair if _is_usable(pair) else SegmentedPair([], [], []) for pair in pairs]
        source_words = Text.from_lists([[token.word for token in pair.source] for pair in pairs])
        target_words = Text.from_lists([[token.word for token in pair.target] for pair in pairs])
        word_links = self.aligner.align(source_words, target_words).to_lists()
        return list(map(_with_links, pairs, word_links))

    def _segment_written(
        self, sources: Sequence[str], targets: Sequence[str]
    ) -> list[SegmentedPair]:
        """Pairs as the Unicode segmenter cuts them, with their protected spans matched."""
        plain = list(map(without_accelerators, sources, targets))
        all_tokens = self._written_source.split([source for source, _ in plain])
        source_segmenter = self._written_source.segmenter
        target_segmenter = Segmenter(self.preprocessing.target_language)
        pairs = []
        for source, (_, target_text) in zip(all_tokens, plain, strict=True):
            target = target_segmenter.split(target_text).tokens
            pairs.append(match_spans(source, target, source_segmenter, target_segmenter))
        return pairs

    def _segment_tokenised(
        self, sources: Sequence[str], targets: Sequence[str]
    ) -> list[SegmentedPair]:
        """Pairs that came in tokens, or that Moses's rules cut. They have no protected spans."""
        pairs = []
        for source, target in zip(self._tokenised_source.split(sources), targets, strict=True):
            if self.preprocessing.target_segmenter == MOSES:
                target_words = MosesSegmenter(self.preprocessing.target_language).split(target)
            else:
                target_words = split_at_blanks(target)
            source_tokens = self._as_table_tokens(source.words)
            pairs.append(SegmentedPair(source_tokens, self._as_table_tokens(target_words), []))
        return pairs

    def _as_table_tokens(self, words: Sequence[str]) -> list[Token]:
        """Tokens whose words are in the phrase table's case, and without Moses's escapes."""
        texts = map(unescape, words)
        return [Token(text, " ", text if self._is_cased else text.lower()) for text in texts]

    @cached_property
    def _is_cased(self) -> bool:
        """Whether the phrase table keeps capitals."""
        return read_manifest(self._files.tables, "tables").counts["cased"]

    @cached_property
    def _written_source(self) -> SourceSegmenter:
        """The source's segmenter, for a corpus that came as it was written."""
        return SourceSegmenter(self.preprocessing)

    @cached_property
    def _tokenised_source(self) -> TokenisedSource:
        """The source's tokeniser, for any other corpus."""
        return TokenisedSource(self.preprocessing)

    @cached_property
    def aligner(self) -> Aligner | None:
        """The aligner of the system's corpus. A system of imported models has none."""
        folder = self._files.aligner
        return Aligner.load(folder) if folder else None


def _is_usable(pair: SegmentedPair) -> bool:
    """Whether both sides have tokens, and neither has too many."""
    return 0 < len(pair.source) <= _MAX_TOKENS and 0 < len(pair.target) <= _MAX_TOKENS


def _with_links(pair: SegmentedPair, word_links: list[list[int]]) -> LinkedSentence:
    """A pair with the aligner's links. A protected span keeps the one link to its copy."""
    links = list(pair.span_links)
    for i, j in word_links:
        if not pair.source[i].is_protected and not pair.target[j].is_protected:
            links.append((i, j))
    links += _links_by_position(pair, links)
    return LinkedSentence(pair.source, pair.target, sorted(links))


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
