"""Variants: texts that differ only in their accelerators, or in the names of their placeholders.

`_Open %s` is a variant of `O_pen [X5X]`, so the translation of one will do for the other, once it
has that one's accelerator and placeholders.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from ..formats.placeholder_syntax import is_count, is_java_choice, is_mask, is_sequential
from .preprocessor import Preprocessor
from .segmentation.accelerators import (
    Label,
    place_accelerator,
    split_translated_accelerator,
    without_markers,
)
from .segmentation.protected import PLACEHOLDER, TAG, ProtectedSpan, find_protected
from .segmentation.segmenter import Segmenter

_SLOT = "\N{OBJECT REPLACEMENT CHARACTER}"  # stands for any placeholder or tag
_MAY_HAVE_SLOT = re.compile(r"[%{$<#\[]|:[A-Za-z]")
_NO_NAME = re.compile(r"%%|\{.*,.*\{.*", re.DOTALL)  # a per cent sign, or an ICU message's branches


def outline(text: str, patterns: Sequence[str]) -> str:
    """What a text has in common with all its variants. Some other texts have the same outline."""
    return without_markers(_blanked(text, patterns))


def adapt_translation(
    source: str, variant: str, translation: str, preprocessor: Preprocessor
) -> str | None:
    """A `variant`'s translation as that of a source, or None if it cannot be made into one."""
    label = preprocessor.split_label(source)
    variant_label = preprocessor.split_label(variant)
    patterns = preprocessor.rules.patterns
    if _blanked(label.text, patterns) != _blanked(variant_label.text, patterns):
        return None
    if label.accelerator != variant_label.accelerator:
        markers = variant_label.markers_with(preprocessor.rules.markers)
        translation = split_translated_accelerator(translation, variant_label.text, markers).text
    renamed = _renamed(translation, variant_label.text, label.text, patterns)
    return renamed and with_accelerator(renamed, label, preprocessor)


def with_accelerator(translation: str, label: Label, preprocessor: Preprocessor) -> str:
    """A label's translation, with an accelerator if and only if the label has one."""
    unused_markers = [marker for marker in preprocessor.rules.markers if marker not in label.text]
    markers = label.markers_with(unused_markers)
    translated = split_translated_accelerator(translation, label.text, markers)
    if label.accelerator is None:
        is_key = translated.accelerator and translated.accelerator.letter.isalpha()  # unlike ~5
        return translated.text if is_key else translation
    if translated.accelerator and translated.accelerator.marker == label.accelerator.marker:
        return translation
    line = Segmenter(preprocessor.target_language, preprocessor.rules).split(translated.text)
    return line._replace(tokens=place_accelerator(line.tokens, label.accelerator)).join()


def _slots(text: str, patterns: Sequence[str]) -> list[ProtectedSpan]:
    """A text's placeholders and tags, in which its variants may differ from it."""
    if not patterns and not _MAY_HAVE_SLOT.search(text):
        return []
    return [
        span
        for span in find_protected(text, patterns)
        if span.span_class in (PLACEHOLDER, TAG)
        and not _NO_NAME.fullmatch(text, span.start, span.end)
        and not is_java_choice(text[span.start : span.end])
    ]


def _filled(text: str, slots: Sequence[ProtectedSpan], fillings: Sequence[str]) -> str:
    """A text with something else in each of its slots."""
    starts = [0, *(slot.end for slot in slots)]
    pieces = [
        text[start : slot.start] + filling
        for start, slot, filling in zip(starts, slots, fillings, strict=False)
    ]
    return "".join(pieces) + text[starts[-1] :]


def _blanked(text: str, patterns: Sequence[str]) -> str:
    """A text with one and the same sign in all its slots."""
    slots = _slots(text, patterns)
    return _filled(text, slots, [_SLOT] * len(slots))


def _renamed(translation: str, variant: str, source: str, patterns: Sequence[str]) -> str | None:
    """A variant's translation with the source's slots, or None if those do not correspond."""
    old_names = [variant[start:end] for start, end, _ in _slots(variant, patterns)]
    new_names = [source[start:end] for start, end, _ in _slots(source, patterns)]
    if old_names == new_names:
        return translation
    slots = _slots(translation, patterns)
    used_names = [translation[start:end] for start, end, _ in slots]
    if Counter(used_names) != Counter(old_names) or len(old_names) != len(new_names):
        return None
    if not all(map(_may_replace, old_names, new_names)):
        return None
    places = defaultdict[str, deque[int]](deque)  # of each name among the variant's slots
    for place, name in enumerate(old_names):
        places[name].append(place)
    order = [places[name].popleft() for name in used_names]
    sequential = [place for place in order if is_sequential(new_names[place])]
    if sequential != sorted(sequential):
        return None
    return _filled(translation, slots, [new_names[place] for place in order])


def _may_replace(old: str, new: str) -> bool:
    """Whether one slot's text may stand for another's. A number is worded unlike a name."""
    if old == new or is_mask(old) or is_mask(new):
        return True
    is_tag = old.endswith(">") or new.endswith(">")
    return not is_tag and is_count(old) == is_count(new)
