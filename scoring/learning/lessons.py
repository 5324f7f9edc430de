"""What a system's models take from its learnt pairs: new words, their spelling, and phrases."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from ...etl.text.spelling import normalised
from ...etl.writing.morphology.known_words import KnownWord, KnownWords
from ...etl.writing.orthography.linked_pair import Choices
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ...schemas.symbols import UNKNOWN
from ...training.sequences.labels import Labels
from ..decoding.decoder import Decoder
from ..features.counted import CountedFeature
from .learnt_pair import AnalysedSentence, LearntPair
from .learnt_phrases import LearntPhrases, LinkedCorpus
from .overlay import LearntOverlay


class Lessons:
    """The lessons of some pairs, which come oldest first, for a decoder that has seen none."""

    def __init__(self, pairs: Sequence[LearntPair], built: Decoder) -> None:
        self.orthography: Choices = {}
        sentences: list[AnalysedSentence] = []
        for pair in pairs:
            self.orthography.update(pair.analysis["orthography"])
            sentences += pair.analysis["sentences"]

        self.new_words: KnownWords = {}
        span_classes = built.span_classes
        if span_classes and span_classes.known_words is not None:
            self.new_words = _new_words(LinkedCorpus.of(sentences), span_classes.known_words)
            # A word that is translated as itself stays masked: models know what surrounds a copy.
            translated = {
                word: entry for word, entry in self.new_words.items() if entry.translation != word
            }
            known_words = {*span_classes.known_words, *translated}
            span_classes = replace(span_classes, known_words=known_words)
            sentences = [*_word_pairs(translated), *sentences]

        corpus = LinkedCorpus.of(sentences)
        phrases = LearntPhrases(corpus, _is_unseen(corpus.target, built))
        overlay = LearntOverlay(built.phrases, phrases)
        self.decoder = Decoder(overlay, built.features, built.weights, built.settings, span_classes)


def _new_words(corpus: LinkedCorpus, known: Container[str]) -> KnownWords:
    """The linked source words that are not `known`, each with its newest translation.

    Of several linked words that is the word itself, or else the longest.
    """
    source, target, links = corpus
    is_new = np.array([word not in known for word in source.spellings], bool)
    rows = links.row_ids()
    source_codes = source.codes.values[source.codes.offsets[rows] + links.values[:, 0]]  # [links]
    target_codes = target.codes.values[target.codes.offsets[rows] + links.values[:, 1]]

    best: dict[str, tuple[int, bool, int, str]] = {}
    for link in np.flatnonzero(is_new[source_codes]).tolist():
        word = source.spellings[source_codes[link]]
        translation = target.spellings[target_codes[link]]
        rank = (int(rows[link]), translation == word, len(translation), translation)
        best[word] = max(rank, best.get(word, rank))
    return {word: KnownWord(uses=1, translation=rank[-1]) for word, rank in best.items()}


def _word_pairs(words: KnownWords) -> list[AnalysedSentence]:
    """Each word and its translation as a pair, so that it has one outside longer phrases too."""
    return [
        AnalysedSentence(source=word, target=entry.translation, links="0-0")
        for word, entry in words.items()
    ]


def _is_unseen(target: Text, decoder: Decoder) -> Array:
    """Whether each token is unknown to the decoder's first language model: bool [tokens]."""
    for feature in decoder.features:
        if isinstance(feature, CountedFeature) and feature.reads_target_only:
            words = Labels.from_text(normalised(target, feature.keep_case))
            ids = feature.models[0].table.spelling_ids(words)
            return ids[target.codes.values] == UNKNOWN
    return np.zeros(len(target.codes.values), bool)
