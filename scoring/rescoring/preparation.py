"""Turns translations as a decoder wrote them into the words and links that the models expect."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np

from ...etl.alignment.aligner import Aligner
from ...etl.formats.escapes import unescape
from ...etl.text.spelling import normalised, retokenised
from ...etl.text.subwords import join_subwords, subword_scheme
from ...etl.text.vocabulary import Vocabulary
from ...etl.writing.tokeniser import Tokeniser
from ...schemas.errors import DbicsError
from ...schemas.ragged import Array, Ragged, offsets_of
from ...schemas.sentences import Hypotheses, Text
from ...schemas.symbols import UNKNOWN

# Text counts as untokenised if over this share of its tokens become known words once they are cut.
_UNTOKENISED_SHARE = 0.02
# A unit takes one source word for each target word, which is what this direction gives.
_FORCED_DIRECTION = "forward"
_CACHED_SPLITS = 1 << 16  # Moses's tokeniser is slow, and a list repeats few distinct tokens
# A language for each of Moses's ways to cut at an apostrophe: `it 's`, `l' eau` and `geht ' s`.
_APOSTROPHE_LANGUAGES = ("en", "fr", "de")


def possible_tokenisers(language: str | None, segmenter: str) -> tuple[Tokeniser, ...]:
    """The tokeniser of a target language or, if none is named, one for each way to cut words."""
    languages = [language] if language else _APOSTROPHE_LANGUAGES
    return tuple(Tokeniser.of_raw_text(each, segmenter) for each in languages)


@dataclass(frozen=True)
class HypothesisPreparer:
    """Joins subwords, tokenises as the training text was, and force-aligns what has no links.

    A model that was not trained on parallel text has no aligner and no vocabulary to go by, so
    only the subwords are joined for it. A model that was trained on pieces gets pieces of its own
    scheme as they are.
    """

    aligner: Aligner | None
    target_vocabulary: Vocabulary | None  # of the training text
    tokenisers: tuple[Tokeniser, ...]  # one of which cuts as the training text was cut
    keep_case: bool = False  # whether the vocabulary has capitals
    model_subwords: str | None = None  # the scheme of the training text, if it was in pieces

    def needs_tokenising(self, target: Text) -> bool:
        """Whether many of the tokens are unknown words that the tokeniser cuts into known ones."""
        vocabulary = self.target_vocabulary
        if vocabulary is None or self.model_subwords:  # the tokeniser would cut the marks off
            return False
        words, _ = join_subwords(target)
        spelling_ids = vocabulary.ids(normalised(words, self.keep_case).spellings)
        uses = np.bincount(words.codes.values, minlength=len(spelling_ids))  # [spellings]
        threshold = _UNTOKENISED_SHARE * uses.sum()
        unknown = np.flatnonzero(spelling_ids == UNKNOWN)
        if uses[unknown].sum() <= threshold:  # this spares loading the tokeniser
            return False

        mended_uses = 0
        for spelling in unknown:
            parts = self._split(words.spellings[spelling])
            if len(parts) > 1 and not self._unknown_letters(parts):
                mended_uses += uses[spelling]
        return bool(mended_uses > threshold)

    def prepare(
        self, hypotheses: Hypotheses, tokenise: bool, subwords: str | None = None
    ) -> Hypotheses:
        """The hypotheses in the model's words, tokenised if asked, and linked to their source.

        Links and phrase spans follow the words. The words keep their case and escapes, which each
        model treats as its training did. `subwords` is the scheme of the list that the hypotheses
        are from; without it they are judged by themselves.
        """
        subwords = subwords or subword_scheme(hypotheses.target)
        if subwords != self.model_subwords:
            hypotheses = _with_whole_words(hypotheses, subwords)
        if tokenise:
            hypotheses = _tokenised(hypotheses, self._split)
        if self.aligner:
            hypotheses = _force_aligned(hypotheses, self.aligner)
        return hypotheses

    def _split(self, token: str) -> tuple[str, ...]:
        """A token's parts. Where the tokenisers differ, those that the training text knows best."""
        splits = list(dict.fromkeys(_split_token(each, token) for each in self.tokenisers))
        return splits[0] if len(splits) == 1 else min(splits, key=self._unknown_letters)

    def _unknown_letters(self, words: tuple[str, ...]) -> int:
        """The length of those words that the training text lacks."""
        if self.target_vocabulary is None:
            raise DbicsError("tokenising the translations needs their target_language")
        spellings = [word if self.keep_case else word.lower() for word in words]
        is_unknown = self.target_vocabulary.ids(spellings) == UNKNOWN
        return sum(map(len, compress(words, is_unknown)))


