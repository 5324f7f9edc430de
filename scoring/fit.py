"""Notices a list, trees and a model that do not belong together."""

import logging
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..etl.text.spelling import normalised
from ..etl.text.vocabulary import Vocabulary
from ..schemas.sentences import Hypotheses, Text
from ..schemas.symbols import UNKNOWN

log = logging.getLogger(__name__)

_MOST = 0.5
_LENGTH_RATIO = 2.0
_MISFIT_SHARE = 0.1


@dataclass(frozen=True)
class FitCheck:
    source: Vocabulary
    target: Vocabulary
    keep_case: bool

    def count(self, hypotheses: Hypotheses) -> dict[str, int]:
        """Counts over each sentence's first hypothesis in the batch."""
        _, first = np.unique(hypotheses.sentence, return_index=True)
        source, target = hypotheses.trees.words, hypotheses.target.take(first)
        source_lengths, target_lengths = source.codes.lengths + 3, target.codes.lengths + 3
        ratios = target_lengths / source_lengths
        ratios /= target_lengths.sum() / source_lengths.sum()
        return {
            "sentences": len(first),
            "misfits": int((np.maximum(ratios, 1 / ratios) > _LENGTH_RATIO).sum()),
            "source words": len(source.codes.values),
            "target words": len(target.codes.values),
            "unknown source words": self._unknown(self.source, source),
            "unknown target words": self._unknown(self.target, target),
        }

    def _unknown(self, vocabulary: Vocabulary, text: Text) -> int:
        return int((vocabulary.encode(normalised(text, self.keep_case)).values == UNKNOWN).sum())


def warn_of_misfit(counts: Counter[str]) -> None:
    share = counts["misfits"] / max(counts["sentences"], 1)
    if share > _MISFIT_SHARE:
        log.warning(
            f"the trees do not fit the list: {share:.0%} of the sentences are far longer or "
            "shorter than their hypotheses. Are they the same sentences, in the same order?"
        )
    for side in ("source", "target"):
        share = counts[f"unknown {side} words"] / max(counts[f"{side} words"], 1)
        if share > _MOST:
            log.warning(
                f"{share:.0%} of the {side} words are unknown to the model. "
                "Was it trained on this language, with this tokenisation?"
            )
