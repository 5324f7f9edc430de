"""Which fields an n-best list has, told from its first lines. Each decoder writes its own."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from ...etl.formats.lines.blocks import LineBlock
from ...etl.text.subwords import BPE
from ...schemas.errors import InputError

END_SYMBOL = "</s>"
WORD_SCORES = "WordScores"  # Marian's score for each word, which is not a feature
TOTAL = "DecoderTotal0"  # the name of the field of totals, in weights and in tables

_PROBED_LINES = 100
_NUMBER = r"(?:[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|-?nan)"
_SPAN = r"\d+(?:-\d+)?"  # `3` or `3-5`


def _one_or_more(token: str) -> re.Pattern[str]:
    """The pattern of a field of such tokens between blanks. It never backtracks over them."""
    return re.compile(rf"{token}(?:[ \t]+{token})*+", re.IGNORECASE)


_SEPARATOR = re.compile(r"(?<=[ \t])\|\|\|(?=[ \t]|$)")
_ID_FIELD = re.compile(r"[ \t]*\d+[ \t]*\|\|\|")
_TOTAL = re.compile(_NUMBER, re.IGNORECASE)
_BARE_FEATURES = _one_or_more(rf"{_NUMBER}(?!\S)")
_NAMED_FEATURES = re.compile(r"\S+[=:](?:\s|$)|\S+=\S")  # the field's start
_PHRASE_MARKER = re.compile(r"\s\|\d+-\d+\|(\s|$)")
_EXTRA_FIELDS = {
    "links": _one_or_more(r"\d+-\d+"),
    "soft links": _one_or_more(rf"{_NUMBER}(?:,{_NUMBER})+"),
    "segmentation": _one_or_more(rf"{_SPAN}={_SPAN}"),
    "tags": re.compile(r"Tags=(?:[ \t].*)?"),
}
_LINK_FIELDS = ("links", "soft links")
_EARLIEST_TOTAL = 2  # among the fields after the id: the text and the features come before it


@dataclass(frozen=True)
class NbestLayout:
    """The fields that follow the text on a list's lines, and how the features are written."""

    fields: tuple[str, ...]  # features, total, links, soft links, segmentation, tags, other, empty
    style: str  # `Name= 1 2` is dense, `name: 1 2` old, `name=1` sparse, `1 2` bare
    has_phrase_markers: bool  # the text holds a source span such as `|0-1|` after each phrase
    subwords: str = BPE  # the scheme by which to join the text's pieces, if it has any
    writes_end_symbol: bool = False  # the text ends in `</s>`, which is then not a word

    @property
    def has_links(self) -> bool:
        """Whether a field holds links, hard or soft."""
        return any(field in _LINK_FIELDS for field in self.fields)

    @property
    def links_count_the_end(self) -> bool:
        """Whether the end-of-sentence symbols are linked too.

        Marian links them, and it is known by writing its links before the features.
        """
        before_features = self.fields[: self.fields.index("features")]
        return any(field in _LINK_FIELDS for field in before_features)

    @classmethod
    def detect(cls, block: LineBlock) -> NbestLayout:
        """The layout of a list, from its first block.

        `|||` can be a word, so one line may mislead: the first lines vote.
        """
        filled = np.flatnonzero(block.lines.lengths)
        lines = block.lines.take(filled[:_PROBED_LINES]).strings()
        votes = Counter(layout for layout in map(_layout_of_line, lines) if layout)
        if not votes:
            detail = "expected id ||| text ||| features ||| total, or fairseq-generate's output"
            raise InputError(block.path, block.first_line, "not an n-best list", detail)

        # An empty field does not show its kind, so such lines decide only if there are no others.
        complete = [layout for layout in votes if "empty" not in layout.fields]
        layout = max(complete or votes, key=votes.__getitem__)

        # Joshua, whose features are sparse, may write the source first, which would pass for text.
        expected_fields = 1 + len(layout.fields)
        always_more = all(len(_fields_after_id(line)) > expected_fields for line in lines)
        if layout.style == "sparse" and always_more:
            detail = "there is a field between the id and the features that is not the text"
            raise InputError(block.path, block.first_line, "unknown n-best layout", detail)

        # A hypothesis that reached the decoder's limit on length has no end symbol.
        texts = [fields[0] for fields in map(_fields_after_id, lines) if fields]
        ended = sum(text.split()[-1:] == [END_SYMBOL] for text in texts)
        return replace(layout, writes_end_symbol=2 * ended > len(texts))


def _layout_of_line(line: str) -> NbestLayout | None:
    """The layout that one line suggests, or None if it has no features followed by a total."""
    fields = _fields_after_id(line)
    total = _find_total(fields)
    if total is None:
        return None
    features = total - 1
    if _is_word_scores(fields[features]) and features > 1:
        features -= 1
    kinds = [
        *_kinds_before_features(fields[1:features]),
        "features",
        *["other"] * (total - 1 - features),
        "total",
        *map(_kind_of_field, fields[total + 1 :]),
    ]
    return NbestLayout(
        fields=tuple(kinds),
        style=_feature_style(fields[features]),
        has_phrase_markers=bool(_PHRASE_MARKER.search(fields[0])),
    )


def _fields_after_id(line: str) -> list[str]:
    """A line's fields from the text on. A line that does not start with an id has none."""
    id_field = _ID_FIELD.match(line)
    if id_field is None:
        return []
    return [field.strip(" \t") for field in _SEPARATOR.split(line[id_field.end() :])]


def _find_total(fields: list[str]) -> int | None:
    """Which of the fields after the id is the total score: a lone number after the features.

    It is the last such number after named features, or else the first after bare numbers.
    """
    lone_numbers = [
        index for index in range(_EARLIEST_TOTAL, len(fields)) if _TOTAL.fullmatch(fields[index])
    ]
    for index in reversed(lone_numbers):
        if _NAMED_FEATURES.match(fields[index - 1]):
            return index
    for index in lone_numbers:
        if _BARE_FEATURES.fullmatch(fields[index - 1]):
            return index
    return None


def _kinds_before_features(fields: list[str]) -> list[str]:
    """The kinds of the fields between the text and the features.

    Marian may write links and then word scores there. Anything before those is more of the text.
    """
    kinds = []
    if fields and _is_word_scores(fields[-1]):
        kinds.append("other")
        fields = fields[:-1]
    if fields and _kind_of_field(fields[-1]) in _LINK_FIELDS:
        kinds.insert(0, _kind_of_field(fields[-1]))
    return kinds


def _is_word_scores(field: str) -> bool:
    """Whether a field holds Marian's word scores, and no feature."""
    return field.startswith(f"{WORD_SCORES}=") and field.count("=") == 1


def _kind_of_field(field: str) -> str:
    """What a field holds that is neither the text, the features nor the total."""
    for kind, pattern in _EXTRA_FIELDS.items():
        if pattern.fullmatch(field):
            return kind
    return "other" if field else "empty"


def _feature_style(features: str) -> str:
    """How a field of features is written: one of the styles of `NbestLayout`."""
    for token in features.split():
        if token.endswith("="):
            return "dense"
        if token.endswith(":"):
            return "old"
    return "sparse" if _NAMED_FEATURES.match(features) else "bare"
