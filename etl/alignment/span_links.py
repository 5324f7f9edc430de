"""Links the words of sentence pairs whose protected spans are linked already."""

import numpy as np

from ...schemas.ragged import Ragged
from ...schemas.sentences import Text
from ..writing.segmentation.protected import CLASSES
from .aligner import Aligner


def link_words(aligner: Aligner, source: Text, target: Text, span_links: Ragged) -> Ragged:
    """Each pair's `span_links` and the aligner's, in order. A protected span gets no more."""
    word_links = aligner.align(source, target)
    touches_span = np.zeros(len(word_links.values), bool)
    for column, side in enumerate([source, target]):
        is_class = np.array([word in CLASSES for word in side.spellings], bool)
        linked_tokens = side.codes.offsets[word_links.row_ids()] + word_links.values[:, column]
        touches_span |= is_class[side.codes.values[linked_tokens]]
    word_links = word_links.filter(~touches_span)

    rows = np.concatenate([word_links.row_ids(), span_links.row_ids()])
    links = np.concatenate([word_links.values, span_links.values])  # [links, 2]
    order = np.lexsort((links[:, 1], links[:, 0], rows))
    return Ragged.from_row_ids(links[order], rows, span_links.row_count)
