"""Finds known words to translate in the place of an unknown one."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, replace

from upath import UPath

from ...runtime.files.outputs import atomic_write
from .compounds import LINKING_LETTERS, MAX_WORD_LETTERS
from .endings import Endings, learn_endings, stems_and_endings
from .known_words import KnownWords, is_translated, load_known_words, save_known_words

MORPHOLOGY_FILE = "morphology.json"

_MIN_PART_LETTERS = 3  # of a compound, in an alphabet
_MAX_PARTS = 3
_FIRST_IDEOGRAPH = "⺀"  # from here on, one character can be a word

# Rare words show what unknown ones are like. In a manual, most that look like compounds are names.
_TRIED_RARE_WORDS = 3_000
_MIN_EVIDENCE = 30
_MAX_COPIED_SHARE = 0.5


@dataclass(frozen=True)
class Morphology:
    """The known words of a corpus, and the ways in which other words are made from them."""

    known: KnownWords
    endings: Endings
    splits_compounds: bool  # those without a hyphen

    @classmethod
    def learn(cls, known: KnownWords) -> Morphology:
        """The morphology that a corpus's known words show. They come commonest first."""
        morphology = cls(known, learn_endings(known), splits_compounds=True)
        rare_words = (word for word, entry in known.items() if entry.uses == 1)
        compounds = []
        by_ending = sorted(rare_words, key=lambda word: word[::-1])
        for word in by_ending[:_TRIED_RARE_WORDS]:
            if not morphology._regular_form(word) and morphology._compound_parts(word):
                compounds.append(word)
        copied = sum(known[word].translation == word for word in compounds)
        are_names = len(compounds) >= _MIN_EVIDENCE and copied > _MAX_COPIED_SHARE * len(compounds)
        return replace(morphology, splits_compounds=not are_names)

    @classmethod
    def load(cls, folder: UPath) -> Morphology:
        """Read it from a data or tables folder."""
        rules = json.loads((folder / MORPHOLOGY_FILE).read_bytes())
        return cls(load_known_words(folder), rules["endings"], rules["splits_compounds"])

    def save(self, folder: UPath) -> None:
        """Write it into a folder."""
        save_known_words(folder, self.known)
        rules = {"endings": self.endings, "splits_compounds": self.splits_compounds}
        with atomic_write(folder / MORPHOLOGY_FILE) as file:
            file.write(json.dumps(rules).encode())

    def substitutes(self, word: str) -> list[str]:
        """The words to translate for an unknown word, or none if it is best copied.

        A part of a hyphenated word may itself be unknown.
        """
        if len(word) > MAX_WORD_LETTERS:
            return []
        form = self._regular_form(word)
        if form:
            return [form]
        if "-" in word:
            parts = [self._known_form(part) or part for part in word.split("-") if part]
            return parts if any(map(self.is_translated, parts)) else []
        if self.splits_compounds:
            return self._compound_parts(word)
        return []

    def is_translated(self, word: str) -> bool:
        """Whether the corpus has the word, and usually gives another word for it."""
        return is_translated(word, self.known)

    def _known_form(self, word: str) -> str | None:
        """The word itself if it is known, or else a regular form of it."""
        return word if word in self.known else self._regular_form(word)

    def _regular_form(self, word: str) -> str | None:
        """A translated word that differs from this one by a regular ending.

        A number is no ending, though a corpus may translate `sheet1` much as it does `sheet`.
        """
        for stem, ending in stems_and_endings(word):
            for other_ending in self.endings.get(ending, ()):
                changes_number = any(map(str.isnumeric, ending + other_ending))
                if not changes_number and self.is_translated(stem + other_ending):
                    return stem + other_ending
        return None

    def _compound_parts(self, word: str, most_parts: int = _MAX_PARTS) -> list[str]:
        """The fewest and commonest known words that spell this one (Koehn and Knight 2003)."""
        if most_parts < 2:
            return []
        shortest = 1 if word[0] >= _FIRST_IDEOGRAPH else _MIN_PART_LETTERS
        splits = []
        for cut in range(shortest, len(word) - shortest + 1):
            first = self._first_part(word[:cut], shortest)
            if first is None:
                continue
            last = self._known_form(word[cut:])
            rest = [last] if last else self._compound_parts(word[cut:], most_parts - 1)
            if rest:
                splits.append([first, *rest])
        return max(splits, key=self._plausibility, default=[])

    def _first_part(self, start: str, shortest: int) -> str | None:
        """The translated word that a compound starts with, without its linking letters."""
        for linking in LINKING_LETTERS:
            part = start.removesuffix(linking)
            if len(part) >= shortest and self.is_translated(part):
                return part
        return None

    def _plausibility(self, parts: list[str]) -> tuple[int, float]:
        """A sort key for splits: few parts, and then the product of their counts."""
        return -len(parts), sum(math.log(self.known[part].uses) for part in parts)
