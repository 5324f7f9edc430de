"""The phrase pairs that may translate each span of some sentences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.phrase_tables.spelling import PhraseSpeller
from ...etl.phrase_tables.table import PhraseTable
from ...etl.readers.pharaoh import parse_pharaoh
from ...etl.text.columns import as_matrix, as_vectors
from ...etl.text.spans import ByteSpans
from ...etl.text.spelling import normalised
from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.limits import MAX_SOURCE_PHRASE_WORDS
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text, Trees
from ...training.sequences.tagging import Tagger
from .columns import COPIES, MODELS, PHRASES, TRANSLATION, WORDS

_LEAST_LOG = -100.0  # as in Moses, where it is also what a copied word costs
_CANDIDATES = 5  # for each place under the table limit, taken in the table's order


class Options(NamedTuple):
    """Sorted by sentence, start and end."""

    hypotheses: Hypotheses  # each option alone; its words are spelt as they will be written
    spans: Array  # [options, 2]: the source start and end
    values: Array  # [options, MODELS]: the features that do not depend on its neighbours
    reordering: Array  # [options, 8]: log probabilities


@dataclass(frozen=True)
class OptionFinder:
    table: PhraseTable
    limit: int
    weights: Array
    estimate: Callable[[Text], Array]  # the language models' weighted guess for target phrases
    tagger: Tagger | None  # for copied words, if the options need tags

    @property
    def longest(self) -> int:
        return min(self.table.manifest.counts["longest"], MAX_SOURCE_PHRASE_WORDS)

    def __call__(self, trees: Trees) -> Options:
        """A word that has no option of its own is copied."""
        source = normalised(trees.words, self.table.manifest.counts["cased"])
        left = source.codes.lengths[source.codes.row_ids()] - source.codes.positions()
        tokens, extra = np.nonzero(np.arange(self.longest) < left[:, None])
        spelt = PhraseSpeller(source)(tokens, tokens + extra + 1).dictionary_encode()
        pairs, by_source = self._best_pairs(spelt.dictionary)

        phrases = np.array(spelt.indices)
        copied = np.flatnonzero((extra == 0) & (by_source.lengths[phrases] == 0))
        phrases[copied] = by_source.row_count + np.arange(len(copied))
        sizes = np.append(by_source.lengths, np.ones_like(copied))
        rows = np.append(by_source.values, len(pairs) + np.arange(len(copied)))
        chosen = Ragged(rows, offsets_of(sizes)).take(phrases)
        is_copy = chosen.values >= len(pairs)
        pairs = pa.concat_batches([pairs, self._copies(trees.words, tokens[copied])])

        tokens, extra = tokens[chosen.row_ids()], extra[chosen.row_ids()]
        start = source.codes.positions()[tokens]
        spans = np.column_stack([start, start + extra + 1]).astype(np.int32)
        sentence = source.codes.row_ids()[tokens]
        hypotheses = self._hypotheses(trees, sentence, spans, pairs, chosen.values)
        values = _values(pairs, chosen.values, hypotheses.target)
        values[is_copy, COPIES] = _LEAST_LOG
        return Options(hypotheses, spans, values, _logs(pairs["reordering"])[chosen.values])

    def _best_pairs(self, sources: pa.Array) -> tuple[pa.RecordBatch, Ragged]:
        """The pairs under the table limit, and each source's rows of them."""
        pairs, owners = self.table.look_up(sources, _CANDIDATES * self.limit)
        target = ByteSpans.from_arrow(pairs["target"]).tokenised()
        scores = _values(pairs, slice(None), target) @ self.weights[:MODELS] + self.estimate(target)
        ranked = Ragged.from_row_ids(np.lexsort((-scores, owners)), owners, len(sources))
        best = ranked.filter(ranked.positions() < self.limit)
        return pairs.take(best.values), best.with_values(np.arange(len(best.values)))

    def _copies(self, words: Text, tokens: Array) -> pa.RecordBatch:
        count = len(tokens)
        text = Text(Ragged(words.codes.values[tokens], np.arange(count + 1)), words.spellings)
        spans = np.arange(count), np.arange(count) + 1
        target, tags = PhraseSpeller(normalised(text, keep_case=True))(*spans), pa.repeat("", count)
        if self.tagger:
            words = normalised(text, self.table.manifest.counts["cased"])
            tags = PhraseSpeller(self.tagger.likeliest(words))(*spans)
        ones = (as_vectors(np.ones((count, size), np.float32)) for size in (4, 8, 3))
        columns = [np.zeros(count, int), target, target, tags, pa.repeat("0-0", count), *ones]
        return pa.record_batch(columns, PHRASE_PAIRS)

    def _hypotheses(
        self, trees: Trees, sentence: Array, spans: Array, pairs: pa.RecordBatch, rows: Array
    ) -> Hypotheses:
        target = ByteSpans.from_arrow(pairs["target"]).tokenised().take(rows)
        links, lengths = (
            parse_pharaoh(ByteSpans.from_arrow(pairs["links"]))[0],
            target.codes.lengths,
        )
        links, tags = links.take(rows), None
        if self.tagger:
            tags = normalised(ByteSpans.from_arrow(pairs["tags"]).tokenised(), True).take(rows)
        links.values[:, 0] += np.repeat(spans[:, 0], links.lengths)
        return Hypotheses(trees, sentence, target, links, np.repeat(spans, lengths, axis=0), tags)


def _values(pairs: pa.RecordBatch, rows: Array | slice, target: Text) -> Array:
    values = np.zeros((target.codes.row_count, MODELS), np.float32)
    values[:, WORDS], values[:, PHRASES] = -target.codes.lengths, 1
    values[:, TRANSLATION : TRANSLATION + 4] = _logs(pairs["scores"])[rows]
    return values


def _logs(probabilities: pa.FixedSizeListArray) -> Array:
    with np.errstate(divide="ignore"):
        return np.fmax(np.log(as_matrix(probabilities)), _LEAST_LOG)
