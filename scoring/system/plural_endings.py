"""Gives the words after a count the endings that the memory's plural forms have for that count.

From `1 символ`, `2 символа` and `5 символов`, it learns to turn `слайд` into `5 слайдов`. Models
cannot, since they have seen few words after a number.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from rapidfuzz.distance import Postfix, Prefix

from ...etl.formats.message_context import MessageContext
from ...etl.formats.plural_categories import ONE
from ...etl.formats.plural_counts import count_placeholder

_COUNTED_WORDS = 2  # after the count: a noun, and any adjective
_LEAST_STEM = 3  # in letters
_LONGEST_ENDING = 3
_WORD = re.compile(r"[^\W\d_]+")
# Whole words, unlike one with a choice of endings such as `file(s)`.
_LEADING_WORDS = re.compile(rf"{_WORD.pattern}+(?: {_WORD.pattern}+)*(?![\w(-])")

_Inflection = tuple[str, str]  # a word as it is for a count of one, and as it is in another form


class PluralEndings:
    """The inflections in some plural forms. It makes only words that `is_known` accepts.

    It learns only from entries with several plurals, since models find a language's only one.
    """

    def __init__(
        self, forms: Iterable[tuple[str, MessageContext]], is_known: Callable[[str], bool]
    ) -> None:
        self._is_known = cache(is_known)
        entries = defaultdict[MessageContext, dict[str, list[str]]](dict)
        for translation, context in forms:
            words = _counted_words(translation, count_placeholder(context.plural))
            if words:
                entries[context._replace(number="", spacing="")][context.number] = words
        self._inflections = defaultdict[str, Counter[_Inflection]](Counter)
        for words_by_number in entries.values():
            singular = words_by_number.pop(ONE, [])
            if len(set(map(tuple, words_by_number.values()))) > 1:
                for number, words in words_by_number.items():
                    self._inflections[number].update(_inflections(singular, words))

    def __bool__(self) -> bool:
        """Whether it has learnt any inflection."""
        return any(self._inflections.values())

    def inflect(self, translation: str, number: str, singular: str) -> str:
        """A translation that has a number, with the next words inflected as that number demands.

        `singular` translates the same message for one thing, without any count.
        """
        before, _, after = translation.partition(f"{number} ")
        if number == ONE and before:  # the sentence decides the word's case, as for any singular
            return translation
        lemmas = _WORD.findall(singular.lower())
        for position, word in enumerate(_counted_words(translation, number)):
            lemma = next((each for each in lemmas if _share_stem(each, word)), "")
            if not lemma or (position > 0 and lemma == word):
                break
            form = lemma if number == ONE else self._form_of(lemma, number)
            after = re.sub(rf"\b{word}\b", form or word, after, count=1)
        return f"{before}{number} {after}" if after else translation

    def _form_of(self, lemma: str, number: str) -> str:
        """A word's form for a number, by the inflections that end most like it, or else ""."""
        ranks = defaultdict[str, tuple[int, int]](lambda: (0, 0))  # shared letters, and uses
        for (model, inflected), uses in self._inflections.get(number, Counter()).items():
            stem = model[: Prefix.similarity(model, inflected)]
            ending = model.removeprefix(stem)
            if lemma.endswith(ending):
                form = lemma.removesuffix(ending) + inflected.removeprefix(stem)
                shared = Postfix.similarity(model, lemma)
                ranks[form] = max(ranks[form][0], shared), ranks[form][1] + uses
        forms = sorted(ranks, key=ranks.__getitem__, reverse=True)
        return next(filter(self._is_known, forms), "")


def _counted_words(text: str, count: str) -> list[str]:
    """The first words after a count. A text without one, as `One page` is, has none."""
    after = text.partition(f"{count} ")[2] if count else ""
    words = _LEADING_WORDS.match(after)
    return words[0].split(" ")[:_COUNTED_WORDS] if words else []


def _inflections(singular: list[str], words: list[str]) -> Iterator[_Inflection]:
    """The words that differ in two forms, as far as they are the same words."""
    for lemma, word in zip(singular, words, strict=False):
        if not _share_stem(lemma, word):
            return
        if lemma != word:
            yield lemma, word


def _share_stem(word: str, other: str) -> bool:
    """Whether two words differ at most in their endings."""
    shared = Prefix.similarity(word, other)
    return shared >= max(_LEAST_STEM, len(word) - _LONGEST_ENDING, len(other) - _LONGEST_ENDING)
