"""Cuts raw lines into tokens without a parser."""

from collections.abc import Sequence

from ...schemas.manifest import UNICODE
from ...schemas.settings import TagSettings
from ..writing.moses_segmenter import MosesSegmenter
from ..writing.segmentation.segmenter import Segmenter, without_blanks


def split_raw_lines(lines: Sequence[str], settings: TagSettings) -> list[list[str]]:
    """The tokens of each line, by the settings' segmenter. None holds a blank or an escape."""
    if settings.segmenter != UNICODE:
        return list(map(MosesSegmenter(settings.language).split, lines))
    segmented = map(Segmenter(settings.language).split, lines)
    return [[without_blanks(token.text) for token in line.tokens] for line in segmented]
