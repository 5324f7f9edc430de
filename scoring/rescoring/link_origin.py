"""Whether a list's links are of the kind that a model learnt from, or another aligner's."""

import numpy as np

from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Ragged
from ..nbest.entries import Entries
from ..nbest.hypotheses import read_hypotheses
from ..nbest.sources import SourceSentences
from ..nbest.weights import UNKNOWN_WORD_NAME
from .preparation import HypothesisPreparer

_SAMPLE_HYPOTHESES = 200
_MIN_LINKS = 50  # in a sample that can show anything
# Moses's links agree at 0.8 to 0.9 with an aligner that was counted from its corpus's, and links
# along the diagonal at 0.35.
_MIN_AGREEMENT = 0.7


def has_foreign_links(
    entries: Entries, sources: SourceSentences, preparer: HypothesisPreparer, tokenise: bool
) -> bool:
    """Whether a list's links, as its first block shows them, are not those of the models' corpus.

    Only dbics's decoder has the links of a corpus that dbics aligned. A corpus that came with its
    links may have trained any decoder, so there the links themselves decide.
    """
    is_from_dbics = UNKNOWN_WORD_NAME in entries.values(needed=()).sizes()
    if preparer.aligner is None or not entries.layout.has_links or is_from_dbics:
        return False
    if not preparer.aligner.is_counted_from_links:
        return True

    target, _ = entries.text()
    rows = np.flatnonzero(target.codes.lengths <= MAX_TOKENS)
    if len(rows) == 0:
        return False
    sample = entries.take(rows[:: 1 + len(rows) // _SAMPLE_HYPOTHESES])
    link_sets = []
    for ignore_links in (False, True):
        hypotheses = read_hypotheses(sample, sources, ignore_links)
        prepared = preparer.prepare(hypotheses, tokenise, entries.layout.subwords)
        link_sets.append(_as_set(prepared.links))
    listed, forced = link_sets
    if len(forced) < _MIN_LINKS:
        return False
    return 2 * len(listed & forced) / (len(listed) + len(forced)) < _MIN_AGREEMENT


def _as_set(links: Ragged) -> set[tuple[int, ...]]:
    """Each link as its hypothesis, its source position and its target position."""
    return set(map(tuple, np.column_stack([links.row_ids(), links.values]).tolist()))
