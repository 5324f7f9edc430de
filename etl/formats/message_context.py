"""`MessageContext`: what a catalogue says of a message, by which one text has several senses."""

from __future__ import annotations

from typing import Any, NamedTuple

_GAP = "|"  # stands for a translation's words in its `spacing`


class MessageContext(NamedTuple):
    """Where a message stands, and which of its plural forms is meant."""

    catalogue: str = ""  # as `catalogue_name` gives it. If blank, it may be any
    key: str = ""  # its msgctxt, its JSON key or its XLIFF resname
    plural: str = ""  # for a plural form: the source's general plural, by which all forms are known
    number: str = ""  # for a plural form: a count that takes it, such as 1, 2 or 5
    singular: str = ""  # for a plural form that is to be translated: the source for a count of one
    spacing: str = ""  # a translation's white space around a bar, if that is not its source's

    @classmethod
    def from_json(cls, fields: Any) -> MessageContext | None:
        """The context that `to_json` gave, or None for any other value."""
        if not isinstance(fields, dict) or not fields.keys() <= set(cls._fields):
            return None
        return cls(**fields) if all(isinstance(each, str) for each in fields.values()) else None

    def to_json(self) -> dict[str, str]:
        """Its fields that are not blank."""
        return {name: value for name, value in self._asdict().items() if value}

    def with_spacing(self, source: str, target: str) -> MessageContext:
        """The context of a pair that is about to be stripped. Line breaks follow the source."""
        spacing = _spacing(target)
        source_spacing = _spacing(source)
        if spacing == source_spacing or "\n" in spacing + source_spacing:
            return self
        return self._replace(spacing=spacing)

    def spaces(self) -> list[str]:
        """The white space before and after its translation, if it has any `spacing`."""
        return self.spacing.split(_GAP) if self.spacing.count(_GAP) == 1 else []


class MessagePair(NamedTuple):
    """A source and its translation, with their context if they come from a catalogue."""

    source: str
    target: str
    context: MessageContext | None = None

    @property
    def texts(self) -> tuple[str, str]:
        """Its source and its target."""
        return self.source, self.target

    @property
    def number(self) -> str:
        """A count that takes it, if it is a plural form, or else ""."""
        return self.context.number if self.context else ""

    @property
    def message(self) -> str:
        """The text by which the memory knows its context: its source, or its general plural."""
        return (self.context and self.context.plural) or self.source


def _spacing(text: str) -> str:
    """A text with a bar in place of all but the white space at its ends."""
    before = text[: len(text) - len(text.lstrip())]
    return before + _GAP + text[len(text.rstrip()) :]
