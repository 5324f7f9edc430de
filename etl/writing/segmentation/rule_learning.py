"""Learns a corpus's `CuttingRules`: its placeholders, markers, abbreviations and plain words.

Each pair gives evidence for or against some rules. A rule holds if several different words speak
for it, and few uses speak against it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from ....schemas.arrow import WORD_COUNTS
from .accelerators import without_markers
from .protected import find_protected
from .rules import CuttingRules

_AGAINST = ""  # in the place of a word that speaks for a rule


class _Threshold(NamedTuple):
    """What it takes for one sort of rule to hold."""

    words: int  # different ones that speak for it
    share: float  # of all the evidence on it


# A false pattern would leave words untranslated, so it needs the most.
_THRESHOLDS = {
    "pattern": _Threshold(words=3, share=0.95),
    "marker": _Threshold(words=3, share=0.5),
    "abbreviation": _Threshold(words=2, share=0.7),
    "word": _Threshold(words=2, share=0.8),  # for which whole sources speak
}

_Evidence = tuple[str, str]  # a sort of rule with the rule itself, and a word that speaks for it

# Any symbol but the marks of prose. A round bracket counts only where it is doubled.
_SIGN = r"(?:[!#$%&*+:<=>@\[\]^`{|}~§¤‹›⟦⟧【】〈〉《》]|\(\(|\)\))"
_SIGNED_NAME = re.compile(
    rf"(?<![A-Za-z0-9])(?P<opening>{_SIGN}{{1,3}})(?P<name>[A-Za-z0-9][A-Za-z0-9_.-]{{0,50}})"
    rf"(?<![.-])(?P<after>{_SIGN}{{0,3}})"
)
_MIRRORED = str.maketrans("([{<‹⟦【〈《", ")]}>›⟧】〉》")
# One corpus may copy [NAME] and translate [None], so each shape of name makes a kind of its own.
_NAME_SHAPES = [
    r"[0-9]+",
    r"[A-Z][A-Z0-9_]+",
    r"[a-z]\w*(?:[.-]\w+)*",
    r"[A-Z][a-z]\w*(?:[.-]\w+)*",
]
_PROSE_SIGNS = frozenset(["*", "**", "&", "~", "<", ">", "+", "=", ":"])  # as in *not* and <5

_MARKED_START = re.compile(r"(?<!\S)(?P<marker>[&_~])[^\W\d_]{2,}+(?![\w(/]|\.\w)")
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]++(?:[A-Z][a-z]*+)++\b")
_WORD_WITH_DOT = re.compile(
    r"(?<![^\s(])(?P<word>[^\W\d_]{1,6})\.(?:\Z|\s+(?P<following>[^\W_]{1,20}))"
)


def count_evidence(pairs: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from pairs of texts to WORD_COUNTS, in which `column` names a rule."""
    counts = Counter[_Evidence]()
    for source, target in zip(
        pairs["source"].to_pylist(), pairs["target"].to_pylist(), strict=True
    ):
        if source != target:  # an untranslated pair copies everything
            counts.update(_evidence_of(source, target))
    rules = [rule for rule, _ in counts]
    words = [word for _, word in counts]
    return pa.record_batch([rules, words, list(counts.values())], WORD_COUNTS)


def learn_rules(evidence: pa.Table, given_patterns: Sequence[str]) -> CuttingRules:
    """The rules that a corpus's summed evidence supports, with the user's own patterns."""
    uses_by_rule = defaultdict[str, Counter[str]](Counter)
    for row in evidence.to_pylist():
        uses_by_rule[row["column"]][row["word"]] = row["count"]

    learnt = defaultdict[str, list[str]](list)
    for name, uses in sorted(uses_by_rule.items()):
        sort, rule = name.split(" ", 1)
        threshold = _THRESHOLDS[sort]
        share = 1 - uses[_AGAINST] / uses.total()
        if len(uses.keys() - {_AGAINST}) >= threshold.words and share >= threshold.share:
            learnt[sort].append(rule)
    return CuttingRules(
        patterns=(*given_patterns, *_joined(learnt["pattern"])),
        markers=tuple(learnt["marker"]),
        abbreviations=tuple(learnt["abbreviation"]),
        plain_words=tuple(learnt["word"]),
        counts_are_numbers=True,
    )


def _joined(patterns: Sequence[str]) -> list[str]:
    """One pattern for all the learnt kinds, if there are any, so that a line is searched once."""
    longest_first = sorted(patterns, key=len, reverse=True)  # so |name| wins over |name
    return [f"(?<![A-Za-z0-9])(?:{'|'.join(longest_first)})"] if patterns else []


def _evidence_of(source: str, target: str) -> Iterator[_Evidence]:
    """All the evidence that one pair gives."""
    yield from _placeholder_evidence(source, target)
    for marked in _MARKED_START.finditer(source):  # code is copied, and a label is not
        yield f"marker {marked['marker']}", _AGAINST if marked[0] in target else marked[0]
    for word in _CAMEL_CASE.findall(source):
        is_copied = word.lower() in without_markers(target).lower()
        yield f"word {word}", _AGAINST if is_copied else source
    yield from _abbreviation_evidence(source)
    yield from _abbreviation_evidence(target)


def _placeholder_evidence(source: str, target: str) -> Iterator[_Evidence]:
    """Whether the target copies each name between signs that is not protected already."""
    candidates = list(_SIGNED_NAME.finditer(source))
    spans = list(find_protected(source)) if candidates else []
    protected = {place for span in spans for place in range(span.start, span.end)}
    for candidate in candidates:
        opening, name, after = candidate.groups()
        shape = next((shape for shape in _NAME_SHAPES if re.fullmatch(shape, name)), None)
        closing = _closing_signs(opening, after)
        text = opening + name + closing
        is_protected = protected.issuperset(range(candidate.start(), candidate.start() + len(text)))
        is_unclosed = not closing and opening != opening.translate(_MIRRORED)  # as in [see below]
        if shape and not (opening in _PROSE_SIGNS or is_protected or is_unclosed):
            pattern = rf"{re.escape(opening)}(?a:{shape}\b){re.escape(closing)}"
            yield f"pattern {pattern}", name if text in target else _AGAINST


def _closing_signs(opening: str, after: str) -> str:
    """Those of the signs after a name that answer the signs before it."""
    length = len(after) - len(after.lstrip(opening.translate(_MIRRORED)))
    return after[: min(length, len(opening))]


def _abbreviation_evidence(text: str) -> Iterator[_Evidence]:
    """Whether a sentence goes on after each short word's dot, with a small letter or a digit."""
    for dotted in _WORD_WITH_DOT.finditer(text):
        following = dotted["following"] or ""
        goes_on = following[:1].islower() or following[:1].isdigit()
        yield f"abbreviation {dotted['word'].lower()}", following if goes_on else _AGAINST
