"""Finds the dated pairs whose source has since been given another translation."""

import unicodedata
from array import array
from collections.abc import Iterable

import numpy as np

from .found_pair import FoundPair


class LatestTranslations:
    """When each source of some pairs was last translated, and how. It keeps hashes, not text."""

    def __init__(self, pairs: Iterable[FoundPair]) -> None:
        numbers = array("q")
        for pair in pairs:
            if pair.changed:
                numbers.extend([_key(pair.source), pair.changed, _key(pair.target)])
        sources, dates, targets = np.array(numbers, np.int64).reshape(-1, 3).T
        order = np.lexsort([dates, sources])  # by source, and the latest last
        self._sources = sources[order]
        self._dates = dates[order]
        self._targets = targets[order]

    def supersede(self, pair: FoundPair) -> bool:
        """Whether the source of one of the pairs has a later translation, which is another."""
        if not pair.changed:
            return False
        latest = self._sources.searchsorted(_key(pair.source), "right") - 1
        is_older = pair.changed < self._dates[latest]
        return bool(is_older and _key(pair.target) != self._targets[latest])


def _key(text: str) -> int:
    """A text's hash within this process, whichever way its accents are composed."""
    return hash(unicodedata.normalize("NFC", text))
