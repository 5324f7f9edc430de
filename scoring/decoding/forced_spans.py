"""Which of the phrase table's options may stay beside spans whose translation is forced."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...etl.formats.escapes import escape
from ...schemas.ragged import Array, Ragged, concat_ranges, offsets_of
from ...schemas.sentences import Hypotheses, Text
from .extra_options import ExtraOption
from .translations import joined_tokens


class _Overlaps(NamedTuple):
    """Pairs of an option and a forced span that share a source word. Each field is [overlaps]."""

    option: Array
    forced_span: Array
    start: Array  # of the forced span, in its sentence
    end: Array


def respects_forced_spans(
    options: Hypotheses, spans: Array, forced: Sequence[ExtraOption]
) -> Array:
    """Whether each option keeps the forced translations: bool [options].

    It does if each forced span that it touches lies wholly inside it, and is linked to the words
    of a forced option and to no others. Such a pair is worth keeping: it may bring an article.
    """
    sentence_offsets = options.trees.heads.offsets.tolist()
    phrases_by_span = defaultdict[tuple[int, int], set[str]](set)  # spans of the batch's words
    for extra in forced:
        offset = sentence_offsets[extra.sentence]
        phrase = escape(" ".join(extra.words)).lower()
        phrases_by_span[offset + extra.start, offset + extra.end].add(phrase)
    forced_spans = sorted(phrases_by_span)
    allowed_phrases = [phrases_by_span[span] for span in forced_spans]

    overlaps = _find_overlaps(options, spans, np.array(forced_spans))
    starts, ends = spans[overlaps.option].T
    first, end, is_unbroken = _linked_runs(options, overlaps)
    is_kept = is_unbroken & (starts <= overlaps.start) & (overlaps.end <= ends)

    candidates = np.flatnonzero(is_kept)
    phrases = _target_phrases(
        options.target, overlaps.option[candidates], first[candidates], end[candidates]
    )
    numbered = zip(overlaps.forced_span[candidates].tolist(), phrases, strict=True)
    is_kept[candidates] = [phrase.lower() in allowed_phrases[number] for number, phrase in numbered]

    respects = np.ones(len(spans), bool)
    respects[overlaps.option[~is_kept]] = False
    return respects


def _find_overlaps(options: Hypotheses, spans: Array, forced_spans: Array) -> _Overlaps:
    """The overlaps with `forced_spans` [spans, 2], which are sorted and count the batch's words."""
    sentence_starts = options.source_starts()  # [options]
    firsts = np.searchsorted(forced_spans[:, 1], sentence_starts + spans[:, 0], "right")
    ends = np.searchsorted(forced_spans[:, 0], sentence_starts + spans[:, 1], "left")
    option = np.repeat(np.arange(len(spans)), ends - firsts)
    forced_span = concat_ranges(firsts, ends - firsts)
    start, end = forced_spans[forced_span].T - sentence_starts[option]
    return _Overlaps(option, forced_span, start, end)


def _linked_runs(options: Hypotheses, overlaps: _Overlaps) -> tuple[Array, Array, Array]:
    """For each overlap, the run of the option's target words that its forced span is linked to.

    Returns each run's start and end, and whether it has words and no link from outside the span.
    """
    links = options.links.take(overlaps.option)
    rows = links.row_ids()
    sources, targets = links.values.T.astype(np.int64)
    is_inside = (overlaps.start[rows] <= sources) & (sources < overlaps.end[rows])  # [links]

    first = options.target.codes.lengths[overlaps.option]
    end = np.zeros_like(first)
    np.minimum.at(first, rows[is_inside], targets[is_inside])
    np.maximum.at(end, rows[is_inside], targets[is_inside] + 1)

    is_intruder = ~is_inside & (first[rows] <= targets) & (targets < end[rows])
    is_unbroken = first < end
    is_unbroken[rows[is_intruder]] = False
    return first, end, is_unbroken


def _target_phrases(target: Text, rows: Array, starts: Array, ends: Array) -> list[str]:
    """A run of words from each of these rows, with a space between the words."""
    tokens = concat_ranges(target.codes.offsets[rows] + starts, ends - starts)
    runs = Ragged(target.codes.values[tokens], offsets_of(ends - starts))
    return joined_tokens(Text(runs, target.spellings)).to_pylist()
