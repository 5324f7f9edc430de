"""Notices an n-best list, source sentences and a model that do not belong together."""

import logging
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...etl.text.spelling import normalised
from ...etl.text.vocabulary import Vocabulary
from ...schemas.sentences import Hypotheses, Text
from ...schemas.symbols import UNKNOWN

log = logging.getLogger(__name__)

_LENGTH_SMOOTHING = 3  # words added to each length, so that short sentences have no wild ratios
_MISFIT_RATIO = 2.0  # a misfit's length ratio is over this many times the usual one, or under
_MAX_MISFIT_SHARE = 0.1  # of the sentences, before a warning
_MAX_UNKNOWN_SHARE = 0.5  # of a side's words, before a warning


@dataclass(frozen=True)
class FitCheck:
    """Counts the signs of a wrong input: unknown words, and translations of unlikely lengths."""

    source_vocabulary: Vocabulary  # of the model's training text
    target_vocabulary: Vocabulary
    keep_case: bool

    def count(self, hypotheses: Hypotheses) -> dict[str, int]:
        """The counts for `warn_of_misfit`, over each sentence's first hypothesis in a batch.

        Each of the batch's trees must have a hypothesis. A misfit is a sentence whose
        translation is far longer or shorter, for its source, than is usual in the batch.
        """
        _, first_hypotheses = np.unique(hypotheses.sentence, return_index=True)
        source = hypotheses.trees.words
        target = hypotheses.target.take(first_hypotheses)

        source_lengths = source.codes.lengths + _LENGTH_SMOOTHING
        target_lengths = target.codes.lengths + _LENGTH_SMOOTHING
        usual_ratio = target_lengths.sum() / source_lengths.sum()
        relative_ratios = target_lengths / source_lengths / usual_ratio
        is_misfit = np.maximum(relative_ratios, 1 / relative_ratios) > _MISFIT_RATIO
        return {
            "sentences": len(first_hypotheses),
            "misfits": int(is_misfit.sum()),
            "source words": len(source.codes.values),
            "target words": len(target.codes.values),
            "unknown source words": self._count_unknown(source, self.source_vocabulary),
            "unknown target words": self._count_unknown(target, self.target_vocabulary),
        }

    def _count_unknown(self, text: Text, vocabulary: Vocabulary) -> int:
        """How many of a text's tokens the vocabulary lacks."""
        ids = vocabulary.encode(normalised(text, self.keep_case))
        return int((ids.values == UNKNOWN).sum())


def warn_of_misfit(counts: Counter[str], has_trees: bool) -> None:
    """Log a warning if the sums of `FitCheck.count` show too many misfits or unknown words."""
    misfit_share = counts["misfits"] / max(counts["sentences"], 1)
    if misfit_share > _MAX_MISFIT_SHARE:
        subject = "the trees do" if has_trees else "the source does"
        log.warning(
            f"{subject} not fit the list: {misfit_share:.0%} of the sentences are far longer or "
            "shorter than their hypotheses. Are they the same sentences, in the same order?"
        )
    for side in ("source", "target"):
        unknown_share = counts[f"unknown {side} words"] / max(counts[f"{side} words"], 1)
        if unknown_share > _MAX_UNKNOWN_SHARE:
            log.warning(
                f"{unknown_share:.0%} of the {side} words are unknown to the model. "
                "Was it trained on this language, with this tokenisation?"
            )
