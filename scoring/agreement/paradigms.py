"""The paradigms of a corpus's target side: for each word, its other forms."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from ...etl.writing.morphology.endings import learn_endings, stems_and_endings
from ...etl.writing.morphology.known_words import KnownWord, KnownWords
from ...schemas.arrow import PARADIGMS
from ...schemas.sentences import Hypotheses

_COMMONEST_WORDS = 150  # the short ones among these are function words
_FUNCTION_WORD_LETTERS = 5
_STEM_LETTERS = 4  # two words translate alike if any of their source words start with the same
_MOST_FORMS = 24
_MANY_FORMS = 7  # as an adjective or a verb has, whose kind shows in two letters


class Paradigm(NamedTuple):
    """A word among its forms."""

    others: Sequence[str]  # its other forms
    base: str  # the shortest form
    kind: str  # which paradigms that inflect alike share; a function word is its own kind
    is_function_word: bool


@dataclass(frozen=True)
class Paradigms:
    """The paradigm of each word that has other forms, or is a function word."""

    table: pa.RecordBatch  # of PARADIGMS

    @classmethod
    def learn(cls, pairs: Hypotheses, fixed: Container[str]) -> "Paradigms":
        """Words are forms of one if they differ by regular endings, and translate alike.

        A `fixed` word is no form of any other.
        """
        sources = _linked_sources(pairs)
        known = {word: KnownWord(uses.total(), uses.most_common(1)[0][0]) for word, uses in sources}
        stems = {word: {source[:_STEM_LETTERS] for source in uses} for word, uses in sources}
        endings = learn_endings(known)
        commonest = list(known)[:_COMMONEST_WORDS]
        function_words = {word for word in commonest if len(word) <= _FUNCTION_WORD_LETTERS}
        inflected = {word for word in known if word.isalpha() and word not in fixed}
        rows = []
        for word in known:
            cuts = stems_and_endings(word) if word in inflected else ()
            regular = [stem + other for stem, ending in cuts for other in endings.get(ending, ())]
            forms = filter(inflected.__contains__, dict.fromkeys(regular))
            others = [form for form in forms if stems[form] & stems[word]]
            if others or word in function_words:
                paradigm = _paradigm(word, others[:_MOST_FORMS], known, word in function_words)
                rows.append({"word": word} | paradigm._asdict())
        return cls(pa.RecordBatch.from_pylist(rows, PARADIGMS))

    def of(self, words: Sequence[str]) -> list[Paradigm]:
        """The paradigm of each word. A mark, like a function word, is its own kind."""
        rows = [self._rows[word] for word in words if word in self._rows]
        columns = self.table.take(pa.array(rows, pa.int64())).to_pydict()
        found = dict(zip(columns.pop("word"), map(Paradigm, *columns.values()), strict=True))
        return [found.get(word) or _alone(word) for word in words]

    @cached_property
    def _rows(self) -> dict[str, int]:
        """Each word's row of the table."""
        return {word: row for row, word in enumerate(self.table["word"].to_pylist())}


def _linked_sources(pairs: Hypotheses) -> list[tuple[str, Counter[str]]]:
    """Each target word with the source words that it is linked to, the commonest first."""
    source, target, links = pairs.trees.words, pairs.target, pairs.links
    rows = links.row_ids()
    source_codes = source.codes.values[pairs.source_starts()[rows] + links.values[:, 0]]
    target_codes = target.codes.values[target.codes.offsets[rows] + links.values[:, 1]]
    sources = defaultdict[str, Counter[str]](Counter)
    for source_code, target_code in zip(source_codes.tolist(), target_codes.tolist(), strict=True):
        sources[target.spellings[target_code]][source.spellings[source_code]] += 1
    return sorted(sources.items(), key=lambda item: -item[1].total())


def _paradigm(word: str, others: list[str], known: KnownWords, is_function_word: bool) -> Paradigm:
    """A word's paradigm. Its kind is how its base ends, which is in nothing if that is a stem."""
    forms = [word, *others]
    base = min(forms, key=lambda form: (len(form), -known[form].uses, form))
    is_stem = sum(len(form) == len(base) for form in forms) == 1
    ending = base[-1:] if len(forms) < _MANY_FORMS else base[-2:]
    kind = word if is_function_word else "" if is_stem else ending
    return Paradigm(others, base, kind, is_function_word)


def _alone(word: str) -> Paradigm:
    """The paradigm of a word that has no other form."""
    return Paradigm((), word, word[-1:] if word.isalpha() else word, is_function_word=False)
