"""Protected spans: the stretches of text that must come out of a translation unchanged.

A span is one token. Models see only its class, so what they learn of `os.path` holds for any
identifier. Every repeat in these patterns is bounded or possessive, so no line takes long.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...formats.placeholder_syntax import ANY_PLACEHOLDER
from .patterns import find_matches

# The word that models see for each class. The segmenter cuts at ⟦, so no text can spell one.
PLACEHOLDER = "⟦placeholder⟧"
CODE = "⟦code⟧"
ADDRESS = "⟦address⟧"
NUMBER = "⟦number⟧"
TAG = "⟦tag⟧"
ESCAPE = "⟦escape⟧"
CLASSES = frozenset([PLACEHOLDER, CODE, ADDRESS, NUMBER, TAG, ESCAPE])

# A span does not start or end inside a word. Chinese has no spaces, so its letters do not count.
_WORD_LETTER = r"[0-9A-Za-z_À-ɏͰ-ԯ]"
_START = rf"(?<!{_WORD_LETTER})"
_END = rf"(?!{_WORD_LETTER})"

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,199}+"
_PATH_PART = r"[A-Za-z0-9_.~+*-]{0,199}[A-Za-z0-9_*]"
_URL_LETTER = r"[A-Za-z0-9_~:/?#@!$&*+,;=%.{}À-ɏ-]"
_URL_END = r"[A-Za-z0-9_~/#=}À-ɏ-]"
_URL_BRACKETS = r"\([A-Za-z0-9_-]{1,99}\)[a-z]?"
_ARGUMENTS = r"\((?:[ -'*-~]|\([ -'*-~]{0,60}\)){0,120}\)"  # ASCII, with one level of brackets
_HOST_PART = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_URL_REST = rf"(?:{_URL_LETTER}|{_URL_BRACKETS}){{0,2000}}(?:{_URL_END}|{_URL_BRACKETS})"

_CODE_MARKUP = [
    r"<(?P<element>code|kbd|samp|tt|var)(?:\s[^<>]{0,500})?>.{0,2000}?</(?P=element)>",
    r"(?::[a-z][a-z:]{0,30}:)?(?P<ticks>``?)[^`\n]{1,500}(?P=ticks)(?!`)_{0,2}",
    r"\$t\([^()\n]{1,500}\)",  # i18next's other message
]
_TAGS = [
    r"</?[A-Za-z0-9][\w:.-]{0,50}"
    r"""(?:\s+[\w:.@-]{1,50}(?:\s*=\s*(?:"[^"]{0,999}"|'[^']{0,999}'|[^\s<>"']{1,999}))?){0,30}+"""
    r"\s*/?>",
    r"<!--.{0,2000}?-->",
    r"\{(?:\d{1,4}|[biu_^]{1,4})>|<(?:\d{1,4}|[biu_^]{1,4})\}",  # Phrase's, as in {1>this<1}
]
_ESCAPES = [
    r"\\(?:x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|[0abfnrtv\\])",
    r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
    # How a label writes its accelerator's marker as text, and a marker that is before no letter.
    rf"(?<![&~])(?:&&|~~)(?![&~])|{_START}(?:__{_END}|[&_~](?=[%${{<>]|#\W))",
]
_ADDRESSES = [
    rf"{_START}(?:[a-z][a-z0-9+]{{1,15}}://|www\.|mailto:){_URL_REST}",
    rf"{_START}(?:{_HOST_PART}\.){{1,10}}[a-z]{{2,24}}(?::\d{{1,5}})?(?=/){_URL_REST}",  # a.org/b
    rf"{_START}[A-Za-z0-9][A-Za-z0-9_.+-]{{0,63}}+@[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}})+",
    rf"{_START}(?:[A-Za-z]:|\\)(?:\\{{1,2}}{_PATH_PART}){{1,50}}\\?",  # Windows
    # A path from the root or from here.
    rf"{_START}(?<![/)>])(?:~|\.\.?)?(?:/{_PATH_PART}){{1,50}}/?{_END}",
    # A relative path, which must end in a file's extension.
    rf"{_START}(?:{_PATH_PART}/){{1,20}}(?a:[\w*-]{{0,99}}(?:\.[A-Za-z]\w{{0,9}})+){_END}",
]
_IDENTIFIERS = [
    # A command's option.
    rf"{_START}(?<![%-])--?[A-Za-z](?a:[\w-]{{0,99}}+(?:=[\w./-]{{0,99}}\w)?){_END}",
    rf"{_START}{_NAME}(?:\.{_NAME}){{0,20}}+(?!\((?:s|es|e|n|en|x)\)){_ARGUMENTS}",  # not file(s)
    rf"""{_START}{_NAME}=(?:"[^"\n]{{0,99}}"|'[^'\n]{{0,99}}'|-?(?a:[\w.]{{0,99}}\w))""",
    # The name of a host or a file, with a hyphen.
    rf"{_START}[A-Za-z0-9]{{1,62}}+-{_HOST_PART}(?:\.[a-z][a-z0-9]{{1,9}}){{1,9}}{_END}",
    # A hashtag, a channel or an anchor.
    rf"{_START}(?<![&#])#(?!\d){_WORD_LETTER}{{2,99}}+(?:-{_WORD_LETTER}{{1,99}}+){{0,20}}+",
    rf"{_START}(?<!:):(?:[a-z][a-z0-9_+-]{{0,50}}|[+-]1):{_END}(?!`)",  # an emoji's name
    # Dotted, but no abbreviation such as e.g., U.S. or Ph.D.
    rf"{_START}(?!(?:[A-Za-z]{{1,2}}\.){{2}}|[A-Za-z]\.[A-Za-z]{_END})"
    rf"\.?{_NAME}(?:(?:\.|::|->){_NAME}){{1,20}}+{_END}",
    rf"(?<![!-')-~À-ɏͰ-ԯ])(?:\.|@){_NAME}{_END}",  # .gitignore, @property
    rf"{_START}(?=[A-Za-z0-9]{{0,99}}_)(?=_{{0,9}}[A-Za-z0-9])[A-Za-z0-9_]{{2,200}}+{_END}",
    # camelCase and HTTPServer, but not URLs.
    rf"{_START}(?=[A-Za-z0-9]{{0,99}}?(?:[a-z][A-Z]|[A-Z]{{2}}[a-z]{{2}})){_NAME}{_END}",
]
# Small whole numbers stay words, since they are often spelt out or name a month.
_NUMBERS = [rf"{_START}(?:\d{{1,20}}(?:[.,]\d{{1,20}}){{1,9}}+|\d{{3,40}}+){_END}"]

# Where two patterns match at one place, the first of these wins.
_GROUPS = {
    "markup": (CODE, _CODE_MARKUP),
    "tag": (TAG, _TAGS),
    "placeholder": (PLACEHOLDER, [ANY_PLACEHOLDER]),
    "address": (ADDRESS, _ADDRESSES),
    "escape": (ESCAPE, _ESCAPES),
    "identifier": (CODE, _IDENTIFIERS),
    "number": (NUMBER, _NUMBERS),
}
# Most places are inside a word, or start a plain one. Passing over those first is much quicker.
_WORTH_TRYING = r"(?!\s|(?<=[A-Za-z])[A-Za-z]|[A-Za-z][a-z]*+[\s,])"
_ANY_GROUP = "|".join(f"(?P<{name}>{'|'.join(rules)})" for name, (_, rules) in _GROUPS.items())
_SPAN = re.compile(f"{_WORTH_TRYING}(?:{_ANY_GROUP})")


class ProtectedSpan(NamedTuple):
    """Where a protected span lies in a line, and its class."""

    start: int
    end: int
    span_class: str


def find_protected(line: str, patterns: Sequence[str] = ()) -> Iterator[ProtectedSpan]:
    """The protected spans of a line, from the left. They do not overlap.

    What any of the further `patterns` matches is a placeholder.
    """
    spans = (ProtectedSpan(*match.span(), _class_of(match)) for match in _SPAN.finditer(line))
    further = [
        ProtectedSpan(start, end, PLACEHOLDER)
        for pattern in patterns
        for start, end in find_matches(pattern, line)
    ]
    return iter(_merged([*spans, *further])) if further else spans


def _merged(spans: list[ProtectedSpan]) -> list[ProtectedSpan]:
    """The spans in order, where those that overlap are one. It has the class of the first."""
    merged: list[ProtectedSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def class_of_token(token: str, patterns: Sequence[str] = ()) -> str | None:
    """The class of a token that is one whole protected span, or None for any other."""
    match = _SPAN.match(token)
    if match and match.end() == len(token):
        return _class_of(match)
    is_further = any(find_matches(pattern, token) == [(0, len(token))] for pattern in patterns)
    return PLACEHOLDER if is_further else None


def _class_of(match: re.Match[str]) -> str:
    """The class of the group of patterns that matched."""
    span_class, _ = _GROUPS[match.lastgroup or ""]
    return span_class
