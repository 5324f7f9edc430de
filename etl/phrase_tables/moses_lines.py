"""Parses and checks the lines of Moses's phrase table and reordering table, a block at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ..formats.annotations.pharaoh import (
    MALFORMED,
    format_pharaoh,
    links_out_of_range,
    parse_pharaoh,
)
from ..formats.lines.blocks import LineBlock
from ..formats.lines.spans import ByteSpans
from ..runtime.columns import as_floats, as_vectors, join_columns
from ..runtime.hashes import hash_strings
from ..text.spelling import normalised
from .columns import COUNTS_WIDTH, REORDERING_WIDTH, SCORES_WIDTH
from .layout import MORE_SCORES, ReorderingModel
from .spelling import spell_sentences

_PHRASE_LINE = "source ||| target ||| {} probabilities, as on the first line ||| links ||| counts"
_REORDERING_LINE = "source ||| target ||| {} probabilities, as for {}"
_SCORE_FIELD = 2  # in either table


def count_scores(block: LineBlock) -> int:
    """The number of probabilities on the first line of either table, which must have some."""
    first = block.part(0, 1)
    count = len(_split_fields(first, count=3)[_SCORE_FIELD].split()[0].start)
    detail = "expected source ||| target ||| probabilities"
    first.refuse(np.array([count == 0]), "malformed table", detail)
    return count


def parse_phrase_pairs(score_count: int, block: LineBlock) -> tuple[pa.RecordBatch, Text]:
    """The PHRASE_PAIRS in a block of lines, with any MORE_SCORES, and their sources' words.

    The orientations' probabilities are 1, as are the counts in a block where a line lacks them.
    """
    source_field, target_field, score_field, link_field, count_field = _split_fields(block, count=5)
    source = normalised(source_field.tokenised(), keep_case=True)
    target = normalised(target_field.tokenised(), keep_case=True)
    line_format = _PHRASE_LINE.format(score_count)
    scores = np.ones((len(block), max(score_count, SCORES_WIDTH)), np.float32)
    scores[:, :score_count] = _parse_numbers(block, score_field, score_count, line_format)
    has_both_sides = (source.codes.lengths > 0) & (target.codes.lengths > 0)
    block.refuse(~has_both_sides, "malformed table", "a phrase is empty")
    links = _parse_links(block, link_field, source.codes.lengths, target.codes.lengths)

    if (np.diff(count_field.split()[1]) == COUNTS_WIDTH).all():  # old releases write only two
        counts = _parse_numbers(block, count_field, COUNTS_WIDTH, line_format)
    else:
        counts = np.ones((len(block), COUNTS_WIDTH), np.float32)

    source_phrases = spell_sentences(source)
    columns = {
        "key": hash_strings(source_phrases),
        "source": source_phrases,
        "target": spell_sentences(target),
        "tags": pa.repeat("", len(block)),
        "links": format_pharaoh(links),
        "scores": as_vectors(np.ascontiguousarray(scores[:, :SCORES_WIDTH])),
        "reordering": as_vectors(np.ones((len(block), REORDERING_WIDTH), np.float32)),
        "counts": as_vectors(counts),
    }
    pairs = pa.record_batch(columns, PHRASE_PAIRS)
    if score_count > SCORES_WIDTH:
        more_scores = np.ascontiguousarray(scores[:, SCORES_WIDTH:])
        pairs = pairs.append_column(MORE_SCORES, as_vectors(more_scores))
    return pairs, source


def parse_reordering(model: ReorderingModel, block: LineBlock) -> pa.RecordBatch:
    """A block of the reordering table: each line's `key`, `pair` hash and `reordering` column."""
    source_field, target_field, probability_field = _split_fields(block, count=3)
    line_format = _REORDERING_LINE.format(model.width, model.name)
    probabilities = _parse_numbers(block, probability_field, model.width, line_format)
    reordering = np.ones((len(block), REORDERING_WIDTH), np.float32)
    for position, score in enumerate(model.score_indices):
        if score is not None:
            reordering[:, position] = probabilities[:, score]
    sources = spell_sentences(normalised(source_field.tokenised(), keep_case=True))
    targets = spell_sentences(normalised(target_field.tokenised(), keep_case=True))
    columns = {
        "key": hash_strings(sources),
        "pair": hash_pairs(sources, targets),
        "reordering": as_vectors(reordering),
    }
    return pa.record_batch(columns)


def hash_pairs(sources: pa.Array, targets: pa.Array) -> Array:
    """A hash of each phrase pair, by which its lines in the two tables find each other."""
    return hash_strings(join_columns(sources, "\t", targets))


def _split_fields(block: LineBlock, count: int) -> list[ByteSpans]:
    """The first `count` of the fields that `|||` divides each line into. Absent ones are empty."""
    block.require_utf8()
    padded_lines = join_columns(block.lines.to_arrow(), " |||" * count)
    split_lines = pc.split_pattern(padded_lines, "|||")
    fields = [pc.list_element(split_lines, index) for index in range(count)]
    return [ByteSpans.from_arrow(field).stripped() for field in fields]


def _parse_numbers(block: LineBlock, field: ByteSpans, width: int, line_format: str) -> Array:
    """A field's numbers as float32 [lines, width]. Each must be finite and not negative.

    `line_format` is what an error says that the line should look like.
    """
    tokens, offsets = field.split()
    block.refuse(np.diff(offsets) != width, "malformed table", f"expected {line_format}")
    numbers = as_floats(tokens.to_arrow()).reshape(-1, width)
    in_range: Any = ((numbers >= 0) & (numbers < np.finfo(np.float32).max)).all(axis=1)
    block.refuse(~in_range, "malformed table", "expected numbers that are not negative, not logs")
    return numbers.astype(np.float32)


def _parse_links(
    block: LineBlock, field: ByteSpans, source_lengths: Array, target_lengths: Array
) -> Ragged:
    """A field's links as [links, 2] for each line. Any that it has must lie within its phrases."""
    links, malformed = parse_pharaoh(field)
    block.refuse(malformed, *MALFORMED)
    is_stray = links_out_of_range(links, source_lengths, target_lengths)  # [links]
    has_stray = links.with_values(is_stray).sums() > 0  # [lines]
    block.refuse(has_stray, "link out of range", "links are source-target, counting from 0")
    return links
