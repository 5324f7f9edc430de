"""Reads the fields of a list's lines as hypotheses of their source sentences."""

import numpy as np

from ...etl.formats.annotations.pharaoh import links_out_of_range
from ...schemas.limits import MAX_PHRASE_WORDS, MAX_TOKENS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses
from .entries import Entries
from .links import read_links, read_phrases, read_tags
from .sources import SourceSentences


def read_hypotheses(
    entries: Entries, sources: SourceSentences, ignore_links: bool = False
) -> Hypotheses:
    """A block's hypotheses, with their target tokens as the decoder wrote them.

    Source positions in links and phrase spans count whole words. The links are empty if the list
    has none. `HypothesisPreparer` makes the result fit for a model.
    """
    what = "trees" if sources.has_trees else "source lines"
    detail = f"there are only {sources.count} {what}"
    entries.refuse(entries.ids >= sources.count, "no such sentence", detail)
    distinct_ids, sentence = np.unique(entries.ids, return_inverse=True)

    target, phrases = entries.text()
    if phrases is None:
        phrases = read_phrases(entries, target.codes)
    phrases = _phrases_in_words(target.codes.with_values(phrases), entries.ids, sources)
    tags = read_tags(entries, target.codes)

    links = None if ignore_links else read_links(entries)
    if links is None:
        links = Ragged.empty(len(entries), width=2)
    else:
        links = _links_in_words(links, entries, target.codes.lengths, sources)
    _check_lengths(entries, target.codes.lengths, links, sources)
    return Hypotheses(
        trees=sources.trees(distinct_ids),
        sentence=sentence,
        target=target,
        links=links,
        phrases=phrases,
        tags=tags,
    )


def _check_lengths(
    entries: Entries, target_lengths: Array, links: Ragged, sources: SourceSentences
) -> None:
    """Refuse a hypothesis that is longer than a sentence may be, unless a decoder could give it.

    It then has links, since the aligner takes no such length, and a source that is long enough.
    """
    most_from_source = MAX_PHRASE_WORDS * sources.token_counts(entries.ids)
    is_decodable = (links.lengths > 0) & (target_lengths <= most_from_source)
    too_long = (target_lengths > MAX_TOKENS) & ~is_decodable
    entries.refuse(too_long, "hypothesis too long", f"over {MAX_TOKENS} tokens")


def _phrases_in_words(phrases: Ragged, ids: Array, sources: SourceSentences) -> Array:
    """Source spans cut to their sentences, and counted in words instead of the decoder's tokens.

    `phrases` has a row for each hypothesis, with a span for each target token, and `ids` the
    hypotheses' sentences. The result is [target tokens, 2]: start and end.
    """
    source_lengths = np.repeat(sources.token_counts(ids).astype(np.int32), phrases.lengths)
    spans = np.minimum(phrases.values, source_lengths[:, None])
    if sources.has_subwords:
        filled = np.flatnonzero(spans[:, 0] < spans[:, 1])
        span_ids = np.repeat(ids, phrases.lengths)[filled]
        first_words = sources.words_of_tokens(span_ids, spans[filled, 0])
        last_words = sources.words_of_tokens(span_ids, spans[filled, 1] - 1)
        spans[filled, 0] = first_words
        spans[filled, 1] = last_words + 1
    return spans


def _links_in_words(
    links: Ragged, entries: Entries, target_lengths: Array, sources: SourceSentences
) -> Ragged:
    """The decoder's links, checked, and with source positions that count words, not pieces.

    Links to an end-of-sentence symbol are dropped.
    """
    source_lengths = sources.token_counts(entries.ids)
    _check_links(links, entries, source_lengths, target_lengths, sources.has_trees)
    if entries.layout.links_count_the_end:
        links = links.filter(~links_out_of_range(links, source_lengths, target_lengths))
    if sources.has_subwords:
        link_ids = np.repeat(entries.ids, links.lengths)
        links.values[:, 0] = sources.words_of_tokens(link_ids, links.values[:, 0])
    return links


def _check_links(
    links: Ragged,
    entries: Entries,
    source_lengths: Array,
    target_lengths: Array,
    has_trees: bool,
) -> None:
    """Refuse the first link that points past its sentence or its hypothesis."""
    end_symbols = 1 if entries.layout.links_count_the_end else 0
    faulty = links_out_of_range(links, source_lengths + end_symbols, target_lengths + end_symbols)
    if not faulty.any():
        return
    link = faulty.argmax()
    row = links.row_ids()[link]
    source_position, target_position = links.values[link]
    question = "Are these its trees?" if has_trees else "Is this its source?"
    detail = (
        f"{source_position}-{target_position}, but sentence {entries.ids[row]} has "
        f"{source_lengths[row]} source tokens and this hypothesis has {target_lengths[row]}. "
        f"{question} If the decoder read subwords, give that text as --source, or use --realign"
    )
    raise entries.error(row, "link out of range", detail)
