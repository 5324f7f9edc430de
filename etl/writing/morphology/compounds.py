"""Compounds of the target language, which models see in parts so that they can make new ones.

*Hintergrundobjekte* is the modifier `hintergrund￭` and the head `objekte`. Each part then has its
own link, and its own translations.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa
from upath import UPath

from ....schemas.arrow import COMPOUND_PARTS
from ...runtime.files.parquet import read_batch, write_batch
from ...text.subwords import JOINER, is_modifier
from ..segmentation.letter_case import TITLE, capitalise, case_of
from ..segmentation.segmenter import Token

COMPOUNDS_FILE = "compounds.parquet"

MIN_PART_LETTERS = 4  # a shorter one is mostly a prefix or an ending
MAX_WORD_LETTERS = 60
LINKING_LETTERS = ("", "s", "es", "n", "en", "e")  # as in German Arbeit-s-platz
_MIN_HYPHENATED_LETTERS = 2  # before the hyphen, so that E-Mail stays whole


class Modifier(NamedTuple):
    """A form in which a word starts compounds, such as *arbeits*."""

    weight: int  # the uses of its word, and the number of its compounds
    word: str  # that stands for it when it has no head


@dataclass(frozen=True)
class Compounds:
    """The words that a corpus's compounds are made of. Without any, no word is cut."""

    uses: dict[str, int] = field(default_factory=dict)  # of each whole word
    modifiers: dict[str, Modifier] = field(default_factory=dict)
    heads: frozenset[str] = frozenset()

    @classmethod
    def load(cls, folder: UPath) -> Compounds:
        """Read them from a data or tables folder."""
        if not (folder / COMPOUNDS_FILE).is_file():
            return cls()
        columns = read_batch(folder / COMPOUNDS_FILE).to_pydict()
        uses, modifiers, heads = {}, {}, set()
        for part, count, weight, word, is_head in zip(*columns.values(), strict=True):
            uses[part] = count
            if weight:
                modifiers[part] = Modifier(weight, word)
            if is_head:
                heads.add(part)
        return cls(uses, modifiers, frozenset(heads))

    def save(self, folder: UPath) -> None:
        """Write them into a folder, if there are any."""
        rows = []
        for part in sorted(self.uses.keys() | self.modifiers.keys()):
            modifier = self.modifiers.get(part, Modifier(0, ""))
            values = part, self.uses.get(part, 0), *modifier, part in self.heads
            rows.append(dict(zip(COMPOUND_PARTS.names, values, strict=True)))
        if rows:
            table = pa.RecordBatch.from_pylist(rows, COMPOUND_PARTS)
            write_batch(folder / COMPOUNDS_FILE, table, small=True)

    def parts(self, word: str) -> list[str]:
        """A word's parts, if they are commoner than the whole (Koehn and Knight 2003)."""
        if len(word) > MAX_WORD_LETTERS or not word[0].isalpha():
            return [word]
        first, hyphen, rest = word.partition("-")
        if rest and len(first) >= _MIN_HYPHENATED_LETTERS:
            return [first + hyphen, *self.parts(rest)]

        best_parts = [word]
        best_uses = float(self.uses.get(word, 0))
        for cut in range(MIN_PART_LETTERS, len(word) - MIN_PART_LETTERS + 1):
            if modifier := self.modifiers.get(word[:cut]):
                others = self.parts(word[cut:])
                mean_uses = math.sqrt(modifier.weight * self.uses.get(others[-1], 0)) / len(others)
                if mean_uses > best_uses:
                    best_parts, best_uses = [word[:cut], *others], mean_uses
        return best_parts

    def split(self, tokens: Sequence[Token], language: str) -> list[Token]:
        """Some tokens, with each compound's parts written as if they were words of their own."""
        if not self.modifiers:
            return list(tokens)
        return [part for token in tokens for part in self._split_token(token, language)]

    @cached_property
    def modifier_of(self) -> dict[str, str]:
        """The form in which each word most often starts compounds, if it starts any."""
        rising = sorted(self.modifiers.items(), key=lambda item: item[1].weight)
        return {modifier.word: part for part, modifier in rising}

    def standing_alone(self, modifier: str) -> str:
        """The word for a modifier that no head follows."""
        part = modifier.removesuffix(JOINER).removesuffix("-")
        return self.modifiers[part].word if part in self.modifiers else part

    def _split_token(self, token: Token, language: str) -> list[Token]:
        """A token's parts. A head that follows without a hyphen gets the compound's capital."""
        if token.is_protected or len(token.text) != len(token.word):
            return [token]
        *modifiers, head = self.parts(token.word)
        tokens = []
        space, text = token.space, token.text
        for part in modifiers:
            tokens.append(Token(text[: len(part)] + JOINER, space, part + JOINER))
            lends_capital = text[0].isupper() and not part.endswith("-")
            space, text = " ", text[len(part) :]
            text = capitalise(text, language) if lends_capital else text
        return [*tokens, Token(text, space, head)]


def joined_parts(tokens: Sequence[Token], language: str) -> list[Token]:
    """Written tokens, with each compound closed up. A head's capital moves to its start."""
    tokens = list(tokens)
    for position in reversed(range(len(tokens) - 1)):
        modifier, head = tokens[position : position + 2]
        if not is_modifier(modifier.word):
            continue
        text = modifier.text.removesuffix(JOINER)
        is_closed = not text.endswith("-") and not text.isupper() and head.text[0].isupper()
        if is_closed and case_of(head.text) != TITLE:  # an acronym keeps its capitals
            text = f"{capitalise(text, language)}-"
        elif is_closed:
            text = capitalise(text, language)
            head = head._replace(text=head.word[0] + head.text[1:])
        tokens[position : position + 2] = modifier._replace(text=text), head._replace(space="")
    return tokens
