"""Finds the pairs that a system must not learn, since they would come back as wrong text."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from html.entities import html5
from typing import NamedTuple

from ...etl.formats.corpora.omissions import NO_TRANSLATION, Pair
from ...etl.formats.message_context import MessagePair
from ...etl.formats.placeholders import OTHER_PLACEHOLDERS, has_only_tags
from ...etl.formats.plural_counts import message_fault
from ...etl.text.vocabulary import Vocabulary
from ..system.system import System

SWAPPED = "languages swapped"
STRAY_ENTITY = "stray entity"

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9A-Fa-f]{1,6}|(?P<name>[A-Za-z][A-Za-z0-9]{1,30}));")
_CLOSING_TAG = re.compile(r"</\w|/>")
_SMOOTHING = 0.5  # is added to each word's count in both languages
# The log odds that a pair is the wrong way round: of each side, and of both together.
_MIN_SIDE_LOG_ODDS = 1.0
_MIN_LOG_ODDS = 4.0


class PairFault(NamedTuple):
    """What is wrong with a pair."""

    reason: str  # under which it is counted
    detail: str


class FaultFinder:
    """Judges pairs by one system's corpus. Several threads may share one."""

    def __init__(self, system: System) -> None:
        self._system = system

    def find(self, pairs: Sequence[MessagePair]) -> list[PairFault | None]:
        """Each pair's fault, if it has one."""
        return [
            _lost_text(pair) or self._stray_entity(pair.texts) or self._swap(pair.texts)
            for pair in pairs
        ]

    def is_swapped(self, pair: Pair) -> bool:
        """Whether each side has the words of the other's language."""
        source, target = pair
        log_odds = [self._target_log_odds(source), -self._target_log_odds(target)]
        return min(log_odds) > _MIN_SIDE_LOG_ODDS and sum(log_odds) > _MIN_LOG_ODDS

    def _stray_entity(self, pair: Pair) -> PairFault | None:
        """The fault of a translation that is escaped for XML or HTML, while its source is not."""
        source, target = pair
        if self._system.files.escapes or _entities(source):
            return None
        is_markup = _CLOSING_TAG.search(source) is not None
        for entity in _entities(target):
            if not (is_markup and entity == "&nbsp;"):
                detail = f"the translation has {entity}, and the source has no entity"
                return PairFault(STRAY_ENTITY, detail)
        return None

    def _swap(self, pair: Pair) -> PairFault | None:
        """The fault of a pair that is the wrong way round."""
        if not self.is_swapped(pair):
            return None
        system = self._system
        detail = f"it seems to translate {system.target_language} into {system.source_language}"
        return PairFault(SWAPPED, detail)

    def _target_log_odds(self, text: str) -> float:
        """The log of how much likelier a text's words are in the target language."""
        source_counts, target_counts = self._word_counts
        log_odds = 0.0
        for word in self._system.preprocessor.rough_words(text, self._system.source_language):
            if word[:1].isalpha():
                log_odds += math.log(target_counts.get(word, 0) + _SMOOTHING)
                log_odds -= math.log(source_counts.get(word, 0) + _SMOOTHING)
        return log_odds

    @cached_property
    def _word_counts(self) -> list[dict[str, int]]:
        """The counts of the words in the corpus's source side, and in its target side."""
        model = next(iter(self._system.files.search_models.values()))  # each keeps them
        sides = [Vocabulary.load(model, side).entries.to_pydict() for side in ("source", "target")]
        return [dict(zip(side["word"], side["count"], strict=True)) for side in sides]


def _lost_text(pair: MessagePair) -> PairFault | None:
    """The fault of a translation that has no words, or other placeholders than its source."""
    if has_only_tags(pair.target) and not has_only_tags(pair.source):
        return PairFault(NO_TRANSLATION, "the translation has only tags")
    detail = message_fault(pair)
    return PairFault(OTHER_PLACEHOLDERS, detail) if detail else None


def _entities(text: str) -> list[str]:
    """A text's character references. An accelerator before a semicolon, as in `&Open;`, is none."""
    matches = _ENTITY.finditer(text)
    return [match[0] for match in matches if not match["name"] or f"{match['name']};" in html5]
