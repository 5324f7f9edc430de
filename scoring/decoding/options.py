"""Translation options: the phrase pairs that may translate each span of some sentences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.formats.annotations.pharaoh import parse_pharaoh
from ...etl.formats.lines.spans import ByteSpans
from ...etl.phrase_tables.spelling import PhraseSpeller
from ...etl.phrase_tables.table import all_scores
from ...etl.runtime.columns import as_matrix, as_vectors
from ...etl.text.spelling import normalised
from ...schemas.limits import MAX_SOURCE_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged, offsets_of, ranking_within_groups
from ...schemas.sentences import Hypotheses, Text, Trees
from ...training.sequences.tagging import Tagger
from .columns import (
    FIRST_MODEL_COLUMN,
    PHRASE_PENALTY,
    TRANSLATION_MODEL,
    TRANSLATION_SCORES,
    UNKNOWN_WORD_PENALTY,
    WORD_PENALTY,
)
from .phrase_lookup import BONUS_COLUMN, PhraseLookup

# Where an option comes from.
FROM_TABLE = 0
LEARNT = 1  # a pair that was learnt after the build has it
GIVEN = 2  # by a glossary or an engine

_LOWEST_LOG_PROBABILITY = -100.0  # as in Moses, where it is also what an unknown word costs
# The table ranks pairs without the weights, so this many times the table limit are weighed.
_CANDIDATES_PER_OPTION = 5


class TranslationOptions(NamedTuple):
    """The options of a batch of sentences, sorted by sentence, start and end."""

    # Each option as a translation of one phrase. Its words are spelt as they will be written, and
    # its links' source positions count from the start of the sentence.
    hypotheses: Hypotheses
    spans: Array  # int32 [options, 2]: the source start and end
    feature_values: Array  # [options, columns before the models']: those that need no context
    reordering: Array  # [options, 8]: the log probabilities of its orientations
    # [options]: a log probability that is added to its score, outside the tuned features. It is how
    # learnt pairs and near matches are favoured, and how a changed meaning is made to lose.
    bonuses: Array
    origins: Array  # [options]: FROM_TABLE, LEARNT or GIVEN
    pairs: Array  # [options]: a number that those share which are one phrase pair, in any place


@dataclass(frozen=True, kw_only=True)
class OptionFinder:
    """Looks up every span of some sentences, and keeps each one's best pairs as its options."""

    phrases: PhraseLookup
    table_limit: int  # the most options for a span
    weights: Array  # [columns]
    bonus_weight: float
    estimate_targets: Callable[[Text], Array]  # the weighted language model score of each phrase
    tagger: Tagger | None  # tags the copied words; without it the options have no tags

    @property
    def longest_phrase(self) -> int:
        """The most words in a span that is looked up."""
        return min(self.phrases.longest_phrase, MAX_SOURCE_PHRASE_WORDS)

    def find(self, trees: Trees) -> TranslationOptions:
        """The options of these sentences. A word that has no pair by itself is copied."""
        source = normalised(trees.words, self.phrases.cased)
        span_starts, span_lengths = _all_spans(source.codes, self.longest_phrase)
        span_texts = PhraseSpeller(source)(span_starts, span_starts + span_lengths)
        distinct_texts = span_texts.dictionary_encode()
        table_pairs, table_bonuses, pairs_by_phrase = self._best_pairs(distinct_texts.dictionary)

        # Each unknown word becomes one more source phrase, whose one pair copies it.
        span_phrases = np.array(distinct_texts.indices)  # [spans]: rows of `pairs_by_phrase`
        has_no_pair = pairs_by_phrase.lengths[span_phrases] == 0
        unknown_spans = np.flatnonzero(has_no_pair & (span_lengths == 1))
        span_phrases[unknown_spans] = pairs_by_phrase.row_count + np.arange(len(unknown_spans))
        pair_counts = np.append(pairs_by_phrase.lengths, np.ones_like(unknown_spans))
        copy_pairs = self._copy_pairs(trees.words, span_starts[unknown_spans], table_pairs.schema)
        pairs = pa.concat_batches([table_pairs, copy_pairs])
        pairs_by_span = Ragged(np.arange(len(pairs)), offsets_of(pair_counts)).take(span_phrases)

        option_pairs = pairs_by_span.values  # [options]: rows of `pairs`
        option_spans = pairs_by_span.row_ids()  # [options]
        first_words = span_starts[option_spans]
        starts = source.codes.positions()[first_words]
        spans = np.column_stack([starts, starts + span_lengths[option_spans]]).astype(np.int32)
        sentence = source.codes.row_ids()[first_words]
        hypotheses = self._as_hypotheses(trees, sentence, spans, pairs, option_pairs)

        translation_scores = _log_probabilities(all_scores(pairs))[option_pairs]
        feature_values = phrase_feature_values(hypotheses.target, translation_scores)
        is_copy = option_pairs >= len(table_pairs)
        feature_values[is_copy, UNKNOWN_WORD_PENALTY] = _LOWEST_LOG_PROBABILITY
        reordering = _log_probabilities(as_matrix(pairs["reordering"]))[option_pairs]
        bonuses = np.append(table_bonuses, np.zeros(len(copy_pairs)))[option_pairs]
        origins = np.where(bonuses > 0, LEARNT, FROM_TABLE)
        return TranslationOptions(
            hypotheses, spans, feature_values, reordering, bonuses, origins, option_pairs
        )

    def _best_pairs(self, sources: pa.Array) -> tuple[pa.RecordBatch, Array, Ragged]:
        """These sources' best pairs up to the table limit, their bonuses, and each source's rows.

        The pairs are sorted by source, and then by their weighted score out of context.
        """
        pairs, pair_sources = self.phrases.look_up(
            sources, _CANDIDATES_PER_OPTION * self.table_limit
        )
        bonuses = np.zeros(len(pairs))
        if BONUS_COLUMN in pairs.schema.names:
            bonuses = pairs[BONUS_COLUMN].to_numpy()
            pairs = pairs.drop_columns(BONUS_COLUMN)
        targets = _tokens_of(pairs["target"])
        feature_values = phrase_feature_values(targets, _log_probabilities(all_scores(pairs)))
        table_weights = self.weights[: feature_values.shape[1]]
        scores = feature_values @ table_weights + self.estimate_targets(targets)
        scores += self.bonus_weight * bonuses
        ranking = ranking_within_groups(pair_sources, scores)
        ranked = Ragged.from_row_ids(ranking, pair_sources, len(sources))
        best = ranked.filter(ranked.positions() < self.table_limit)
        rows = best.values
        return pairs.take(rows), bonuses[rows], best.with_values(np.arange(len(rows)))

    def _copy_pairs(self, source: Text, unknown_words: Array, schema: pa.Schema) -> pa.RecordBatch:
        """A phrase pair for each of these source words, which translates it as itself.

        The copy keeps the word's capitals, and all its probabilities are 1.
        """
        count = len(unknown_words)
        offsets = np.arange(count + 1)
        words = Text(Ragged(source.codes.values[unknown_words], offsets), source.spellings)
        spelt_words = PhraseSpeller(normalised(words, keep_case=True))(offsets[:-1], offsets[1:])
        tags = pa.repeat("", count)
        if self.tagger:
            likeliest_tags = self.tagger.likeliest_tags(normalised(words, self.phrases.cased))
            tags = PhraseSpeller(likeliest_tags)(offsets[:-1], offsets[1:])
        columns = {
            "key": np.zeros(count, int),
            "source": spelt_words,
            "target": spelt_words,
            "tags": tags,
            "links": pa.repeat("0-0", count),
        }
        for name in set(schema.names) - set(columns):
            width = schema.field(name).type.list_size
            columns[name] = as_vectors(np.ones((count, width), np.float32))
        return pa.record_batch([columns[name] for name in schema.names], schema)

    def _as_hypotheses(
        self,
        trees: Trees,
        sentence: Array,
        spans: Array,
        pairs: pa.RecordBatch,
        option_pairs: Array,
    ) -> Hypotheses:
        """Options as translations of one phrase, given each one's sentence, span and pair."""
        target = _tokens_of(pairs["target"]).take(option_pairs)
        pair_links = parse_pharaoh(ByteSpans.from_arrow(pairs["links"]))[0]
        links = pair_links.take(option_pairs)
        links.values[:, 0] += np.repeat(spans[:, 0], links.lengths)
        tags = None
        if self.tagger:
            tags = normalised(_tokens_of(pairs["tags"]), keep_case=True).take(option_pairs)
        return Hypotheses(
            trees=trees,
            sentence=sentence,
            target=target,
            links=links,
            phrases=np.repeat(spans, target.codes.lengths, axis=0),
            tags=tags,
        )


