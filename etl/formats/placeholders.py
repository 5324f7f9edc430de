"""Whether a translation has its source's placeholders, so that a program could use it as it is.

Of the placeholders that `placeholder_syntax` finds, only the sure ones count, since prose has per
cent signs, prices and braces too.
"""

import re
from collections import Counter
from collections.abc import Iterator

from .icu_syntax import has_choice
from .placeholder_syntax import placeholders_by_kind

OTHER_PLACEHOLDERS = "other placeholders"  # the reason for leaving out a pair that has a fault

_MAY_HAVE_PLACEHOLDER = re.compile(r"[%{$<#]|:[a-z_]|\[X\d")
_URL_ESCAPE = re.compile(r"%[C-F][0-9A-F](?:%[89AB][0-9A-F])+|(?<=\w)%20")
# The argument that a directive takes. Any other conversion is strftime's, or starts a word.
_ARGUMENT = re.compile(
    r"""%(?:(?P<position>[1-9]\d?)\$)? [-+\#\d*.]*+ (?:hh|ll|[hlLzjt](?=[diouxXfeg]))?
    (?P<conversion>[sd@]|[iuxXofegcr](?![a-z]{2})|<PRI\w{1,12}>)""",
    re.VERBOSE,
)
_SAME_CONVERSION = {"i": "d", "u": "d", "X": "x", "r": "s", "e": "f", "g": "f"}
_DATE_FORMAT = re.compile(r"%[-_]?[YymbBHIMSAa](?![A-Za-z])")  # whose parts each language chooses
_ONE_LETTER_NAME = re.compile(r"\$[A-Za-z]\d*")  # as in a formula, or a spreadsheet's cell
# {0}, {name!r}, {{ user.name }}, {price:.2f} and {count, number}, but not a set such as {a, b}.
_BRACED = re.compile(
    r"(?:(?<=\{)|(?!\{ [^\W\d]+ \}))"  # nor the word in "between { and }"
    r"\{\s*(?P<name>\$?\w[\w.\[\]-]{0,99}|(?=\}))"
    r"(?:\s*\}|![rsa]|:[^\s{}]{1,30}\}|\s*\||\s*,\s*(?:number|date|time|choice|plural|select))"
)
_PERCENTAGE = re.compile(r"(?<![\d%])(\d)\s?(?:%(?!\d)|per ?cent)")
_LARGE_PRICE = re.compile(r"\$\d\s?[a-z]+illion")

_TAG = re.compile(r"<(?P<ends>/?)(?P<name>\w[\w:.-]{0,50})(?:\s[^<>]{0,999}?)?(?P<is_empty>/?)>")
# A translator may add or drop these. `g` is a CAT tool's formatting, and `f` is OmegaT's.
_FORMATTING = re.compile(r"(?:[bigfu]|em|strong|su[bp]|span|font|small|w?br|cf)\d*")

# A full stop or a comma after a space, one of Moses's escapes, or spaces between Chinese words.
_TOKENISED = re.compile(r"\s[.,，。](?:\s|\Z)|&(?:apos|quot|#9[13]|#124);|[一-鿿] [一-鿿]")
_CUT_PLACEHOLDER = re.compile(r"[%{$<] |&lt;")


def placeholder_fault(source: str, target: str) -> str:
    """How the two texts' placeholders disagree, as in "the translation lacks %d", or else "".

    Those with a name or a number may move and repeat. Those that a program fills from the left
    must keep their order. Tokenised text passes, since its placeholders were cut up.
    """
    if source == target or not _MAY_HAVE_PLACEHOLDER.search(f"{source} {target}"):
        return ""
    fault = next(_faults(_without_lookalikes(source), _without_lookalikes(target)), "")
    return "" if fault and _is_tokenised(source, target) else fault


def has_only_tags(text: str) -> bool:
    """Whether a text is tags and nothing else, as `<b></b>` is. `<none>` is a word in brackets."""
    ends_element = "</" in text or "/>" in text
    return ends_element and not _TAG.sub("", text).strip()


def _without_lookalikes(text: str) -> str:
    """A text without the escapes of its web addresses, and without such prices as $2 million."""
    return _LARGE_PRICE.sub(" ", _URL_ESCAPE.sub(" ", text))


def _is_tokenised(source: str, target: str) -> bool:
    """Whether a pair was cut into tokens, which may have left `%(name)s` as `% ( name ) s`."""
    signs = [bool(_TOKENISED.search(text)) for text in (source, target)]
    both = f"{source} {target}"
    has_cut_placeholder = bool(_CUT_PLACEHOLDER.search(both))
    return all(signs) or (has_cut_placeholder and (any(signs) or both.islower()))


