"""Reads a tagger's output for the target text: a line of tags for each sentence, or CoNLL-U."""

from ....schemas.ragged import Array, Ragged
from ....schemas.sentences import Text
from ..lines.blocks import LineBlock, each_line, each_paragraph
from ..lines.spans import ByteSpans
from .conll import parse_conll

_FORMAT_SAMPLE_LINES = 100  # enough to get past the comments that may open a CoNLL-U file
_CONLL_LINE_OPENINGS = ("1\t", "# sent_id")


def each_tagged_sentence(lines: ByteSpans) -> Array:
    """The `RecordEnds` of a file of tags: a paragraph each in CoNLL-U, and else a line each."""
    return each_paragraph(lines) if _is_conll(lines) else each_line(lines)


def parse_tags(block: LineBlock | None, target: Text, target_path: str) -> Text:
    """The tags of each target sentence, or no tags at all if there is no block to read them from.

    A sentence that has not exactly one tag for each word is noted as a fault in the block.
    """
    if block is None:
        return Text(Ragged.empty(target.codes.row_count), [])
    if _is_conll(block.lines):
        trees, _ = parse_conll(block, need_heads=False)
        tags = trees.tags
    else:
        tags = block.lines.tokenised()
    tag_counts = tags.codes.lengths
    word_counts = target.codes.lengths
    block.note_faults(
        tag_counts != word_counts,
        block.records,
        "tags differ from target",
        lambda record: (
            f"{tag_counts[record]} tags, "
            f"and the line of {target_path} has {word_counts[record]} words"
        ),
    )
    return tags


def _is_conll(lines: ByteSpans) -> bool:
    """Whether one of the first lines is a CoNLL-U sentence's first word or its `sent_id`."""
    sample = lines.take(slice(_FORMAT_SAMPLE_LINES)).strings()
    return any(line.startswith(_CONLL_LINE_OPENINGS) for line in sample)
