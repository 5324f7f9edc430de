"""The characters that a pair may hold."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_COLOUR_CODE = r"\x1b\[[0-9;]*m"  # a terminal's, which is dropped whole
# Unicode's controls but tab, LF and CR; a stray byte order mark; and XML's two non-characters.
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff\ufffe\uffff]"
_CONTROL = re.compile(f"{_COLOUR_CODE}|{_CONTROL_CHARACTER}")
_SPACING_CONTROLS = "\v\f\x85"  # these stand between words, as Word's manual line break does


def without_controls(text: str) -> str:
    """A text without controls, save tabs and line breaks. One that parts words is a space."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda control: " " if control[0] in _SPACING_CONTROLS else "", text)


def is_unicode(text: str) -> bool:
    """Whether UTF-8 can hold a text: it has no undecoded byte, and no half of a surrogate pair."""
    return not _SURROGATE.search(text)
