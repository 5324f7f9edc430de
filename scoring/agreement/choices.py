"""The choices of form that some translations hold, and the features of each form in its place.

A feature is a hash of something about the form, such as its ending, and of something about its
place, such as the preposition before it. The words after a place count only by their paradigms,
since their forms are not chosen yet.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...etl.runtime.distinct import FIBONACCI_MULTIPLIER
from ...etl.runtime.hashes import hash_strings
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Hypotheses, Text
from .paradigms import Paradigm, Paradigms

# A stored model has a weight for each hash, so neither this nor any feature may change.
FEATURE_BITS = 19
_ENDING_LETTERS = 2
_GOVERNING_DISTANCES = (3, 2, 1)  # at which a function word may govern a word; the last wins
_NO_WORD = -1  # the code of what lies outside a sentence, and the source of an unlinked word


class _WordHashes(NamedTuple):
    """Hashes of what is known of some target words. Each has a last entry for _NO_WORD."""

    word: Array
    ending: Array  # a function word is its own
    base: Array
    kind: Array
    inflection: Array  # its last letter, its kind, and how much longer it is than its base
    is_function_word: Array

    @classmethod
    def of(cls, words: list[str], paradigms: list[Paradigm]) -> "_WordHashes":
        """What is known of these words, which have these paradigms."""
        both = list(zip(words, paradigms, strict=True))
        return cls(
            word=_hashes(words),
            ending=_hashes(w if p.is_function_word else w[-_ENDING_LETTERS:] for w, p in both),
            base=_hashes(paradigm.base for paradigm in paradigms),
            kind=_hashes(paradigm.kind for paradigm in paradigms),
            inflection=_hashes(f"{w[-1:]} {p.kind} {len(w) - len(p.base)}" for w, p in both),
            is_function_word=np.array([each.is_function_word for each in paradigms] + [True]),
        )


class FormChoices:
    """The tokens of some translations that could take another form."""

    def __init__(self, pairs: Hypotheses, paradigms: Paradigms, is_free: Array) -> None:
        """`is_free` marks the target tokens that may change at all."""
        codes, spellings = pairs.target
        others = Text.from_lists([paradigm.others for paradigm in paradigms.of(spellings)])
        self.spellings = spellings + others.spellings
        self._words = _WordHashes.of(self.spellings, paradigms.of(self.spellings))
        self._target = codes
        self.tokens = np.flatnonzero(is_free & (others.codes.lengths[codes.values] > 0))

        own_forms = codes.values[self.tokens]
        other_forms = others.codes.take(own_forms)
        forms = np.insert(len(spellings) + other_forms.values, other_forms.offsets[:-1], own_forms)
        # For each of the tokens, the codes of its forms. The first is the one that it has.
        self.forms = Ragged(forms, other_forms.offsets + np.arange(len(self.tokens) + 1))
        self._source_places = _source_places(pairs, self.tokens, self._kinds_at(1))

    def fixed_features(self) -> Array:
        """Each form's features that no choice affects: [forms, features]."""
        source_word, source_letter, *others = self._source_places
        next_base = self._words.base[_neighbours(self._target, self.tokens, 1)]
        next_kinds = _mixed(self._kinds_at(1), self._kinds_at(2))
        specific = [np.zeros_like(source_word), source_word, source_letter, next_base]
        return self._features(0, specific, [*others, self._kinds_at(1), next_kinds])

    def history_features(self, chosen: Array) -> Array:
        """Each form's features from the words before it, given a code for each of the `tokens`."""
        words = self._words
        target = self._target.with_values(self._target.values.copy())
        target.values[self.tokens] = chosen
        last, last_but_one = (_neighbours(target, self.tokens, -distance) for distance in (1, 2))
        governor = np.zeros(len(self.tokens), np.uint64)
        for distance in _GOVERNING_DISTANCES:
            codes = _neighbours(target, self.tokens, -distance)
            here = _mixed(words.word[codes], np.full(len(codes), distance == 1))
            governor = np.where(words.is_function_word[codes], here, governor)

        specific = [words.word[last], words.ending[last], governor]
        general = [
            words.base[last],
            words.word[last_but_one],
            _mixed(words.ending[last], words.ending[last_but_one]),
            _mixed(words.ending[last], words.kind[last]),
        ]
        return self._features(1, specific, general)

    def _kinds_at(self, distance: int) -> Array:
        """The kind of the word at some distance from each of the tokens."""
        kinds: Array = self._words.kind[_neighbours(self._target, self.tokens, distance)]
        return kinds

    def _features(self, group: int, specific: list[Array], general: list[Array]) -> Array:
        """Each place's facts with each form's ending, and the `specific` ones with the form too."""
        words, forms = self._words, self.forms.values
        places = np.column_stack([*specific, *general])  # [tokens, facts]
        places = _mixed(places, 2 * np.arange(places.shape[1]) + group)[self.forms.row_ids()]
        hashes = [
            _mixed(places, words.ending[forms, None]),
            _mixed(places, words.inflection[forms, None]),
            _mixed(places[:, : len(specific)], ~words.word[forms, None]),
        ]
        return (np.hstack(hashes) >> np.uint64(64 - FEATURE_BITS)).astype(np.int32)


