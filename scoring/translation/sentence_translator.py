"""Translates single sentences with a system's models, from their text to finished text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...etl.runtime.runners.threads import ordered_map
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.manifest import GIVEN
from ...schemas.sentences import Text, Trees
from ...schemas.settings import SearchSettings
from ..decoding.batches import batch_slices
from ..decoding.decoder import Decoder
from ..nbest.weights import read_weights
from ..scorers import Scorers
from .engine import Engine, Rescorer
from .finishing import load_finisher
from .source import SourceSentence, load_source_preparer
from .system_files import SystemFiles


class TranslatedSentence(NamedTuple):
    """A sentence's translation. If there is a problem, the text is the source as it came."""

    text: str
    problem: str = ""


class SentenceTranslator:
    """A system's preparer, engine and finisher. Several threads may share one."""

    def __init__(self, files: SystemFiles) -> None:
        self.preprocessing = files.preprocessing()
        self._preparer = load_source_preparer(files.tables, self.preprocessing)
        self._finisher = load_finisher(files.tables, self.preprocessing, files.escapes)
        decoder = Decoder.load(
            files.tables,
            list(files.search_models.values()),
            read_weights(files.search_weights),
            SearchSettings().with_overrides(files.limits),
        )
        rescorer = None
        if files.rescoring_weights:
            scorers = Scorers.load(list(files.rescoring_models.values()))
            rescorer = Rescorer(scorers, read_weights(files.rescoring_weights))
        self._engine = Engine(decoder, rescorer)

    def translate(self, lines: Sequence[str], threads: int | None) -> list[TranslatedSentence]:
        """The translation of each sentence."""
        if self._engine.needs_trees and self.preprocessing.parser == GIVEN:
            raise DbicsError(
                "this system was built from given trees, and has no parser: give --trees"
            )
        results = [TranslatedSentence(line) for line in lines]
        numbers = []
        sentences = []
        for number, sentence in enumerate(self._preparer.split(lines)):
            if len(sentence.tokens) > MAX_TOKENS:
                problem = f"a sentence has over {MAX_TOKENS:,} tokens"
                results[number] = TranslatedSentence(lines[number], problem)
            elif self._has_words(sentence):
                numbers.append(number)
                sentences.append(sentence)
        texts = self._translate_all(sentences, self._preparer.parse(sentences), threads)
        for number, text in zip(numbers, texts, strict=True):
            results[number] = TranslatedSentence(text)
        return results

    def translate_trees(self, trees: Trees, threads: int | None) -> list[str]:
        """The translation of each sentence that is parsed already."""
        sentences = [self._preparer.from_words(words) for words in trees.words.to_lists()]
        words = Text.from_lists([sentence.words for sentence in sentences])
        return self._translate_all(sentences, trees._replace(words=words), threads)

    def _has_words(self, sentence: SourceSentence) -> bool:
        """Whether there is anything to translate. Spans and marks alone stay as they are."""
        if self.preprocessing.source_segmenter == GIVEN:
            return bool(sentence.tokens)
        texts = (token.text for token in sentence.tokens if not token.is_protected)
        return any(letter.isalpha() for text in texts for letter in text)

    def _translate_all(
        self, sentences: list[SourceSentence], trees: Trees, threads: int | None
    ) -> list[str]:
        """The finished translation of each sentence, a batch on each thread."""
        table = trees.to_arrow()

        def translate_batch(rows: slice) -> list[str]:
            """The finished translations of some consecutive sentences."""
            translations = self._engine.translate(Trees.from_arrow(table[rows]))
            return list(map(self._finisher.finish, sentences[rows], translations))

        batches = batch_slices(np.asarray(trees.heads.lengths))
        return [text for texts in ordered_map(translate_batch, batches, threads) for text in texts]
