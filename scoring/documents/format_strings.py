"""Holds a format string's translation to the same arguments, as gettext demands."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...etl.formats.apostrophes import QUOTATION, with_doubled_apostrophes
from .inline import InlineCode, InlinePiece, TextRun
from .neutral_tags import translate_passage
from .segments import TranslateSegment

Arguments = dict[int | str, str]  # how each is written, by its position from 1 or by its name

_POSITIONAL = re.compile(r"%(?P<position>\d+)\$")
_PRINTF_LAYOUT = re.compile(r"(?<=%)(?:\d+\$)?[-+ #0'I]*[\d.]*")  # which a translation may change
_MIXED = "both numbered and sequential"  # directives, which no printf takes in one string


class Syntax(NamedTuple):
    """How a programming language writes the directives of a format string, such as %d or {name}."""

    directive: re.Pattern[str]  # it also matches a special character that starts none
    sequential: re.Pattern[str] = re.compile("(?!)")  # starts one that takes the next argument
    special_characters: str = ""  # which text must double
    ignores_extra_arguments: bool = True
    mend: Callable[[str, str], str] | None = None  # escapes a translation, given its message

    def escape(self, text: str) -> str:
        """A text as a format string without arguments."""
        return text.translate({ord(special): special * 2 for special in self.special_characters})

    def directives(self, message: str) -> list[str]:
        """A message's directives in order."""
        escapes = [special * 2 for special in self.special_characters]
        return [each for each in self.directive.findall(message) if each not in escapes]

    def arguments(self, message: str) -> Arguments:
        """The arguments that a message takes."""
        arguments: Arguments = {}
        taken = 0
        for directive in self.directives(message):
            if positional := _POSITIONAL.match(directive):
                arguments[int(positional["position"])] = _PRINTF_LAYOUT.sub("", directive)
            elif self.sequential.match(directive):
                taken += 1
                arguments[taken] = _PRINTF_LAYOUT.sub("", directive)
            else:
                arguments[directive] = directive
        if taken and any(map(_POSITIONAL.match, self.directives(message))):
            arguments[_MIXED] = _MIXED
        return arguments


def _printf(position: str, others: str = "") -> Syntax:
    """A syntax like printf's, with patterns for an argument's name and for other directives."""
    layout = r"[-+ #0',I]*+[\d*$.]*+"
    conversion = r"(?:<PRI\w++>|[hlLqjzZt]*[A-Za-z@])"
    directive = re.compile(f"(%%|{others}%(?:{position})?{layout}{conversion}|%)")
    return Syntax(directive, re.compile(r"%(?![({]|\d+[$%]|<[a-z])"), special_characters="%")


_PRINTF = _printf(r"\d++\$")
_PYTHON = Syntax(
    re.compile(r"(%%|%(?:\([^()]*+\))?[-+ #0]*+[\d*.]*+[hlL]?[A-Za-z]|%)"),
    sequential=re.compile(r"%(?!\()"),
    special_characters="%",
    ignores_extra_arguments=False,
)
_BRACED = r"\{(?:[^{}]|\{[^{}]*+\})*+\}|[{}]"
_BRACES = Syntax(re.compile(rf"(\{{\{{|\}}\}}|{_BRACED})"), re.compile(r"\{[}:!]"), "{}")
_JAVA = Syntax(
    re.compile(f"(''|{QUOTATION}|{_BRACED})"), special_characters="'", mend=with_doubled_apostrophes
)
_LIKE_C = ["c", "objc", "awk", "gcc-internal", "go", "java-printf", "javascript", "lua", "perl"]
_SYNTAX_OF_LANGUAGE = {  # as the flag c-format names it
    **dict.fromkeys([*_LIKE_C, "php", "tcl"], _PRINTF),
    **dict.fromkeys(["c++", "csharp", "python-brace", "rust"], _BRACES),
    "boost": _printf(r"\d++\$", others=r"%\d++%|"),
    "java": _JAVA,
    "kde": Syntax(re.compile(r"(%[1-9]\d*+)")),
    "perl-brace": Syntax(re.compile(r"(\{[A-Za-z_]\w*+\})")),
    "python": _PYTHON,
    "qt": Syntax(re.compile(r"(%L?\d\d?)")),
    "qt-plural": Syntax(re.compile(r"(%L?n)")),
    "ruby": _printf(r"\d++\$|<\w++>", others=r"%\{\w++\}|"),
    "sh": Syntax(re.compile(r"(\$\{?[A-Za-z_]\w*+\}?|\$)", re.ASCII)),
}


def syntaxes_of(flags: Iterable[str]) -> list[Syntax]:
    """The syntaxes that an entry's flags name."""
    formats = [flag.removeprefix("possible-") for flag in flags if flag.endswith("-format")]
    names = [flag.removesuffix("-format") for flag in formats]
    return [_SYNTAX_OF_LANGUAGE[name] for name in names if name in _SYNTAX_OF_LANGUAGE]


def takes_same_arguments(message: str, other: str, syntaxes: Iterable[Syntax]) -> bool:
    """Whether one format string can always stand in for another."""
    return all(syntax.arguments(message) == syntax.arguments(other) for syntax in syntaxes)


def only_omits_arguments(form: str, plural: str, syntaxes: Iterable[Syntax]) -> bool:
    """Whether a plural's form, such as "one file", can be given the arguments of the plural."""
    for syntax in syntaxes:
        arguments = syntax.arguments(form)
        given = syntax.arguments(plural)
        positions = {key for key in arguments if isinstance(key, int)}
        given_positions = {key for key in given if isinstance(key, int)}
        count = len(positions if syntax.ignores_extra_arguments else given_positions)
        if not arguments.items() <= given.items() or positions != set(range(1, count + 1)):
            return False
    return True


def mended(translation: str, message: str, syntaxes: Iterable[Syntax]) -> str:
    """A translation with the escapes that can be added without translating it again."""
    for syntax in syntaxes:
        if syntax.mend:
            translation = syntax.mend(translation, message)
    return translation


def with_same_arguments(
    message: str, translation: str, syntaxes: list[Syntax], translate: TranslateSegment
) -> str | None:
    """A message's translation if it has the message's own directives, or another, or None.

    The translator keeps the usual ones by itself. Where it does not, or the memory's translation is
    at fault, the message is translated again with its directives hidden.
    """
    for syntax in syntaxes:
        if not takes_same_arguments(message, translation, [syntax]):
            translation = _translate_between_directives(message, syntax, translate)
    return translation if takes_same_arguments(message, translation, syntaxes) else None


def _translate_between_directives(message: str, syntax: Syntax, translate: TranslateSegment) -> str:
    """A message's translation, with its directives as codes and the sequential ones in order."""
    pieces: list[InlinePiece] = []
    for position, part in enumerate(syntax.directive.split(message)):
        pieces.append(InlineCode(part) if position % 2 else TextRun(part, part))
    parts = syntax.directive.split(translate_passage(pieces, translate, syntax.escape))

    sequential = list(filter(syntax.sequential.match, syntax.directives(message)))
    positions = [position for position in range(1, len(parts), 2) if parts[position] in sequential]
    for position, directive in zip(positions, sequential, strict=False):
        parts[position] = directive
    return "".join(parts)
