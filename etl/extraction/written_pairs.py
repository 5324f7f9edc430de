"""The stages for a corpus as it is written: segmenting it, linking it, and observing its habits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from ...schemas.arrow import WORD_COUNTS, WRITTEN_PAIRS
from ...schemas.manifest import Preprocessing
from ...schemas.ragged import Ragged
from ...schemas.sentences import Text
from ..alignment.aligner import Aligner
from ..parsing.source_segmenter import SourceSegmenter
from ..writing.orthography.linked_pair import LinkedPair, Observation
from ..writing.orthography.orthography import observe_orthography
from ..writing.segmentation.labels import without_accelerators
from ..writing.segmentation.pairs import SegmentedPair, match_spans
from ..writing.segmentation.segmenter import Segmenter, Token
from ..writing.segmentation.sentences import split_pair

_load_source_segmenter = cache(SourceSegmenter)  # once for each worker: it may hold a parser


def segment_pairs(
    preprocessing: Preprocessing, max_length: int, batch: pa.RecordBatch
) -> pa.RecordBatch:
    """The stage from NUMBERED_TEXT_PAIRS to WRITTEN_PAIRS, with a row for each sentence pair.

    Its links are those of the protected spans. An empty or over-long pair has no row.
    """
    source_segmenter = _load_source_segmenter(preprocessing)
    target_segmenter = Segmenter(preprocessing.target_language)
    languages = preprocessing.source_language, preprocessing.target_language

    sentence_ids = []
    sentence_pairs = []
    for row in batch.to_pylist():
        sentences = split_pair(*without_accelerators(row["source"], row["target"]), *languages)
        sentence_pairs += sentences
        sentence_ids += [row["id"]] * len(sentences)

    sources = source_segmenter.split([source for source, _ in sentence_pairs])
    ids = []
    pairs = []
    for pair_id, source, (_, target_text) in zip(
        sentence_ids, sources, sentence_pairs, strict=True
    ):
        target = target_segmenter.split(target_text).tokens
        pair = match_spans(source, target, source_segmenter.segmenter, target_segmenter)
        if 0 < len(pair.source) <= max_length and 0 < len(pair.target) <= max_length:
            ids.append(pair_id)
            pairs.append(pair)
    return _as_batch(ids, pairs, source_segmenter)


def _as_batch(
    ids: list[int], pairs: Sequence[SegmentedPair], source_segmenter: SourceSegmenter
) -> pa.RecordBatch:
    """Segmented pairs as WRITTEN_PAIRS, with their source's trees."""
    trees = source_segmenter.parse([pair.source for pair in pairs])
    columns = {
        "id": ids,
        "heads": trees.heads.to_arrow(),
        "tags": trees.tags.to_arrow(),
        "relations": trees.relations.to_arrow(),
        "target_tags": [[]] * len(pairs),
        "links": Ragged.from_lists([pair.span_links for pair in pairs], width=2).to_arrow(),
    }
    columns |= _token_columns("source", [pair.source for pair in pairs])
    columns |= _token_columns("target", [pair.target for pair in pairs])
    return pa.record_batch([columns[name] for name in WRITTEN_PAIRS.names], WRITTEN_PAIRS)


def _token_columns(side: str, sentences: list[list[Token]]) -> dict[str, list[list[str]]]:
    """The three columns that hold one side's tokens."""
    return {
        side: [[token.word for token in tokens] for tokens in sentences],
        f"{side}_texts": [[token.text for token in tokens] for tokens in sentences],
        f"{side}_gaps": [[token.gap for token in tokens] for tokens in sentences],
    }


def _read_tokens(pairs: pa.RecordBatch, side: str) -> Iterator[list[Token]]:
    """One side's tokens, from the columns that `_token_columns` made."""
    texts = Text.from_arrow(pairs[f"{side}_texts"]).to_lists()
    gaps = Text.from_arrow(pairs[f"{side}_gaps"]).to_lists()
    words = Text.from_arrow(pairs[side]).to_lists()
    for sentence in zip(texts, gaps, words, strict=True):
        yield list(map(Token, *sentence))


def link_pairs(aligner: Aligner, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage that adds the aligner's links to WRITTEN_PAIRS. A protected span gets no more."""
    source = Text.from_arrow(pairs["source"])
    target = Text.from_arrow(pairs["target"])
    span_links = Ragged.from_arrow(pairs["links"], width=2)
    word_links = aligner.align(source, target)

    touches_span = np.zeros(len(word_links.values), bool)
    for column, side in enumerate([source, target]):
        starts = side.codes.offsets
        is_span = np.zeros(len(side.codes.values), bool)
        is_span[starts[span_links.row_ids()] + span_links.values[:, column]] = True
        touches_span |= is_span[starts[word_links.row_ids()] + word_links.values[:, column]]
    word_links = word_links.filter(~touches_span)

    rows = np.concatenate([word_links.row_ids(), span_links.row_ids()])
    links = np.concatenate([word_links.values, span_links.values])  # [links, 2]
    order = np.lexsort((links[:, 1], links[:, 0], rows))
    merged = Ragged.from_row_ids(links[order], rows, len(pairs))
    return pairs.set_column(WRITTEN_PAIRS.get_field_index("links"), "links", merged.to_arrow())


def count_orthography(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from linked WRITTEN_PAIRS to WORD_COUNTS of what they show about orthography."""
    observations = Counter[Observation]()
    sources = _read_tokens(pairs, "source")
    targets = _read_tokens(pairs, "target")
    all_links = Ragged.from_arrow(pairs["links"], width=2).to_lists()
    for source, target, links in zip(sources, targets, all_links, strict=True):
        pair = LinkedPair.from_links(source, [token.word for token in target], links)
        observations.update(observe_orthography(pair, target))
    contexts = [context for context, _ in observations]
    choices = [choice for _, choice in observations]
    return pa.record_batch([contexts, choices, list(observations.values())], WORD_COUNTS)