def _all_spans(sentences: Ragged, longest: int) -> tuple[Array, Array]:
    """Every span of up to `longest` words inside a sentence, sorted by start and then by length.

    Returns where each starts among the words of all the sentences, and its length.
    """
    words_left = sentences.lengths[sentences.row_ids()] - sentences.positions()  # [words]
    fits = np.arange(longest) < words_left[:, None]  # [words, longest]
    starts, extra_words = np.nonzero(fits)
    return starts, extra_words + 1


def _tokens_of(phrases: pa.Array) -> Text:
    """A column of phrases, cut at their spaces."""
    return ByteSpans.from_arrow(phrases).tokenised()


def phrase_feature_values(targets: Text, translation_scores: Array) -> Array:
    """The word penalty, phrase penalty and translation scores of pairs, in Moses's columns.

    The result is float32 [pairs, FIRST_MODEL_COLUMN], and wider by any scores past the usual ones.
    Its other columns are zero.
    """
    usual_scores, more_scores = np.hsplit(translation_scores, [TRANSLATION_SCORES])
    width = FIRST_MODEL_COLUMN + more_scores.shape[1]
    values = np.zeros((targets.codes.row_count, width), np.float32)
    values[:, WORD_PENALTY] = -targets.codes.lengths
    values[:, PHRASE_PENALTY] = 1
    values[:, TRANSLATION_MODEL : TRANSLATION_MODEL + TRANSLATION_SCORES] = usual_scores
    values[:, FIRST_MODEL_COLUMN:] = more_scores
    return values


def _log_probabilities(probabilities: Array) -> Array:
    """The natural logarithms of a matrix of probabilities, with Moses's floor."""
    with np.errstate(divide="ignore"):
        return np.fmax(np.log(probabilities), _LOWEST_LOG_PROBABILITY)
