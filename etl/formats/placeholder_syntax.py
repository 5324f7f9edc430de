"""What a placeholder looks like: the one definition for cutting text and for comparing texts.

A placeholder is a stretch that a program will replace, such as `%d` or `{name}`. Every repeat in
these patterns is bounded or possessive, so no line takes long.
"""

import re
from collections import defaultdict

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,199}+"
_FLAGS = r"[-+#0'_]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?"
_CONVERSION = r"(?:hh|ll|[hlLzjtq](?=[diouxXfegcs]))?[A-Za-z@]"
_SIGN = r"(?:(?<!\d)|(?=%(?:[(\d]|[sd]\b)))%(?!-[a-z]{4})"  # not in 50%off or %-formatting
_MASK = r"\[X\d{1,6}X\]"  # Weblate sends this in the place of a placeholder or a tag

# The kinds, each with its patterns. Where two match at one place, the first of these wins.
_KINDS = {
    # {name}, {{ name }}, {% tag %} and ${name}
    "braced": [r"[$#%]?\{(?:[^{}\n]|\{[^{}\n]{0,200}\}){0,300}+\}"],
    "named": [
        r"(?<!\d)%(?!ll[diux]%)(?:[A-Za-z_]\w{2,50}|[A-Z]{2})%(?![sd]\b)",  # %min%
        r"(?<!\d)%(?!PRI)[A-Z][A-Z_]{2}[A-Z0-9_]{0,50}",  # %PRODUCTNAME
        rf"%(?:\d{{1,2}}\$)?#@{_NAME}@",  # Apple's %#@files@
        rf"\$\({_NAME}\)|(?<![A-Za-z0-9])\${_NAME}\$?",
        _MASK,
    ],
    "keyword": [rf"%(?:\([^()\s]{{1,99}}\)|<(?!PRI)\w{{1,99}}>){_FLAGS}{_CONVERSION}"],  # %(name)s
    # Laravel's :name, and #name#. A typing error may look like one.
    "marked_word": [
        r"""(?<![^\s(\["'“„«>|/#$–-]):[A-Za-z][A-Za-z0-9_]{1,50}+(?![:À-ɏ])""",
        rf"(?<![A-Za-z0-9&#])#{_NAME}#",
    ],
    "doubled_sign": ["%%"],
    "numbered": [
        r"(?<!\d)%\d{1,2}%(?![\d%]|[sd]\b)",  # Boost's %1%
        # Qt's %1, but not the width in %5d.
        r"(?:(?<!\d)|(?<=%\d))%L?\d(?![\d$]|[.,]\d|[A-Za-z@]{1,3}(?![A-Za-z]))",
    ],
    "directive": [
        # Drupal's %title. The word in %sclick%s is prose, and so is the unit in %dpx.
        r"(?<!\d)%(?!s[a-z][^%]{0,200}%s|[sd][a-z]{2}\b)[A-Za-z][a-z]{2}[a-z_]{0,50}",
        rf"{_SIGN}(?:\d{{1,2}}\$)?{_FLAGS}(?:<PRI\w{{1,12}}>|{_CONVERSION})",  # printf and strftime
    ],
    "dollar_number": [r"\$\d(?![\d.,]?\d)(?:\$(?!\w))?"],  # $1, but no price such as $1.50
}
ANY_PLACEHOLDER = "|".join(pattern for patterns in _KINDS.values() for pattern in patterns)
_BY_KIND = re.compile(
    "|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in _KINDS.items())
)

# A placeholder with neither a name nor a number, which a program fills in from the left.
_SEQUENTIAL = re.compile(rf"%{_FLAGS}(?:<PRI\w+>|{_CONVERSION})|\{{(?:[:!][^{{}}]*)?\}}")
# A conversion for numbers, ICU's type for them, or a name such as `count`, `n` or `numFiles`.
_COUNT = re.compile(
    rf"""%(?:\d+\$|\(.*\)|<\w+>)?{_FLAGS}(?:hh|ll|[hlzjtq])?[diuf]\Z
    | %<PRI[diu] | .*(?:,\s*number\b|:[,.\d]*[dfn]\}})
    | .*(?:(?<![A-Za-z])(?i:n|num|number|count|total)|(?<=[a-z])Count)(?![a-z]|(?<=[A-Z])[A-Z])""",
    re.VERBOSE,
)
_JAVA_CHOICE = re.compile(r"\{\s*\w+\s*,\s*choice\s*,")


def placeholders_by_kind(text: str) -> dict[str, list[str]]:
    """A text's placeholders of each kind, from the left."""
    found = defaultdict(list)
    for match in _BY_KIND.finditer(text):
        found[match.lastgroup or ""].append(match[0])
    return found


def is_sequential(placeholder: str) -> bool:
    """Whether a placeholder's place among its like decides its value, as with `%s` and `{}`."""
    return bool(_SEQUENTIAL.fullmatch(placeholder))


def is_count(placeholder: str) -> bool:
    """Whether a placeholder's type or name says that it stands for a number."""
    return bool(_COUNT.match(placeholder))


def is_java_choice(placeholder: str) -> bool:
    """Whether a placeholder holds texts of its own, as `{0,choice,0#none|1#one}` does."""
    return bool(_JAVA_CHOICE.match(placeholder))


def is_mask(placeholder: str) -> bool:
    """Whether a placeholder only hides another, or a tag, of which it says nothing."""
    return bool(re.fullmatch(_MASK, placeholder))
