"""Translates a format string so that it takes the same arguments, as gettext demands."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .inline import InlineCode, InlinePiece, TextRun
from .neutral_tags import translate_passage
from .segments import TranslateSegment


class Syntax(NamedTuple):
    """How a programming language writes the directives of a format string, such as %d or {name}."""

    directive: re.Pattern[str]  # it also matches a special character that starts none
    sequential: re.Pattern[str]  # the start of a directive that takes the next argument
    special_characters: str  # which text must double
    ignores_extra_arguments: bool = True

    def escape(self, text: str) -> str:
        """A text as a format string without arguments."""
        return text.translate({ord(special): special * 2 for special in self.special_characters})

    def arguments(self, message: str) -> tuple[list[str], set[str]]:
        """A message's sequential directives in order, and those with a name or a number."""
        escapes = [special * 2 for special in self.special_characters]
        directives = [each for each in self.directive.findall(message) if each not in escapes]
        sequential = [each for each in directives if self.sequential.match(each)]
        return sequential, set(directives) - set(sequential)


_PRINTF = Syntax(
    re.compile(
        r"(%%|%(?:\([^()]*+\)|\d++\$)?[-+ #0'I]*+[\d*$.]*+(?:<PRI\w++>|[hlLqjzZt]*[A-Za-z@])|%)"
    ),
    sequential=re.compile(r"%(?!\(|\d+\$)"),
    special_characters="%",
)
_BRACES = Syntax(
    re.compile(r"(\{\{|\}\}|\{(?:[^{}]|\{[^{}]*+\})*+\}|[{}])"),
    sequential=re.compile(r"\{[}:!]"),
    special_characters="{}",
)
_SYNTAX_OF_FLAG = {
    "c-format": _PRINTF,
    "objc-format": _PRINTF,
    "awk-format": _PRINTF,
    "javascript-format": _PRINTF,
    "perl-format": _PRINTF,
    "php-format": _PRINTF,
    "python-format": _PRINTF._replace(ignores_extra_arguments=False),
    "python-brace-format": _BRACES,
    "csharp-format": _BRACES,
}


def syntaxes_of(flags: Iterable[str]) -> list[Syntax]:
    """The syntaxes that an entry's flags name."""
    names = [flag.removeprefix("possible-") for flag in flags]
    return [_SYNTAX_OF_FLAG[name] for name in names if name in _SYNTAX_OF_FLAG]


def takes_same_arguments(message: str, other: str, syntaxes: Iterable[Syntax]) -> bool:
    """Whether one format string can always stand in for another."""
    return all(syntax.arguments(message) == syntax.arguments(other) for syntax in syntaxes)


def only_omits_arguments(singular: str, plural: str, syntaxes: Iterable[Syntax]) -> bool:
    """Whether a singular, such as "one file", can be given the arguments of its plural."""
    for syntax in syntaxes:
        sequential, named = syntax.arguments(singular)
        plural_sequential, plural_named = syntax.arguments(plural)
        if syntax.ignores_extra_arguments:
            plural_sequential = plural_sequential[: len(sequential)]
        if sequential != plural_sequential or not named <= plural_named:
            return False
    return True


def translate_format_string(
    message: str, syntaxes: list[Syntax], translate: TranslateSegment
) -> str:
    """A message's translation, with the message's own directives.

    The translator keeps the usual ones by itself. Where it does not, or the memory's translation is
    at fault, the message is translated again with its directives hidden.
    """
    translation = translate(message)
    for syntax in syntaxes:
        if not takes_same_arguments(message, translation, [syntax]):
            translation = _translate_between_directives(message, syntax, translate)
    return translation if takes_same_arguments(message, translation, syntaxes) else message


def _translate_between_directives(message: str, syntax: Syntax, translate: TranslateSegment) -> str:
    """A message's translation, with its directives as codes and the sequential ones in order."""
    pieces: list[InlinePiece] = []
    for position, part in enumerate(syntax.directive.split(message)):
        pieces.append(InlineCode(part) if position % 2 else TextRun(part, part))
    parts = syntax.directive.split(translate_passage(pieces, translate, syntax.escape))

    sequential, _ = syntax.arguments(message)
    positions = [position for position in range(1, len(parts), 2) if parts[position] in sequential]
    for position, directive in zip(positions, sequential, strict=False):
        parts[position] = directive
    return "".join(parts)
