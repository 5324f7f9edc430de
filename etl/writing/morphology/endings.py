"""Learns which endings make regular forms of one word, such as -ed beside -ing.

Two endings are interchangeable if many stems take both, and the two words translate alike.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, permutations

from .known_words import KnownWords

Endings = dict[str, list[str]]  # for each ending, those that can replace it, the likeliest first

_MAX_ENDING_LETTERS = 4
_MIN_STEM_LETTERS = 3
_SHARED_LETTERS = 4  # two translations that start with so many of the same letters are related
_MIN_STEMS = 2  # that take both endings
_MIN_SHARE = 0.02  # of the commonest rule's stems; a rarer rule is chance, as -l in per and perl
_MIN_WORD_USES = 5  # a rarer word may be a piece of another, as in "Print(ing)"
_MAX_RULES = 400
_MAX_WORDS = 60_000  # the commonest words are evidence enough
_MAX_FORMS = 30  # a stem with more words than this is a mere prefix, such as con-


def stems_and_endings(word: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a word into a stem and an ending, from the longest stem."""
    for ending_letters in range(min(_MAX_ENDING_LETTERS, len(word) - _MIN_STEM_LETTERS) + 1):
        cut = len(word) - ending_letters
        yield word[:cut], word[cut:]


def learn_endings(known: KnownWords) -> Endings:
    """The interchangeable endings of a corpus's source language."""
    translations_by_stem = defaultdict[str, dict[str, str]](dict)
    for word, entry in islice(known.items(), _MAX_WORDS):
        if entry.translation not in ("", word):
            for stem, ending in stems_and_endings(word):
                translations_by_stem[stem][ending] = entry.translation

    stems = Counter[tuple[str, str]]()
    for translations in translations_by_stem.values():
        if len(translations) > _MAX_FORMS:
            continue
        for ending, other in permutations(translations, 2):
            is_longest_stem = ending[:1] != other[:1]
            if is_longest_stem and _are_related(translations[ending], translations[other]):
                stems[ending, other] += 1

    least_stems = max(_MIN_STEMS, _MIN_SHARE * max(stems.values(), default=0))
    endings: Endings = {}
    for (ending, other), count in stems.most_common(_MAX_RULES):
        if count >= least_stems and not (_is_word(ending, known) or _is_word(other, known)):
            endings.setdefault(ending, []).append(other)
    return endings


def _is_word(ending: str, known: KnownWords) -> bool:
    """Whether an ending has a meaning of its own, as in *Feldtyp* and *useless*."""
    entry = known.get(ending)
    return len(ending) >= _MIN_STEM_LETTERS and entry is not None and entry.uses >= _MIN_WORD_USES


def _are_related(translation: str, other: str) -> bool:
    """Whether two target words look like forms of one."""
    needed = min(_SHARED_LETTERS, len(translation), len(other))
    return translation[:needed] == other[:needed]
