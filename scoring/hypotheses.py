"""From a list's lines to hypotheses in the words, tokens and links that a model expects."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from upath import UPath

from ..etl.alignment.aligner import ALIGNER, Aligner
from ..etl.readers.pharaoh import links_out_of_range
from ..etl.text.spelling import normalised, retokenised, unescape
from ..etl.text.subwords import join_subwords
from ..etl.text.tokenisation import moses_tokens
from ..etl.text.vocabulary import Vocabulary
from ..schemas.ragged import Array, Ragged, offsets_of
from ..schemas.sentences import Hypotheses, Text
from ..schemas.symbols import UNKNOWN
from .nbest.links import read_links, read_phrases, read_tags
from .nbest.lists import NbestBlock
from .sources import SourceSentences

log = logging.getLogger(__name__)

_UNTOKENISED_SHARE = 0.02  # of a list's tokens
_FORCED_LINKS = "forward"  # a unit takes one source word for each target word


@dataclass(frozen=True)
class HypothesisReader:
    sources: SourceSentences
    aligner: Aligner | None
    language: str | None  # of the tokeniser, if the list needs one
    realign: bool

    @classmethod
    def for_models(
        cls,
        first: NbestBlock,
        sources: SourceSentences,
        models: Sequence[UPath],
        realign: bool,
        language: str,
    ) -> HypothesisReader:
        """The words and aligner of the first model that has them serve for all."""
        if not (folder := first_with_aligner(models)):
            return cls(sources, None, None, realign)
        cut = _needs_tokenising(first.text()[0], Vocabulary.load(folder, "target"), language)
        if cut:
            log.info(
                "the list is not tokenised as the training text was: it is scored as if it were"
            )
        return cls(sources, Aligner.load(folder / ALIGNER), language if cut else None, realign)

    def read(self, entries: NbestBlock) -> Hypotheses:
        """The words keep their case and escapes, which each model treats as its training did."""
        count = self.sources.count
        entries.refuse(entries.ids >= count, "no such sentence", f"there are only {count} trees")
        used, sentence = np.unique(entries.ids, return_inverse=True)
        trees = self.sources.trees(used)
        target, phrases = entries.text()
        phrases = read_phrases(entries, target.codes) if phrases is None else phrases
        phrases = self._spans_in_source_words(entries.ids, target.codes.with_values(phrases))
        tags = read_tags(entries, target.codes)
        links = None if self.realign else read_links(entries)
        if links is not None:
            links = self._in_source_words(entries, links, target.codes.lengths)

        words, starts = join_subwords(target)
        if words is not target:
            links, phrases = _relinked(links, target.codes, starts), phrases[starts]
        if self.language:
            whole = words.codes
            words, parts = retokenised(words, partial(_split, self.language))
            links, phrases = _relinked(links, whole, parts), np.repeat(phrases, parts, axis=0)

        if links is None:
            links = Ragged.empty(len(entries), width=2)
        unlinked = np.flatnonzero((links.lengths == 0) & (words.codes.lengths > 0))
        if self.aligner and len(unlinked):
            pairs = trees.words.take(sentence[unlinked]), words.take(unlinked)
            links = _merged(links, unlinked, self.aligner.align(*pairs, _FORCED_LINKS))
        return Hypotheses(trees, sentence, words, links, phrases, tags if words is target else None)

    def _spans_in_source_words(self, ids: Array, phrases: Ragged) -> Array:
        """Spans are cut to their sentences, and then count the trees' words."""
        positions = self.sources.positions
        start, end = (np.repeat(positions.offsets[ids + k], phrases.lengths) for k in (0, 1))
        spans = np.minimum(phrases.values, (end - start).astype(np.int32)[:, None])
        if self.sources.in_pieces:
            filled = np.flatnonzero(spans[:, 0] < spans[:, 1])
            spans[filled] = positions.values[start[filled, None] + spans[filled] - [0, 1]] + [0, 1]
        return spans

    def _in_source_words(self, entries: NbestBlock, links: Ragged, lengths: Array) -> Ragged:
        """Check the decoder's links, and make their source positions those of the trees' words."""
        positions = self.sources.positions
        source_lengths = positions.offsets[entries.ids + 1] - positions.offsets[entries.ids]
        ends = int(entries.layout.links_count_the_end)
        for link in np.flatnonzero(
            links_out_of_range(links, source_lengths + ends, lengths + ends)
        )[:1]:
            row, (i, j) = links.row_ids()[link], links.values[link]
            detail = (
                f"{i}-{j}, but sentence {entries.ids[row]} has {source_lengths[row]} source tokens "
                f"and this hypothesis has {lengths[row]}. Are these its trees? If the decoder read "
                "subwords, give that text as --source, or use --realign"
            )
            raise entries.error(row, "link out of range", detail)
        if ends:
            links = links.filter(~links_out_of_range(links, source_lengths, lengths))
        if self.sources.in_pieces:
            starts = np.repeat(positions.offsets[entries.ids], links.lengths)
            links.values[:, 0] = positions.values[starts + links.values[:, 0]]
        return links


def first_with_aligner(models: Sequence[UPath]) -> UPath | None:
    return next((folder for folder in models if (folder / ALIGNER).is_dir()), None)


def _needs_tokenising(text: Text, vocabulary: Vocabulary, language: str) -> bool:
    """Whether many of the tokens are unknown words that the tokeniser cuts into known ones."""
    words, _ = join_subwords(text)
    unknown = vocabulary.ids(normalised(words, keep_case=False).spellings) == UNKNOWN
    uses = np.bincount(words.codes.values, minlength=len(unknown))
    if uses[unknown].sum() <= _UNTOKENISED_SHARE * uses.sum():
        return False
    for at in np.flatnonzero(unknown):
        parts = _split(language, words.spellings[at])
        unknown[at] = len(parts) > 1 and UNKNOWN not in vocabulary.ids([p.lower() for p in parts])
    return uses[unknown].sum() > _UNTOKENISED_SHARE * uses.sum()


@lru_cache(maxsize=1 << 16)
def _split(language: str, token: str) -> list[str]:
    return moses_tokens(unescape(token), language) or [token]


def _relinked(links: Ragged | None, tokens: Ragged, words: Array) -> Ragged | None:
    """The links once each token has become so many words; one of 0 joins the word before."""
    if links is None:
        return None
    before, owners = offsets_of(words), links.row_ids()
    token = tokens.offsets[owners] + links.values[:, 1]
    first = before[token] - before[tokens.offsets[owners]] - (words[token] == 0)
    copies = Ragged(first, offsets_of(np.maximum(words[token], 1)))
    link = copies.row_ids()
    values = np.column_stack([links.values[link, 0], first[link] + copies.positions()])
    return Ragged(values.astype(np.int32), copies.offsets[links.offsets])


def _merged(links: Ragged, rows: Array, found: Ragged) -> Ragged:
    """The links, with those found for these empty rows."""
    owners = np.concatenate([links.row_ids(), rows[found.row_ids()]])
    values = np.concatenate([links.values, found.values])[np.argsort(owners, kind="stable")]
    return Ragged.from_row_ids(values, owners, links.row_count)
