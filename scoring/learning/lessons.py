"""What a system takes from its learnt pairs: entries of its memory, new words, and phrases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...etl.formats.plural_counts import holds_for_any_count
from ...etl.text.spelling import normalised
from ...etl.writing.morphology.known_words import KnownWord, KnownWords
from ...etl.writing.orthography.linked_pair import Choices
from ...schemas.ragged import Array
from ...schemas.sentences import Text
from ...schemas.symbols import UNKNOWN
from ...training.sequences.labels import Labels
from ..decoding.decoder import Decoder
from ..features.counted import CountedFeature
from ..system.linking import holds_translation
from ..system.memory import normalised_source
from ..system.system import LearntTranslation, Lessons, System
from ..system.uses import Use
from .history import Slot, slot_of
from .learnt_pair import AnalysedSentence, LearntPair
from .learnt_phrases import LearntPhrases, LinkedCorpus
from .overlay import LearntOverlay


def lessons_of(pairs: Sequence[LearntPair], system: System) -> Lessons:
    """What some pairs, which come oldest first, teach a system that has seen none of them."""
    pairs = _without_superseded(pairs)
    orthography: Choices = {}
    memory_entries = []
    translations = {}
    uses = defaultdict(list)
    for place, (pair, analysis, _) in enumerate(pairs):
        orthography.update(analysis["orthography"])
        uses[normalised_source(pair.message)].append(Use(pair.target, pair.context, place))
        whole = [pair.texts] if holds_for_any_count(pair) else []
        for source, target in [*analysis["parts"], *whole]:
            memory_entries.append((source, target))
            translation = LearntTranslation(target, place, has_context=pair.context is not None)
            translations[normalised_source(source)] = translation
    sentences = _newest_sentences(pairs, translations)

    known_words = system.preprocessor.known_words
    new_words = {} if known_words is None else _new_words(LinkedCorpus.of(sentences), known_words)
    return Lessons(
        preprocessor=system.preprocessor.with_learnt(new_words, orthography),
        memory=system.memory.with_learnt(memory_entries, uses),
        decoder=_with_learnt_phrases(system.search.decoder, sentences, new_words),
        translations=translations,
    )


def _without_superseded(pairs: Sequence[LearntPair]) -> list[LearntPair]:
    """The newest pair of each slot, in their order. An older one returns if that is withdrawn."""
    newest_first: dict[Slot, LearntPair] = {}
    for pair in reversed(pairs):
        newest_first.setdefault(slot_of(pair.given), pair)
    return list(reversed(newest_first.values()))


def _newest_sentences(
    pairs: Sequence[LearntPair], translations: Mapping[str, LearntTranslation]
) -> list[AnalysedSentence]:
    """The sentences of some pairs, but for those to which a later pair gave another translation."""
    newest = []
    for pair in pairs:
        sentences = pair.analysis["sentences"]
        texts = pair.analysis["parts"] or [pair.given.texts]
        # Every plural form counts, and a sentence of several lines has no text of its own.
        if pair.given.number or len(texts) != len(sentences):
            newest += sentences
            continue
        for (source, target), sentence in zip(texts, sentences, strict=True):
            if translations[normalised_source(source)].target == target:
                newest.append(sentence)
    return newest


def _with_learnt_phrases(
    built: Decoder, sentences: list[AnalysedSentence], new_words: KnownWords
) -> Decoder:
    """The decoder, with the phrase pairs of these sentences laid over its table."""
    # A word that is translated as itself stays masked: models know what surrounds a copy.
    translated = {word: entry for word, entry in new_words.items() if entry.translation != word}
    span_classes = built.span_classes
    if span_classes and span_classes.known_words is not None:
        span_classes = replace(span_classes, known_words={*span_classes.known_words, *translated})

    corpus = LinkedCorpus.of([*_word_pairs(translated), *sentences])
    phrases = LearntPhrases(corpus, _is_unseen(corpus.target, built))
    overlay = LearntOverlay(built.phrases, phrases)
    return built.replacing(phrases=overlay, span_classes=span_classes)


def _new_words(corpus: LinkedCorpus, known: KnownWords) -> KnownWords:
    """The linked source words that are not `known`, each with its newest translation.

    Of several linked words that is the word itself, or else the longest. A compound that also
    translates a known word is none.
    """
    source, target, links = corpus
    is_new = np.array([word not in known for word in source.spellings], bool)
    rows = links.row_ids()
    source_codes = source.codes.values[source.codes.offsets[rows] + links.values[:, 0]]  # [links]
    target_places = target.codes.offsets[rows] + links.values[:, 1]
    target_codes = target.codes.values[target_places]
    of_new_word = is_new[source_codes]

    compound_places = set()
    for link in np.flatnonzero(np.isin(target_places, target_places[of_new_word])).tolist():
        word = source.spellings[source_codes[link]]
        if holds_translation(target.spellings[target_codes[link]], word, known):
            compound_places.add(target_places[link])

    best: dict[str, tuple[int, bool, int, str]] = {}
    for link in np.flatnonzero(
        of_new_word & ~np.isin(target_places, list(compound_places))
    ).tolist():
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
