"""What the decoder gives for a batch: translations with their links, phrases and scores."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...etl.runtime.columns import join_rows
from ...etl.runtime.distinct import distinct_rows
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text
from ..nbest.values import Column
from .options import TranslationOptions


@dataclass(frozen=True, kw_only=True)
class Translations:
    """The n best translations of some sentences, sorted by sentence and then best first.

    Every sentence has at least one. Words are spelt as in the phrase table, with Moses's escapes.
    """

    sentence: Array  # [translations]: the index of the sentence that each translates
    scores: Array  # [translations]: the weighted sum of each one's features, and its bonus
    bonuses: Array  # [translations]: the sum of its options', as a log probability
    features: Array  # float32 [translations, columns]
    columns: list[Column]
    options: TranslationOptions  # all that the search could choose from
    used_options: Ragged  # each translation's rows of `options`, in target order

    def __len__(self) -> int:
        """The number of translations, of all the sentences together."""
        return len(self.sentence)

    def best_indices(self) -> Array:
        """The index of each sentence's best translation: [sentences]."""
        return np.flatnonzero(np.diff(self.sentence, prepend=-1))

    def take(self, rows: Array) -> "Translations":
        """The translations at these indices."""
        return replace(
            self,
            sentence=self.sentence[rows],
            scores=self.scores[rows],
            bonuses=self.bonuses[rows],
            features=self.features[rows],
            used_options=self.used_options.take(rows),
        )

    def firsts(self, most: int) -> "Translations":
        """Only the `most` best translations of each sentence."""
        ranks = np.arange(len(self)) - self.best_indices()[self.sentence]
        return self.take(np.flatnonzero(ranks < most))

    def distinct(self) -> "Translations":
        """Only the first translation of each sentence with each text."""
        texts = pa.array(self.lines(), pa.string()).dictionary_encode().indices
        return self.take(distinct_rows(np.column_stack([self.sentence, texts])).first)

    def lines(self) -> list[str]:
        """Each translation as its tokens with a space between."""
        return joined_tokens(self.target()).to_pylist()

    def target(self) -> Text:
        """Each translation's tokens."""
        return self._concatenated(self.options.hypotheses.target)

    def hypotheses(self) -> Hypotheses:
        """The translations with their source trees, links, phrases and tags, for features to score.

        They have tags only if the phrase table and a model of the search both do.
        """
        segmentation = self.segmentation().values  # [phrases, 4]
        source_spans = segmentation[:, :2].astype(np.int32)
        target_starts = segmentation[:, 2]
        target_lengths = segmentation[:, 3] - target_starts

        phrase_links = self.options.hypotheses.links.take(self.used_options.values)
        phrase_links.values[:, 1] += np.repeat(target_starts, phrase_links.lengths).astype(np.int32)
        option_tags = self.options.hypotheses.tags
        return Hypotheses(
            trees=self.options.hypotheses.trees,
            sentence=self.sentence,
            target=self.target(),
            links=self._by_translation(phrase_links),
            phrases=np.repeat(source_spans, target_lengths, axis=0),
            tags=None if option_tags is None else self._concatenated(option_tags),
        )

    def segmentation(self) -> Ragged:
        """Each translation's phrases in target order: source start and end, target start and end.

        Positions count from the start of the sentence, and an end is the position after the last.
        """
        used = self.used_options
        target_lengths = self.options.hypotheses.target.codes.lengths[used.values]  # [phrases]
        phrase_offsets = offsets_of(target_lengths)  # among the tokens of all translations
        translation_offsets = phrase_offsets[used.offsets]
        target_starts = phrase_offsets[:-1] - translation_offsets[used.row_ids()]
        spans = [self.options.spans[used.values], target_starts, target_starts + target_lengths]
        return used.with_values(np.column_stack(spans))

    def _concatenated(self, by_option: Text) -> Text:
        """From a row of tokens for each option, the tokens of each translation's options."""
        by_phrase = by_option.codes.take(self.used_options.values)
        return Text(self._by_translation(by_phrase), by_option.spellings)

    def _by_translation(self, by_phrase: Ragged) -> Ragged:
        """From a row for each phrase of each translation, one row for each translation."""
        return Ragged(by_phrase.values, by_phrase.offsets[self.used_options.offsets])


def joined_tokens(text: Text) -> pa.Array:
    """Each sentence as one string, with a space between its tokens."""
    return join_rows(pa.array(text.spellings, pa.string()), text.codes, " ")
