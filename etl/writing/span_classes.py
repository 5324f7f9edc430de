"""Shows models a protected span's class in place of its text, as in their training."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...schemas.sentences import Hypotheses, Text, Trees
from ..formats.escapes import escape, unescape
from .segmentation.protected import CLASSES, CODE
from .segmentation.rules import CuttingRules
from .segmentation.segmenter import model_word


@dataclass(frozen=True)
class SpanClasses:
    """The words that models see for tokens, for a corpus that the Unicode segmenter cut.

    Given the corpus's `known_words`, any other source word counts as code: it will be copied, and
    the models have learnt what stands around a copy.
    """

    source_language: str
    target_language: str
    rules: CuttingRules
    known_words: Collection[str] | None = None

    def mask_source(self, trees: Trees) -> Trees:
        """The trees over the words that models see."""
        words = self._model_words(trees.words, self.source_language)
        if self.known_words is not None and CODE in self.known_words:
            words = [word if word in self.known_words else CODE for word in words]
        return trees._replace(words=Text(trees.words.codes, words))

    def mask(self, hypotheses: Hypotheses) -> Hypotheses:
        """The hypotheses, with both sides in the words that models see."""
        target = Text(
            hypotheses.target.codes, self._model_words(hypotheses.target, self.target_language)
        )
        return hypotheses._replace(trees=self.mask_source(hypotheses.trees), target=target)

    def _model_words(self, text: Text, language: str) -> list[str]:
        """For each of a text's spellings, its class or else its folded word."""
        return [model_word(unescape(token), language, self.rules) for token in text.spellings]


def unmask(hypotheses: Hypotheses, written: Trees) -> Hypotheses:
    """Hypotheses of masked trees, with each class replaced by the source token that it copies."""
    target = hypotheses.target
    links = hypotheses.links
    rows = links.row_ids()
    source_tokens = hypotheses.source_starts()[rows] + links.values[:, 0]  # [links]
    target_tokens = target.codes.offsets[rows] + links.values[:, 1]  # [links]
    is_class = np.array([word in CLASSES for word in target.spellings], bool)
    copies = is_class[target.codes.values[target_tokens]]

    codes = target.codes.values.copy()
    source_codes = written.words.codes.values[source_tokens[copies]]
    codes[target_tokens[copies]] = len(target.spellings) + source_codes
    source_spellings = [escape(unescape(word)) for word in written.words.spellings]
    restored = Text(target.codes.with_values(codes), [*target.spellings, *source_spellings])
    return hypotheses._replace(trees=written, target=restored)
