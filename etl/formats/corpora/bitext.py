"""Reads sentence pairs from two files, or from one in fast_align's form: `source ||| target`."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....schemas.arrow import BITEXT
from ....schemas.limits import MAX_TOKENS
from ....schemas.ragged import Array
from ....schemas.sentences import Text
from ..lines.blocks import LineBlock
from ..usable_pairs import reasons_to_drop

_SEPARATOR = "|||"


def parse_bitext(
    blocks: dict[str, LineBlock], skip_bad: bool
) -> tuple[pa.RecordBatch, Counter[str]]:
    """Some lines of a corpus as a shard of `BITEXT`, with a count by reason of its unusable pairs.

    `blocks` holds either a `source` and a `target`, or one `bitext`. An unusable pair is emptied
    rather than left out, so that every line keeps its row.
    """
    for block in blocks.values():
        block.check_encoding()
    if "bitext" in blocks:
        sides = _split_pairs(blocks["bitext"])
    else:
        sides = [blocks[role].lines.tokenised() for role in ("source", "target")]
    return _shard(sides, reasons_to_drop(blocks.values(), sides, MAX_TOKENS, skip_bad))


def tokenised_at_blanks(pairs: pa.RecordBatch) -> tuple[pa.RecordBatch, Counter[str]]:
    """A batch of `TEXT_PAIRS` as a shard like `parse_bitext`'s. A line break parts tokens too."""
    sides = []
    for column in pairs.columns:
        lines = [text.replace("\r", " ").replace("\n", " ") + "\n" for text in column.to_pylist()]
        block = LineBlock.of_lines("", 1, "".join(lines).encode())
        sides.append(block.lines.tokenised())
    return _shard(sides, reasons_to_drop([], sides, MAX_TOKENS, skip_bad=False))


def _shard(sides: list[Text], reasons: Array) -> tuple[pa.RecordBatch, Counter[str]]:
    """Two sides as `BITEXT`, without the tokens of pairs that have a reason to be dropped."""
    is_usable = reasons == ""  # [pairs]
    columns = [_empty_unusable(side, is_usable).to_arrow() for side in sides]
    return pa.record_batch(columns, BITEXT), Counter(reasons[~is_usable])


def _split_pairs(block: LineBlock) -> list[Text]:
    """The source and the target: the tokens before and after the first `|||` of each line.

    The bars need no spaces around them. A line with tokens but no bars is noted as a fault.
    """
    lines = block.lines
    bars = pc.find_substring(lines.to_arrow(), _SEPARATOR).to_numpy()  # [lines]: or -1
    block.note_faults(
        (bars < 0) & (lines.stripped().lengths > 0),
        block.records,
        "malformed pair",
        lambda _: "expected source ||| target",
    )
    source_ends = np.where(bars < 0, lines.end, lines.start + bars)
    target_starts = np.minimum(source_ends + len(_SEPARATOR), lines.end)
    sides = [lines._replace(end=source_ends), lines._replace(start=target_starts)]
    return [side.tokenised() for side in sides]


def _empty_unusable(text: Text, is_usable: Array) -> Text:
    """The text with the tokens taken out of every sentence where the mask is false."""
    kept_tokens = is_usable[text.codes.row_ids()]
    return Text(text.codes.filter(kept_tokens), text.spellings)
