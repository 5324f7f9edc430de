"""The layout of a text, which a translation keeps: its lines, indentation, tabs and lists."""

import re
import unicodedata

from ...text.languages import is_unspaced

_BREAKS = r"\t-\r\x85\u2028\u2029"  # a tab, and all that ends a line
# A run of white space that starts the text, ends it, or holds a break.
_LAYOUT_SPACE = re.compile(rf"(?<!\s)(\A\s++|\s++\Z|[^\S{_BREAKS}]*+[{_BREAKS}]\s*+)")
LIST_SEPARATOR = ";"
_LIST_ITEM = r"(?:[^\W_]++|\([\w ]++\))(?: (?:[^\W_]++|\([\w ]++\)))*+"  # such as Date (DMY)
_LIST = re.compile(rf"{_LIST_ITEM}(?:{LIST_SEPARATOR}{_LIST_ITEM})++")


def split_layout(text: str) -> list[str]:
    """A text as paragraphs and the white space between them, in turn, from a paragraph.

    The first and the last paragraph are empty if the text starts or ends with white space.
    """
    return _LAYOUT_SPACE.split(text)


def split_list(paragraph: str) -> list[str]:
    """The items of a list that a program cuts at its semicolons, or else the paragraph alone."""
    return paragraph.split(LIST_SEPARATOR) if _LIST.fullmatch(paragraph) else [paragraph]


def is_one_paragraph(text: str) -> bool:
    """Whether a text has no line break, no tab, and no white space at either end."""
    return len(split_layout(text)) == 1


def on_one_line(text: str) -> str:
    """A text's paragraphs, with one space between each and the next."""
    return " ".join(split_layout(text)[::2])


def space_between_sentences(source_space: str, translation: str, target_language: str) -> str:
    """The white space after a translated sentence that another follows.

    It is the source's, except that a wide stop such as 。 needs none and any other stop needs one.
    """
    ends_wide = unicodedata.east_asian_width(translation[-1:] or " ") in ("W", "F")
    if ends_wide and is_unspaced(target_language):
        return ""
    return source_space or " "
