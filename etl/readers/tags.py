"""A tagger's output for the target text: a line of tags for each sentence, or CoNLL-U."""

from ...schemas.ragged import Array, Ragged
from ...schemas.sentences import Text
from ..text.spans import ByteSpans
from .blocks import LineBlock, each_line, each_paragraph
from .conll import parse_conll


def each_tagged_sentence(lines: ByteSpans) -> Array:
    return each_paragraph(lines) if _is_conll(lines) else each_line(lines)


def parse_tags(block: LineBlock | None, target: Text, target_path: str) -> Text:
    """A tag for each target word, or none at all without a block."""
    if block is None:
        return Text(Ragged.empty(target.codes.row_count), [])
    conll = _is_conll(block.lines)
    tags = parse_conll(block, need_heads=False)[0].tags if conll else block.lines.tokenised()
    found, wanted = tags.codes.lengths, target.codes.lengths
    block.reject_where(
        found != wanted,
        block.records,
        "tags differ from target",
        lambda at: f"{found[at]} tags, and the line of {target_path} has {wanted[at]} words",
    )
    return tags


def _is_conll(lines: ByteSpans) -> bool:
    opening = lines.take(slice(100)).strings()
    return any(line.startswith(("1\t", "# sent_id")) for line in opening)
