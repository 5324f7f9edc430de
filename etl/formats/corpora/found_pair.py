"""`FoundPair`: what a format's reader gives for each pair in a file."""

from typing import NamedTuple

from ..message_context import MessageContext
from ..standing import Standing
from .characters import without_controls


class FoundPair(NamedTuple):
    """A source and its translation as a file has them, with what the file says of the two."""

    place: int  # of its record, as in `CorpusEntry`
    source: str
    target: str
    standing: Standing = Standing.APPROVED
    target_code: str = ""  # the translation's language as the file names it, if it does
    changed: int = 0  # when the translation was last changed, in seconds since 1970; 0 if unknown
    context: MessageContext | None = None

    def cleaned(self) -> "FoundPair":
        """The pair without control characters, and without blanks at the ends of its texts."""
        source = without_controls(self.source).strip()
        target = without_controls(self.target).strip()
        if source == self.source and target == self.target:
            return self
        context = self.context and self.context.with_spacing(self.source, self.target)
        return self._replace(source=source, target=target, context=context)
