"""Guides the search towards the translation of a sentence's near match in the memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from ...etl.formats.escapes import escape, unescape
from ...etl.writing.preprocessor import Preprocessor
from ...etl.writing.segmentation.protected import CODE
from ...etl.writing.segmentation.segmenter import join_tokens
from ...etl.writing.source_sentence import SourceSentence
from ...schemas.ragged import Array
from ..decoding.doubts import ESSENTIAL_COST
from ..decoding.options import TranslationOptions
from ..decoding.translations import joined_tokens
from .memory import NearMatch, TranslationMemory

# These were chosen on English-French dev and held-back pairs.
_LEAST_SIMILARITY = 0.6  # of a match that counts. Its bonus rises from nothing at this point.
_WORD_BONUS = 8.0  # a log probability, for each word of an option, from a match that is exact
_CLOSENESS_POWER = 4  # so that only a very close match overrules the models
_PHRASE_COST = 1  # in words, so that one long phrase gains more than its parts do


@dataclass(frozen=True)
class NearMatchGuide:
    """Gives a bonus to each option whose two phrases both occur in its sentence's near match.

    One that translates the match's words otherwise pays, so that nothing is added to its wording.
    The phrase table has such options already, since it was made from the memory's pairs.
    """

    memory: TranslationMemory
    preprocessor: Preprocessor

    def bonuses(self, sentences: Sequence[SourceSentence], options: TranslationOptions) -> Array:
        """The bonus of each option of these sentences."""
        texts = [join_tokens(sentence.tokens) for sentence in sentences]
        matches = self.memory.near_matches(texts, _LEAST_SIMILARITY)
        bonuses = np.zeros(len(options.spans))
        if not matches:
            return bonuses

        offsets = np.searchsorted(options.hypotheses.sentence, np.arange(len(sentences) + 1))
        has_source = np.zeros(len(options.spans), bool)
        closeness = np.zeros(len(sentences))  # from 0 for the least similarity, to 1
        translations = {}
        for number, match in matches.items():
            own = slice(offsets[number], offsets[number + 1])
            spelt_words = [_spelt(word) for word in sentences[number].words]
            source, target = self._fitted(match, sentences[number], spelt_words)
            has_source[own] = _has_source(_phrase(source), spelt_words, options.spans[own])
            closeness[number] = (match.similarity - _LEAST_SIMILARITY) / (1 - _LEAST_SIMILARITY)
            translations[number] = _phrase(target)

        rows = np.flatnonzero(has_source)
        numbers = options.hypotheses.sentence[rows]
        targets = options.hypotheses.target.take(rows)
        phrases = zip(numbers.tolist(), joined_tokens(targets).to_pylist(), strict=True)
        has_target = [f" {phrase.lower()} " in translations[number] for number, phrase in phrases]
        # A match that differs by a "not" must not lend it, nor take one away.
        is_sound = options.bonuses[rows] > -ESSENTIAL_COST
        source_lengths = options.spans[rows, 1] - options.spans[rows, 0]
        words = np.minimum(source_lengths, targets.codes.lengths)  # a word that is added earns none
        word_bonuses = _WORD_BONUS * closeness[numbers] ** _CLOSENESS_POWER
        lent_words = is_sound * (words - _PHRASE_COST)
        foreign_words = targets.codes.lengths
        bonuses[rows] = word_bonuses * np.where(has_target, lent_words, -foreign_words)
        return bonuses

    def _fitted(
        self, match: NearMatch, sentence: SourceSentence, words: list[str]
    ) -> tuple[list[str], list[str]]:
        """The words of a match's two sides, with the sentence's unknown ones for those it copies.

        The search takes an unknown word for code. So *in 3 steps* guides *in 4096 steps* whole.
        `words` are the sentence's, as `_spelt` gives them.
        """
        source = self._words(match.source, self.preprocessor.source_language)
        target = self._words(match.target, self.preprocessor.target_language)
        if self.preprocessor.known_words is None:
            return source, target
        unknown_positions = sentence.unknown_positions(self.preprocessor.known_words)
        for edit in Levenshtein.editops(source, words):
            old, new = edit.src_pos, edit.dest_pos
            if edit.tag == "replace" and new in unknown_positions and source[old] in target:
                target[target.index(source[old])] = CODE
                source[old] = words[new]
        return source, target

    def _words(self, text: str, language: str) -> list[str]:
        """A text's words as `_spelt` gives them."""
        return [_spelt(word) for word in self.preprocessor.rough_words(text, language)]


def _has_source(source: str, words: list[str], spans: Array) -> Array:
    """Whether the words of each of a sentence's spans occur together in a match's source."""
    shared_ends = []  # for each start, the end of the longest span that the match has
    end = 0
    for start in range(len(words)):
        end = max(end, start)
        while end < len(words) and _phrase(words[start : end + 1]) in source:
            end += 1
        shared_ends.append(end)
    return spans[:, 1] <= np.array(shared_ends, np.int64)[spans[:, 0]]


def _phrase(words: list[str]) -> str:
    """Some words with a space on both sides of each."""
    return f" {' '.join(words)} "


def _spelt(word: str) -> str:
    """A word in lower case and with Moses's escapes, whether or not it came with them."""
    return escape(unescape(word)).lower()