def _source_places(pairs: Hypotheses, tokens: Array, next_kinds: Array) -> list[Array]:
    """What the source says of some target tokens. Their word and its last letter come first."""
    source, spellings = pairs.trees.words
    target = pairs.target.codes
    word = _hashes(spellings)
    letter = _hashes(each[-1:] for each in spellings)
    ending = _hashes(each[-_ENDING_LETTERS:] for each in spellings)

    rows = pairs.links.row_ids()
    origins = np.full(len(target.values), _NO_WORD)  # each target token's last source token
    source_tokens = pairs.source_starts()[rows] + pairs.links.values[:, 0]
    np.maximum.at(origins, target.offsets[rows] + pairs.links.values[:, 1], source_tokens)
    origin = origins[tokens]
    next_origin = _neighbours(target.with_values(origins), tokens, 1)

    two_before, before, own, after = (_neighbours(source, origin, step) for step in (-2, -1, 0, 1))
    is_first = _neighbours(target, tokens, -1) == _NO_WORD
    sentence_ends = source.offsets[1:][pairs.sentence[target.row_ids()[tokens]]]
    is_mark = np.array([not each.isalnum() for each in spellings])
    has_stop = is_mark[source.values[sentence_ends - 1]]
    return [
        word[own],
        letter[own],
        ending[own],
        word[before],
        word[after],
        _mixed(word[two_before], letter[own]),
        _mixed(ending[before], letter[own]),
        _mixed(letter[_neighbours(source, next_origin, 0)], next_origin > origin, next_kinds),
        _mixed(letter[own], before == _NO_WORD, after == _NO_WORD, is_first, has_stop),
    ]


def _neighbours(text: Ragged, tokens: Array, distance: int) -> Array:
    """The item at some distance from each token in its row, or _NO_WORD, as for that token too."""
    rows = text.row_ids()[tokens]
    places = tokens + distance
    is_inside = (places >= text.offsets[rows]) & (places < text.offsets[rows + 1])
    items = text.values.take(places, mode="clip")
    return np.where(is_inside & (tokens != _NO_WORD), items, _NO_WORD)


def _hashes(texts: Iterable[str]) -> Array:
    """The hash of each text, and then one for _NO_WORD."""
    return hash_strings(pa.array([*texts, " "], pa.large_string())).view(np.uint64)


def _mixed(*parts: Array) -> Array:
    """One hash of some numbers, for each element of their arrays."""
    digest = np.zeros((), np.uint64)
    for part in parts:
        digest = (digest ^ (digest >> np.uint64(32))) + part.astype(np.uint64)
        digest = digest * np.uint64(FIBONACCI_MULTIPLIER)
    return digest
