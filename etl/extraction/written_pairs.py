"""The stages for a corpus as it is written: segmenting it, linking it, and observing its habits."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from ...schemas.arrow import WORD_COUNTS, WRITTEN_PAIRS
from ...schemas.limits import MAX_TOKENS
from ...schemas.ragged import Ragged
from ...schemas.sentences import Text, Trees
from ..alignment.aligner import Aligner
from ..alignment.span_links import link_words
from ..writing.orthography.linked_pair import LinkedPair, Observation
from ..writing.orthography.orthography import observe_orthography
from ..writing.preprocessor import Preprocessor
from ..writing.segmentation.pairs import SegmentedPair
from ..writing.segmentation.segmenter import Token


def segment_pairs(preprocessor: Preprocessor, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from NUMBERED_TEXT_PAIRS to WRITTEN_PAIRS, with a row for each sentence pair.

    Its links are those of the protected spans. An empty pair has no row, nor has one that is
    too long for any model.
    """
    sentence_ids = []
    sentence_pairs = []
    for row in batch.to_pylist():
        sentences = preprocessor.split_pair(row["source"], row["target"])
        sentence_pairs += sentences
        sentence_ids += [row["id"]] * len(sentences)

    ids = []
    pairs = []
    for pair_id, pair in zip(sentence_ids, preprocessor.cut_pairs(sentence_pairs), strict=True):
        if 0 < len(pair.source) <= MAX_TOKENS and 0 < len(pair.target) <= MAX_TOKENS:
            ids.append(pair_id)
            pairs.append(pair)
    trees = preprocessor.parse([pair.source for pair in pairs])
    return _as_batch(ids, pairs, trees)


def _as_batch(ids: list[int], pairs: Sequence[SegmentedPair], trees: Trees) -> pa.RecordBatch:
    """Segmented pairs as WRITTEN_PAIRS, with their source's trees."""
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
        f"{side}_spaces": [[token.space for token in tokens] for tokens in sentences],
    }


def _read_tokens(pairs: pa.RecordBatch, side: str) -> Iterator[list[Token]]:
    """One side's tokens, from the columns that `_token_columns` made."""
    texts = Text.from_arrow(pairs[f"{side}_texts"]).to_lists()
    spaces = Text.from_arrow(pairs[f"{side}_spaces"]).to_lists()
    words = Text.from_arrow(pairs[side]).to_lists()
    for sentence in zip(texts, spaces, words, strict=True):
        yield list(map(Token, *sentence))


def link_pairs(aligner: Aligner, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage that adds the aligner's links to WRITTEN_PAIRS."""
    source = Text.from_arrow(pairs["source"])
    target = Text.from_arrow(pairs["target"])
    span_links = Ragged.from_arrow(pairs["links"], width=2)
    links = link_words(aligner, source, target, span_links)
    return pairs.set_column(WRITTEN_PAIRS.get_field_index("links"), "links", links.to_arrow())


def count_orthography(source_language: str, pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from linked WRITTEN_PAIRS to WORD_COUNTS of what they show about orthography."""
    observations = Counter[Observation]()
    sources = _read_tokens(pairs, "source")
    targets = _read_tokens(pairs, "target")
    all_links = Ragged.from_arrow(pairs["links"], width=2).to_lists()
    for source, target, links in zip(sources, targets, all_links, strict=True):
        pair = LinkedPair.from_links(source, [token.word for token in target], links)
        observations.update(observe_orthography(pair, target, source_language))
    contexts = [context for context, _ in observations]
    choices = [choice for _, choice in observations]
    return pa.record_batch([contexts, choices, list(observations.values())], WORD_COUNTS)