def _faults(source: str, target: str) -> Iterator[str]:
    """The ways in which the texts disagree."""
    yield from _differences(_named(source, target), _named(target, source))
    folded_target = target.lower()
    # A target is not searched for these, since typing errors look alike.
    for word in placeholders_by_kind(source)["marked_word"]:
        if word.lower() not in folded_target and (word.islower() or word.startswith("#")):
            yield f"the translation lacks {word}"
    if not (_DATE_FORMAT.search(source) and _DATE_FORMAT.search(target)):
        yield from _printf_faults(source, target)
    yield from _tag_faults(source, target)


def _differences(source: Counter[str], target: Counter[str]) -> Iterator[str]:
    """What one side has more often than the other, in words."""
    lost = ", ".join(source - target)
    added = ", ".join(target - source)
    if lost and added:
        yield f"the translation has {added} in place of {lost}"
    elif lost:
        yield f"the translation lacks {lost}"
    elif added:
        yield f"the translation adds {added}"


def _named(text: str, other: str) -> Counter[str]:
    """A text's placeholders other than printf's. Each counts once, but for the nameless `{}`.

    The `other` text tells a numbered one from a percentage or a price.
    """
    kinds = placeholders_by_kind(text)
    names = [name.rstrip("$") for name in kinds["named"]]
    found = [name for name in names if not _ONE_LETTER_NAME.fullmatch(name)]
    found += [re.sub(r"[^)>]*\Z", "", keyword) for keyword in kinds["keyword"]]  # less its format
    percentages = {"0", *_PERCENTAGE.findall(other)}  # Turkish writes 5% as %5
    numbers = [numbered.strip("%L") for numbered in kinds["numbered"]]
    found += [f"%{number}" for number in numbers if number not in percentages]
    if placeholders_by_kind(other)["dollar_number"]:
        found += kinds["dollar_number"]
    nameless = 0
    for name in _braced_names(text):
        found.append(f"{{{name or nameless}}}")
        nameless += not name
    return Counter(dict.fromkeys(found, 1))


def _braced_names(text: str) -> Iterator[str]:
    """The names in a text's braces. In an ICU message, every other level of braces holds words."""
    has_branches = has_choice(text)
    depth = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        is_branch = has_branches and depth % 2 == 0
        if not is_branch and (braced := _BRACED.match(text, brace.start())):
            yield braced["name"]


def _printf_faults(source: str, target: str) -> Iterator[str]:
    """The ways in which two format strings take different arguments."""
    source_arguments = _printf_arguments(source)
    target_arguments = _printf_arguments(target)
    if source_arguments != target_arguments:
        source_kinds = Counter(source_arguments.values())
        target_kinds = Counter(target_arguments.values())
        yield from _differences(source_kinds, target_kinds)
        order = ", ".join(source_arguments.values())
        yield f"the translation changes the order of {order}; number them, as in %2$s"


def _printf_arguments(text: str) -> dict[int, str]:
    """The kind of each argument that a format string takes, such as `%d`, by its position."""
    arguments: dict[int, str] = {}
    for directive in filter(None, map(_ARGUMENT.match, placeholders_by_kind(text)["directive"])):
        position = int(directive["position"] or len(arguments) + 1)
        conversion = directive["conversion"]
        arguments[position] = "%" + _SAME_CONVERSION.get(conversion, conversion)
    return arguments


def _tag_faults(source: str, target: str) -> Iterator[str]:
    """The ways in which the texts' elements differ. A lone `<file>` is a word in brackets."""
    source_tags = _tags(source)
    target_tags = _tags(target)
    elements = {tag.strip("</>") for tag in source_tags + target_tags if "/" in tag}
    yield from _differences(
        _needed_tags(source_tags, elements), _needed_tags(target_tags, elements)
    )


def _needed_tags(tags: Counter[str], elements: set[str]) -> Counter[str]:
    """The tags of these elements that the other text must have too: all but whole formatting."""
    needed: Counter[str] = Counter()
    for name in sorted(elements):
        start, end, empty = f"<{name}>", f"</{name}>", f"<{name}/>"
        if not _FORMATTING.fullmatch(name):
            needed.update({tag: tags[tag] for tag in (start, end, empty)})
        elif name != "br":
            whole = min(tags[start], tags[end])
            needed.update({start: tags[start] - whole, end: tags[end] - whole})
    return needed


def _tags(text: str) -> Counter[str]:
    """A text's tags, without their attributes."""
    tags = _TAG.findall(text)
    return Counter(f"<{ends}{name.lower()}{is_empty}>" for ends, name, is_empty in tags)
