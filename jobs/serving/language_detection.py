"""Tells which of a few languages a text is in, by naive Bayes over the systems' vocabularies."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import scipy  # it loads its slow subpackages when they are first used

from ...etl.formats.escapes import unescape
from ...etl.text.vocabulary import Vocabulary
from ...etl.writing.segmentation.protected import CLASSES
from ...etl.writing.segmentation.segmenter import Segmenter
from ...scoring.system.system_files import SystemFiles

_COMMONEST_WORDS = 30_000  # of each vocabulary; the rest are mostly names
_SAMPLE_CHARACTERS = 1_000  # of a text, which are enough to tell
_NEW_WORD_SHARE = 0.1  # the probability that a word is spelt anew, and not drawn from the list
_ALPHABET_SIZE = 100  # the letters among which smoothing shares out its counts
_EXPECTED_ODDS = 100  # for a language that the caller expects, against one that it does not
_LEAST_KNOWN_SHARE = 0.5  # of the words of a text that is taken to be in a language

_NOT_IN_WORD = re.compile(r"[\d_'’.-]+")  # languages cut words differently at these
_SEGMENTER = Segmenter("und")  # for an undetermined language

WordCounts = Counter[str]


class DetectedLanguage(NamedTuple):
    """A language that a text may be in."""

    language: str
    # From 0 to 100: its probability among the known languages, times the share of the text's words
    # that it has. The second factor keeps it low for a text that is in none of them.
    confidence: float


class UnigramModel:
    """A language's words with their counts, and letter trigrams for the words that it lacks."""

    def __init__(self, word_counts: WordCounts) -> None:
        self.word_counts = word_counts
        self._total = word_counts.total()
        self._trigram_counts = Counter(gram for word in word_counts for gram in _trigrams(word))
        self._history_counts: Counter[str] = Counter()
        for trigram, count in self._trigram_counts.items():
            self._history_counts[trigram[:2]] += count

    def log_probability(self, word: str) -> float:
        """The log probability of a word: that it is drawn from the list, or else spelt anew."""
        spelt = math.log(_NEW_WORD_SHARE)
        for trigram in _trigrams(word):
            count = self._trigram_counts[trigram] + 1
            history_count = self._history_counts[trigram[:2]] + _ALPHABET_SIZE
            spelt += math.log(count / history_count)
        if word not in self.word_counts:
            return spelt
        drawn = math.log((1 - _NEW_WORD_SHARE) * self.word_counts[word] / self._total)
        return float(np.logaddexp(spelt, drawn))


class LanguageDetector:
    """Chooses among the languages whose words it was given. Several threads may share one."""

    def __init__(self, word_counts: Mapping[str, WordCounts]) -> None:
        self._models = {language: UnigramModel(counts) for language, counts in word_counts.items()}

    def detect(self, text: str, expected: Collection[str] = ()) -> list[DetectedLanguage]:
        """Every language, the likeliest first. One that is `expected` wins all close cases."""
        words = _sample_words(text)
        log_scores = []
        known_shares = []
        for language, model in self._models.items():
            log_prior = math.log(_EXPECTED_ODDS) if language in expected else 0.0
            log_scores.append(log_prior + sum(map(model.log_probability, words)))
            known_words = sum(word in model.word_counts for word in words)
            known_shares.append(known_words / max(len(words), 1))
        confidences = 100 * scipy.special.softmax(log_scores) * known_shares  # [languages]
        detected = list(map(DetectedLanguage, self._models, confidences.round(1).tolist()))
        return [detected[index] for index in np.argsort(np.negative(log_scores), kind="stable")]

    def is_foreign(self, text: str, language: str) -> bool:
        """Whether a language lacks most of a text's words, so that it may well be in another."""
        words = _sample_words(text)
        known_words = sum(word in self._models[language].word_counts for word in words)
        return known_words < _LEAST_KNOWN_SHARE * len(words)


def count_words(files: SystemFiles) -> dict[str, WordCounts]:
    """The commonest words of the two languages of a system."""
    word_counts: dict[str, WordCounts] = defaultdict(Counter)
    preprocessing = files.preprocessing()
    languages = preprocessing.source_language, preprocessing.target_language
    model = next(iter(files.search_models.values()))  # each keeps the corpus's vocabularies
    for side, language in zip(("source", "target"), languages, strict=True):
        vocabulary = Vocabulary.load(model, side).commonest(_COMMONEST_WORDS)
        for entry in vocabulary.entries.to_pylist():
            for word in _words_in(unescape(entry["word"])):
                word_counts[language][word] += entry["count"]
    return dict(word_counts)


def _sample_words(text: str) -> list[str]:
    """The words at the start of a text."""
    tokens = _SEGMENTER.split(text[:_SAMPLE_CHARACTERS]).tokens
    return [word for token in tokens for word in _words_in(token.word)]


def _words_in(token: str) -> list[str]:
    """The runs of letters in what models see of a token, in lower case."""
    if token in CLASSES:
        return []
    return [part for part in _NOT_IN_WORD.split(token.lower()) if part[:1].isalpha()]


def _trigrams(word: str) -> Iterator[str]:
    """Each letter of a word, and its end, with the two letters before."""
    padded = f"  {word} "
    return (padded[start : start + 3] for start in range(len(padded) - 2))
