"""How likely the linked words of a sentence pair are to translate each other, both ways."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # it loads its slow subpackages when they are first used

from ...etl.alignment.aligner import Aligner
from ...etl.alignment.stems import encode_stems
from ...etl.writing.segmentation.pairs import LinkedSentence
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text

_UNLINKED = 0.02  # the probability of a word without a link
_UNSEEN = 0.5  # that of any link to a word that the corpus lacks
# Each link's count is smoothed by this, so a new translation of a rare word is not too unlikely.
_PSEUDO_COUNT = 0.1
_USUAL_COPY = 0.1  # a word that translates to itself this often may rightly be copied


class WordScores(NamedTuple):
    """The factors of a pair's two lexical weights (Koehn et al. 2003), as logarithms."""

    inverse: Array  # [source words]: of lex(f|e)
    direct: Array  # [target words]: of lex(e|f)


class WordProbabilities:
    """Word translation probabilities, from the counts of a system's aligner."""

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        counts = aligner.model.counts
        size = aligner.stems.size + 1  # the last id stands for every unknown stem
        offsets = np.append(counts.offsets, counts.offsets[-1])
        matrix = (counts.weights, counts.targets, offsets)
        self._counts = scipy.sparse.csr_array(matrix, shape=(size, size))
        self._source_totals = np.append(counts.source_totals(), 0)
        self._target_totals = np.append(counts.target_totals(), 0)

    def word_scores(self, pairs: Sequence[LinkedSentence]) -> list[WordScores]:
        """The scores of each pair's words."""
        source, target = self._stem_ids(
            Text.from_lists([[token.word for token in pair.source] for pair in pairs]),
            Text.from_lists([[token.word for token in pair.target] for pair in pairs]),
        )
        links = Ragged.from_lists([pair.links for pair in pairs], width=2)
        source_tokens = source.offsets[links.row_ids()] + links.values[:, 0]  # [links]
        target_tokens = target.offsets[links.row_ids()] + links.values[:, 1]  # [links]
        source_ids = source.values[source_tokens]
        target_ids = target.values[target_tokens]

        counts = self._count(source_ids, target_ids) + _PSEUDO_COUNT
        inverse = counts / (self._target_totals[target_ids] + _PSEUDO_COUNT / _UNSEEN)
        direct = counts / (self._source_totals[source_ids] + _PSEUDO_COUNT / _UNSEEN)
        inverse_by_pair = _log_means(inverse, source_tokens, source)
        direct_by_pair = _log_means(direct, target_tokens, target)
        return list(map(WordScores, inverse_by_pair, direct_by_pair))

    def is_translated(self, sentences: Text) -> Ragged:
        """Whether the corpus has each source word, and seldom leaves it as it is."""
        ids, _ = self._stem_ids(sentences, sentences)
        copies = self._count(ids.values, ids.values)
        return ids.with_values(copies < _USUAL_COPY * self._source_totals[ids.values])

    def _stem_ids(self, source: Text, target: Text) -> tuple[Ragged, Ragged]:
        """Both sides as rows and columns of the counts."""
        stems = self._aligner.stems
        source_ids, target_ids = encode_stems(stems, self._aligner.stem_length, source, target)
        return (
            source_ids.with_values(np.minimum(source_ids.values, stems.size)),
            target_ids.with_values(np.minimum(target_ids.values, stems.size)),
        )

    def _count(self, source_ids: Array, target_ids: Array) -> Array:
        """How often the corpus links each of these pairs of stems."""
        return self._counts[source_ids, target_ids] if len(source_ids) else np.zeros(0)


def _log_means(probabilities: Array, linked_tokens: Array, side: Ragged) -> list[Array]:
    """For each sentence of one side, the log of the mean probability of each word's links."""
    token_count = len(side.values)
    link_counts = np.bincount(linked_tokens, minlength=token_count)
    sums = np.bincount(linked_tokens, probabilities, minlength=token_count)
    means = np.where(link_counts > 0, sums / np.maximum(link_counts, 1), _UNLINKED)
    return np.split(np.log(means), side.offsets[1:-1])
