"""Words with a tag inside, which the translator must get whole.

<g1>O</g1>pen the file     <g1>Open</g1> the file     <g1>O</g1>uvrez le fichier
"""

import re
from collections.abc import Container
from typing import NamedTuple

_LETTERS = r"[^\W\d_]*+"
_WORD_START = r"""(?<![^\s>(\["'‘’“«])"""  # so the s of %s is none
# A text in one pair of neutral tags or in two, with the letters that touch them outside.
_TAGGED_TEXT = re.compile(
    rf"(?P<before>{_WORD_START}{_LETTERS}|)"
    r"(?P<opening>(?:<g(?P<outer>\d+)>)?<g(?P<inner>\d+)>)"
    r"(?P<inside>[^<]++)"
    r"(?P<closing></g(?P=inner)>(?(outer)</g(?P=outer)>))"
    rf"(?P<after>{_LETTERS})"
)


class SplitText(NamedTuple):
    """The text in a pair of tags, with the rest of the words that the tags cut through."""

    before: str
    opening: str
    inside: str
    closing: str
    after: str

    @property
    def whole(self) -> str:
        """Its text without the tags."""
        return self.before + self.inside + self.after


def widen_tags(text: str, fixed_tags: Container[str]) -> tuple[str, list[SplitText]]:
    """A text in which tags wrap whole words, and the places where they did not.

    The `fixed_tags` stay: what they wrap is no part of the word beside them, as an exponent is not.
    """
    splits = []

    def widen(match: re.Match[str]) -> str:
        """A tagged text, with the rest of its first and its last word inside the tags."""
        before, opening, inside, closing, after = match.group(*SplitText._fields)
        if any(tag in fixed_tags for tag in re.findall("<[^>]*>", opening)):
            return match[0]
        start = before if _is_one_word(before, inside) else ""
        end = after if _is_one_word(inside, after) else ""
        if start or end:
            splits.append(SplitText(start, opening, inside, closing, end))
        widened = opening + start + inside + end + closing
        return before.removesuffix(start) + widened + after.removeprefix(end)

    return _TAGGED_TEXT.sub(widen, text), splits


def narrow_tags(translation: str, splits: list[SplitText]) -> str:
    """A translation with its tags back inside each word that was copied, or around an initial."""
    for split in splits:
        before, _, rest = translation.partition(split.opening)
        text, closing, after = rest.partition(split.closing)
        if not closing:
            continue
        if text == split.whole:
            translation = before + "".join(split) + after
        elif not split.before and len(split.inside) == 1 and text[:1].isalpha():
            translation = before + split.opening + text[0] + closing + text[1:] + after
    return translation


def _is_one_word(left: str, right: str) -> bool:
    """Whether a word runs on from one text into the next. In a script without case, none tells."""
    last = left[-1:]
    first = right[:1]
    return (last.isalpha() and first.islower()) or (last.isupper() and first.isupper())
