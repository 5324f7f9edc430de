"""Translation options that a caller adds to the phrase table's, for spans of its own choosing."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ...etl.formats.escapes import escape
from ...etl.text.spelling import normalised
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text, Trees
from ...schemas.symbols import ORIENTATIONS
from ...training.sequences.tagging import Tagger
from .columns import TRANSLATION_SCORES
from .options import GIVEN, TranslationOptions, phrase_feature_values


class ExtraOption(NamedTuple):
    """A translation for one span of one sentence, of up to MAX_SOURCE_PHRASE_WORDS words.

    It competes with the table's options, unless it is forced: then the span's translation is that
    of one of its forced options. The forced spans of a sentence must not overlap.
    """

    sentence: int  # in the batch
    start: int
    end: int
    words: Sequence[str]  # at least one, as models see them and without Moses's escapes
    # A source and a target position, each from the option's own start. A protected span's class
    # needs one link, to the source token that it copies. A forced option links each target word.
    links: Sequence[tuple[int, int]]
    probability: float | Sequence[float]  # a phrase pair's four, or one that stands for each
    is_forced: bool = False


def as_options(
    extras: Sequence[ExtraOption], trees: Trees, tagger: Tagger | None
) -> TranslationOptions:
    """Extra options in the decoder's arrays. Every orientation is as likely as any other."""
    target = Text.from_lists([[escape(word) for word in extra.words] for extra in extras])
    spans = np.array([(extra.start, extra.end) for extra in extras], np.int32)
    links = Ragged.from_lists([sorted(extra.links) for extra in extras], width=2)
    links.values[:, 0] += np.repeat(spans[:, 0], links.lengths)
    hypotheses = Hypotheses(
        trees=trees,
        sentence=np.array([extra.sentence for extra in extras]),
        target=target,
        links=links,
        phrases=np.repeat(spans, target.codes.lengths, axis=0),
        tags=tagger.likeliest_tags(normalised(target, keep_case=True)) if tagger else None,
    )
    probabilities = np.empty((len(extras), TRANSLATION_SCORES))
    for row, extra in enumerate(extras):
        probabilities[row] = extra.probability
    reordering = np.full((len(extras), 2 * ORIENTATIONS), -math.log(ORIENTATIONS), np.float32)
    feature_values = phrase_feature_values(target, np.log(probabilities))
    bonuses = np.zeros(len(extras))
    origins = np.full(len(extras), GIVEN)
    pairs = -1 - np.arange(len(extras))  # the table's count up from 0
    return TranslationOptions(
        hypotheses, spans, feature_values, reordering, bonuses, origins, pairs
    )


def merge_options(
    first: TranslationOptions, second: TranslationOptions, keep: Array
) -> TranslationOptions:
    """Those of the `first` options that the mask `keep` marks, and all the `second`, sorted."""
    sentence = np.concatenate([first.hypotheses.sentence, second.hypotheses.sentence])
    spans = np.concatenate([first.spans, second.spans])
    kept = np.flatnonzero(np.append(keep, np.ones(len(second.spans), bool)))
    rows = kept[np.lexsort((spans[kept, 1], spans[kept, 0], sentence[kept]))]

    target = _join_texts(first.hypotheses.target, second.hypotheses.target).take(rows)
    tags = None
    if first.hypotheses.tags and second.hypotheses.tags:
        tags = _join_texts(first.hypotheses.tags, second.hypotheses.tags).take(rows)
    more_scores = first.feature_values.shape[1] - second.feature_values.shape[1]
    second_values = np.pad(second.feature_values, [(0, 0), (0, more_scores)])
    hypotheses = Hypotheses(
        trees=first.hypotheses.trees,
        sentence=sentence[rows],
        target=target,
        links=_join_rows(first.hypotheses.links, second.hypotheses.links).take(rows),
        phrases=np.repeat(spans[rows], target.codes.lengths, axis=0),
        tags=tags,
    )
    return TranslationOptions(
        hypotheses=hypotheses,
        spans=spans[rows],
        feature_values=np.concatenate([first.feature_values, second_values])[rows],
        reordering=np.concatenate([first.reordering, second.reordering])[rows],
        bonuses=np.concatenate([first.bonuses, second.bonuses])[rows],
        origins=np.concatenate([first.origins, second.origins])[rows],
        pairs=np.concatenate([first.pairs, second.pairs])[rows],
    )


def _join_texts(first: Text, second: Text) -> Text:
    """The rows of two texts. A word has one code in both, by which the search finds repeats."""
    code_of = dict(zip(first.spellings, count(), strict=False))
    new_spellings = [spelling for spelling in second.spellings if spelling not in code_of]
    code_of.update(zip(new_spellings, count(len(first.spellings)), strict=False))
    second_codes = np.array([code_of[spelling] for spelling in second.spellings], np.int32)
    codes = _join_rows(first.codes, second.map_tokens(second_codes))
    return Text(codes, [*first.spellings, *new_spellings])


def _join_rows(first: Ragged, second: Ragged) -> Ragged:
    """The rows of one ragged array, and then those of another."""
    offsets = np.concatenate([first.offsets, first.offsets[-1] + second.offsets[1:]])
    return Ragged(np.concatenate([first.values, second.values]), offsets)