def _with_whole_words(hypotheses: Hypotheses, scheme: str) -> Hypotheses:
    """The hypotheses with their subword pieces joined. A word has its first piece's tag."""
    pieces = hypotheses.target
    words, starts_word = join_subwords(pieces, scheme)
    if words is pieces:
        return hypotheses
    tags = hypotheses.tags
    if tags is not None:
        tags = tags._replace(codes=tags.codes.filter(starts_word))
    return hypotheses._replace(
        target=words,
        links=_move_links(hypotheses.links, pieces.codes, starts_word),
        phrases=hypotheses.phrases[starts_word],
        tags=tags,
    )


def _tokenised(hypotheses: Hypotheses, split: Callable[[str], Sequence[str]]) -> Hypotheses:
    """The hypotheses with each word cut by a segmenter. The words' tags are lost."""
    words = hypotheses.target
    tokens, tokens_per_word = retokenised(words, split)
    return hypotheses._replace(
        target=tokens,
        links=_move_links(hypotheses.links, words.codes, tokens_per_word),
        phrases=np.repeat(hypotheses.phrases, tokens_per_word, axis=0),
        tags=None,
    )


def _force_aligned(hypotheses: Hypotheses, aligner: Aligner) -> Hypotheses:
    """The hypotheses with the aligner's links for each one that has words but no links."""
    links = hypotheses.links
    unlinked = np.flatnonzero((links.lengths == 0) & (hypotheses.target.codes.lengths > 0))
    if len(unlinked) == 0:
        return hypotheses
    source = hypotheses.trees.words.take(hypotheses.sentence[unlinked])
    forced = aligner.align(source, hypotheses.target.take(unlinked), _FORCED_DIRECTION)

    rows = np.concatenate([links.row_ids(), unlinked[forced.row_ids()]])  # [links]
    pairs = np.concatenate([links.values, forced.values])  # [links, 2]
    row_order = np.argsort(rows, kind="stable")
    return hypotheses._replace(links=Ragged.from_row_ids(pairs[row_order], rows, links.row_count))


@lru_cache(maxsize=_CACHED_SPLITS)
def _split_token(tokeniser: Tokeniser, token: str) -> tuple[str, ...]:
    """The parts that a segmenter cuts a token into. One that it would drop stays whole."""
    (parts,) = tokeniser.tokenise([unescape(token)])
    return tuple(parts or [token])


def _move_links(links: Ragged, old_tokens: Ragged, new_counts: Array) -> Ragged:
    """The links once each old target token has become `new_counts[token]` new ones.

    A link is copied to each of its token's new tokens. A count of 0 means that the token has
    joined the one before it, which takes over its links.
    """
    new_offsets = offsets_of(new_counts)  # [old tokens + 1]
    sentence_start = old_tokens.offsets[links.row_ids()]  # [links]
    linked_token = sentence_start + links.values[:, 1]  # [links]
    joins_previous = new_counts[linked_token] == 0
    first_position = new_offsets[linked_token] - new_offsets[sentence_start] - joins_previous

    # A row for each old link, with an item for each of its copies.
    copies = Ragged(first_position, offsets_of(np.maximum(new_counts[linked_token], 1)))
    old_link = copies.row_ids()  # [new links]
    source_positions = links.values[old_link, 0]
    target_positions = first_position[old_link] + copies.positions()
    pairs = np.column_stack([source_positions, target_positions]).astype(np.int32)
    return Ragged(pairs, copies.offsets[links.offsets])
