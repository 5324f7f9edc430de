"""The stored habits of a corpus's target side, and the finishing of a translation by them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from upath import UPath

from ....schemas.arrow import ORTHOGRAPHY
from ...runtime.files.parquet import read_batch, write_batch
from ..numerals.notation import find_numbers, usual_choices
from ..segmentation.letter_case import (
    TITLE,
    TYPOGRAPHIC_APOSTROPHE,
    case_of,
    with_plain_apostrophes,
)
from ..segmentation.segmenter import AMPERSAND, Token, join_tokens
from .casing import observe_case, restore_case, usual_form
from .counts import observe_counts
from .linked_pair import Choices, LinkedPair, Observation
from .quotes import observe_quotes, restore_quotes
from .spacing import observe_spacing, restore_spacing

ORTHOGRAPHY_FILE = "orthography.parquet"

_APOSTROPHE_CONTEXT = "apostrophe"
_AMPERSAND_CONTEXT = "ampersand"  # which is doubled where a single one marks an accelerator
# A number is often copied in haste or as a program's output, and is respelt only on purpose.
_RESPELT_NUMBER_WEIGHT = 2


def observe_orthography(
    pair: LinkedPair, target: Sequence[Token], source_language: str
) -> Iterator[Observation]:
    """All that a training pair shows. `target` is its translation as it was written."""
    yield from observe_case(pair, target)
    yield from observe_quotes(pair, target)
    yield from observe_spacing(pair, target)
    yield from observe_counts(pair)
    for number in find_numbers(pair.source, source_language):
        text = join_tokens(target)
        weight = 1 if number.text in text else _RESPELT_NUMBER_WEIGHT
        yield from weight * list(number.observe(text))
    for token in target:
        if "'" in token.word and len(token.word) > 1:
            is_typographic = TYPOGRAPHIC_APOSTROPHE in token.text
            yield _APOSTROPHE_CONTEXT, TYPOGRAPHIC_APOSTROPHE if is_typographic else "'"
        if token.word == AMPERSAND:
            yield _AMPERSAND_CONTEXT, token.text


@dataclass(frozen=True)
class Orthography:
    """What the corpus usually has in each context. It turns folded words into written tokens."""

    choices: Choices
    source_language: str
    language: str

    @classmethod
    def from_counts(cls, counts: pa.Table, source_language: str, language: str) -> Orthography:
        """The commonest choices among observed WORD_COUNTS, in which `column` is the context."""
        rising = counts.sort_by([("count", "ascending"), ("word", "ascending")])
        observations = zip(rising["column"].to_pylist(), rising["word"].to_pylist(), strict=True)
        choices = dict(observations)  # a context's last observation is its commonest
        return cls(choices, source_language, language)

    @classmethod
    def load(cls, folder: UPath, source_language: str, language: str) -> Orthography:
        """Read it from a data or tables folder."""
        columns = read_batch(folder / ORTHOGRAPHY_FILE).to_pydict()
        choices = dict(zip(columns["context"], columns["choice"], strict=True))
        return cls(choices, source_language, language)

    def save(self, folder: UPath) -> None:
        """Write it into a folder."""
        contexts = sorted(self.choices)
        choices = [self.choices[context] for context in contexts]
        write_batch(folder / ORTHOGRAPHY_FILE, pa.record_batch([contexts, choices], ORTHOGRAPHY))

    def finish(self, pair: LinkedPair) -> list[Token]:
        """A translation's tokens as they should be written, each with the space before it."""
        texts = restore_case(pair, self.choices, self.language)
        for position, mark in restore_quotes(pair, self.choices).items():
            texts[position] = mark
        texts = self._with_numbers_written(pair, texts)
        spaces = restore_spacing(pair, texts, self.choices)
        tokens = []
        for position, word in enumerate(pair.words):
            text = texts[position]
            if "'" in word and len(word) > 1:
                text = with_plain_apostrophes(text).replace("'", self._apostrophe(pair, position))
            if word == AMPERSAND and pair.copied_from[position] is None:
                text = self.choices.get(_AMPERSAND_CONTEXT, text)
            tokens.append(Token(text, spaces[position], word))
        return tokens

    def has_capital(self, word: str) -> bool:
        """Whether a word has a capital inside a sentence too, as a German noun does."""
        return case_of(usual_form(word, self.choices, self.language)) == TITLE

    def _with_numbers_written(self, pair: LinkedPair, texts: list[str]) -> list[str]:
        """The words' texts, with the corpus's separators in each number that was copied."""
        written = list(texts)
        for number in find_numbers(pair.source, self.source_language):
            usual = usual_choices(self.source_language, self.language)
            new = number.written(ChainMap(self.choices, usual))
            for position, original in enumerate(pair.copied_from):
                if original == number.position:
                    written[position] = texts[position].replace(number.text, new)
        return written

    def _apostrophe(self, pair: LinkedPair, position: int) -> str:
        """The apostrophe of a word: its source's if it was copied, or else the corpus's usual."""
        original = pair.copied_from[position]
        if original is None:
            return self.choices.get(_APOSTROPHE_CONTEXT, "'")
        is_typographic = TYPOGRAPHIC_APOSTROPHE in pair.source[original].text
        return TYPOGRAPHIC_APOSTROPHE if is_typographic else "'"
