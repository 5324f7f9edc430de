"""Which decoder's fields a list has, told from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...etl.readers.blocks import LineBlock
from ...schemas.errors import InputError

_PROBED_LINES = 100
_NUMBER = r"(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|-?nan)"
_SPAN = r"\d+(?:-\d+)?"


def _tokens(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{pattern}(?:[ \t]+{pattern})*+", re.IGNORECASE)


_BARS = re.compile(r"(?<=[ \t])\|\|\|(?=[ \t]|$)")
_ID = re.compile(r"[ \t]*\d+[ \t]*\|\|\|")
_TOTAL = re.compile(_NUMBER, re.IGNORECASE)
_NUMBERS = _tokens(rf"{_NUMBER}(?!\S)")
_NAMED = re.compile(r"\S+[=:](?:\s|$)|\S+=\S")
_LINKS = _tokens(r"\d+-\d+")
_SOFT_LINKS = _tokens(rf"{_NUMBER}(?:,{_NUMBER})+")
_SEGMENTATION = _tokens(rf"{_SPAN}={_SPAN}")
_TAGS = re.compile(r"Tags=(?:[ \t].*)?")
_MARKED = re.compile(r"\s\|\d+-\d+\|(\s|$)")


@dataclass(frozen=True)
class Layout:
    """The fields that follow the text, and how the features are written."""

    fields: tuple[str, ...]  # features, total, links, soft links, segmentation, tags or other
    style: str  # `Name= 1 2` is dense, `name: 1 2` old, `name=1` sparse, `1 2` bare
    has_phrase_markers: bool  # the text holds `|0-1|` after each phrase

    @property
    def links_count_the_end(self) -> bool:
        """Marian links the end-of-sentence symbols too, and writes links before the features."""
        before = self.fields[: self.fields.index("features")]
        return "links" in before or "soft links" in before

    @classmethod
    def detect(cls, block: LineBlock) -> Layout:
        """`|||` can be a word, so one line may mislead: the first lines vote."""
        lines = block.lines.take(np.flatnonzero(block.lines.lengths)[:_PROBED_LINES]).strings()
        votes = Counter(filter(None, map(_layout_of, lines)))
        if not votes:
            detail = "expected id ||| text ||| features ||| total, or fairseq-generate's output"
            raise InputError(block.path, block.first_line, "not an n-best list", detail)
        telling = [layout for layout in votes if "empty" not in layout.fields] or list(votes)
        layout = max(telling, key=votes.__getitem__)
        has_more = all(len(_fields(line)) > len(layout.fields) + 1 for line in lines)
        if layout.style == "sparse" and has_more:
            detail = "there is a field between the id and the features that is not the text"
            raise InputError(block.path, block.first_line, "unknown n-best layout", detail)
        return layout


def _fields(line: str) -> list[str]:
    opening = _ID.match(line)
    return [field.strip(" \t") for field in _BARS.split(line[opening.end() :])] if opening else []


def _layout_of(line: str) -> Layout | None:
    fields = _fields(line)
    totals = [at for at in range(2, len(fields)) if _TOTAL.fullmatch(fields[at])]
    named = [at for at in totals if _NAMED.match(fields[at - 1])]
    bare = [at for at in totals if _NUMBERS.fullmatch(fields[at - 1])]
    if not named and not bare:
        return None
    total = named[-1] if named else bare[0]
    kinds = ["features", "total", *map(_kind, fields[total + 1 :])]
    start = total - 1
    if start > 1 and fields[start - 1].startswith("WordScores="):
        kinds, start = ["other", *kinds], start - 1
    if start > 1 and _kind(fields[start - 1]).endswith("links"):
        kinds = [_kind(fields[start - 1]), *kinds]
    labels = fields[total - 1].split()
    styles = {"=": "dense", ":": "old"}
    style = next((styles[t[-1]] for t in labels if t[-1] in styles), "sparse" if named else "bare")
    return Layout(tuple(kinds), style, bool(_MARKED.search(fields[0])))


def _kind(field: str) -> str:
    patterns = {
        "links": _LINKS,
        "soft links": _SOFT_LINKS,
        "segmentation": _SEGMENTATION,
        "tags": _TAGS,
    }
    matches = (kind for kind, pattern in patterns.items() if pattern.fullmatch(field))
    return next(matches, "other" if field else "empty")
