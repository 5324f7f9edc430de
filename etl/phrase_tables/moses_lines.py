"""Parses and checks the lines of Moses's phrase table and reordering table, a block at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...schemas.arrow import PHRASE_PAIRS
from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ..readers.blocks import LineBlock
from ..readers.pharaoh import MALFORMED, format_pharaoh, links_out_of_range, parse_pharaoh
from ..runtime.hashes import hash_strings
from ..text.columns import as_floats, as_vectors, join_columns
from ..text.spans import ByteSpans
from ..text.spelling import normalised
from .columns import COUNTS_WIDTH, REORDERING_WIDTH, SCORES_WIDTH
from .spelling import spell_sentences

_PHRASE_LINE = "source ||| target ||| four probabilities ||| links ||| counts"
_REORDERING_LINE = "source ||| target ||| eight probabilities, as for hier-mslr-bidirectional-fe"


def parse_phrase_pairs(blocks: dict[str, LineBlock]) -> tuple[pa.RecordBatch, Text]:
    """The PHRASE_PAIRS in a block of lines, and the words of their source phrases.

    `blocks` has the lines of the "phrase_table", and perhaps the same lines of the "reordering"
    table. Without those the orientations' probabilities are 1, as are the counts in a block where
    a line lacks them.
    """
    block = blocks["phrase_table"]
    source_field, target_field, score_field, link_field, count_field = _split_fields(block, count=5)
    source = normalised(source_field.tokenised(), keep_case=True)
    target = normalised(target_field.tokenised(), keep_case=True)
    scores = _parse_numbers(block, score_field, SCORES_WIDTH, _PHRASE_LINE)
    links = _parse_links(block, link_field, source.codes.lengths, target.codes.lengths)

    if "reordering" in blocks:
        reordering = _parse_reordering(blocks["reordering"], block, source_field, target_field)
    else:
        reordering = np.ones((len(block), REORDERING_WIDTH), np.float32)

    if count_field.lengths.all():
        counts = _parse_numbers(block, count_field, COUNTS_WIDTH, _PHRASE_LINE)
    else:
        counts = np.ones((len(block), COUNTS_WIDTH), np.float32)

    source_phrases = spell_sentences(source)
    columns = {
        "key": hash_strings(source_phrases),
        "source": source_phrases,
        "target": spell_sentences(target),
        "tags": pa.repeat("", len(block)),
        "links": format_pharaoh(links),
        "scores": as_vectors(scores),
        "reordering": as_vectors(reordering),
        "counts": as_vectors(counts),
    }
    return pa.record_batch(columns, PHRASE_PAIRS), source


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
    """A field's links as [links, 2] for each line. It must have some, all within its phrases."""
    links, malformed = parse_pharaoh(field)
    block.refuse(malformed, *MALFORMED)
    block.refuse(links.lengths == 0, "no links", f"expected {_PHRASE_LINE}")
    is_stray = links_out_of_range(links, source_lengths, target_lengths)  # [links]
    has_stray = links.with_values(is_stray).sums() > 0  # [lines]
    block.refuse(has_stray, "link out of range", "links are source-target, counting from 0")
    return links


def _parse_reordering(
    block: LineBlock, phrase_block: LineBlock, sources: ByteSpans, targets: ByteSpans
) -> Array:
    """The probabilities in a block of the reordering table, as [lines, REORDERING_WIDTH].

    Its phrases must be the `sources` and `targets` that `phrase_block` has on the same lines.
    """
    source_field, target_field, probability_field = _split_fields(block, count=3)
    probabilities = _parse_numbers(block, probability_field, REORDERING_WIDTH, _REORDERING_LINE)
    detail = f"{phrase_block.path} has another pair on this line"
    block.refuse(_fields_differ(source_field, sources), "tables differ", detail)
    block.refuse(_fields_differ(target_field, targets), "tables differ", detail)
    return probabilities


def _fields_differ(field: ByteSpans, other_field: ByteSpans) -> Array:
    """For each line, whether two fields have different bytes."""
    return hash_strings(field.to_arrow()) != hash_strings(other_field.to_arrow())
