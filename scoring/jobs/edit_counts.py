"""Counts the sentences that a job changed in an engine's text, by reason."""

import logging
from collections import Counter
from dataclasses import dataclass, field

log = logging.getLogger(__name__)


@dataclass
class EditCounts:
    """How many sentences were changed, and how many for each reason. One may have several."""

    changed: int = 0
    by_reason: Counter[str] = field(default_factory=Counter)

    def add(self, edit_reasons: list[list[str]]) -> None:
        """Count a text by its `TranslatedText.edit_reasons`."""
        self.changed += len(edit_reasons)
        self.by_reason.update(reason for reasons in edit_reasons for reason in reasons)

    def report(self) -> None:
        """Log the counts."""
        reasons = ", ".join(f"{reason}: {count}" for reason, count in self.by_reason.most_common())
        details = f" ({reasons})" if reasons else ""
        log.info("changed %d of the engine's sentences%s", self.changed, details)
