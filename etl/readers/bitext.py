"""Sentence pairs in two files, or in one as fast_align takes them: `source ||| target`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.arrow import BITEXT
from ...schemas.limits import MAX_TOKENS
from ...schemas.sentences import Text
from ...schemas.settings import CorpusSettings
from .annotated_corpus import reasons_to_drop
from .blocks import LineBlock, each_line
from .parallel import ParallelFiles


def read_bitext(
    files: dict[str, UPath], settings: CorpusSettings
) -> Iterator[tuple[pa.RecordBatch, Counter[str]]]:
    """BITEXT from `source` and `target`, or from `bitext`, and why some pairs were emptied."""
    roles = {role: (path, each_line) for role, path in files.items()}
    for blocks in ParallelFiles(roles, settings.shard_pairs):
        for block in blocks.values():
            block.check_encoding()
        sides = [block.lines.tokenised() for block in blocks.values()]
        if "bitext" in blocks:
            sides = _split_at_bars(blocks["bitext"], sides[0])
        reasons = reasons_to_drop(blocks.values(), sides, MAX_TOKENS, settings.skip_bad)
        usable = [
            s._replace(codes=s.codes.filter((reasons == "")[s.codes.row_ids()])) for s in sides
        ]
        pairs = pa.record_batch([side.to_arrow() for side in usable], BITEXT)
        yield pairs, Counter(reasons[reasons != ""])


def _split_at_bars(block: LineBlock, text: Text) -> list[Text]:
    """Only the first `|||` of a line splits it."""
    is_bars = text.map_tokens(np.array([word == "|||" for word in text.spellings], bool))
    lines, positions = text.codes.row_ids(), text.codes.positions()
    first = text.codes.lengths
    np.minimum.at(first, lines[is_bars.values], positions[is_bars.values])
    block.reject_where(
        (first == text.codes.lengths) & (first > 0),
        block.records,
        "malformed pair",
        lambda _: "expected source ||| target",
    )
    parts = positions < first[lines], positions > first[lines]
    return [text._replace(codes=text.codes.filter(part)) for part in parts]
