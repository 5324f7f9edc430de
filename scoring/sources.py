"""The source sentences of a list: their trees, and how the decoder counted their tokens."""

from __future__ import annotations

import logging
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from upath import UPath

from ..etl.readers.blocks import LineBlock, RecordEnds, each_line, each_paragraph
from ..etl.readers.parallel import ParallelFiles
from ..etl.readers.trees import check_words, parse_trees
from ..etl.runtime.files.parquet import as_batch
from ..etl.text.subwords import join_subwords
from ..schemas.errors import DbicsError
from ..schemas.limits import MAX_TOKENS
from ..schemas.ragged import Array, Ragged, offsets_of
from ..schemas.sentences import Trees

log = logging.getLogger(__name__)

_BLOCK_TREES = 5_000


@dataclass(frozen=True)
class SourceSentences:
    table: pa.RecordBatch  # as `Trees.to_arrow` gives it
    positions: Ragged  # for each token that the decoder read, its word's position in the tree

    @classmethod
    def read(cls, trees: UPath, source: UPath | None) -> SourceSentences:
        files: dict[str, tuple[UPath, RecordEnds]] = {"trees": (trees, each_paragraph)}
        if source:
            files["source"] = source, each_line
        parts = [_parse(blocks) for blocks in ParallelFiles(files, _BLOCK_TREES)]
        if not parts:
            raise DbicsError(f"{trees} holds no trees")
        table = as_batch(pa.Table.from_batches(parts))
        return cls(table.drop_columns("positions"), Ragged.from_arrow(table["positions"]))

    @property
    def count(self) -> int:
        return len(self.table)

    @property
    def in_pieces(self) -> bool:
        return len(self.positions.values) != self.table["heads"].offsets[-1].as_py()

    def trees(self, ids: Array) -> Trees:
        return Trees.from_arrow(self.table.take(ids))


def _parse(blocks: dict[str, LineBlock]) -> pa.RecordBatch:
    for block in blocks.values():
        block.require_utf8()
    block = blocks["trees"]
    if "source" in blocks:
        pieces = blocks["source"].lines.tokenised()
        words, starts = join_subwords(pieces)
        trees = parse_trees(block, words)
        check_words(block, trees.words, words, blocks["source"].path)
        first_words = np.repeat(words.codes.offsets[:-1], pieces.codes.lengths)
        positions = pieces.codes.with_values(offsets_of(starts)[1:] - 1 - first_words)
    else:
        trees = parse_trees(block)
        positions = trees.heads.with_values(trees.heads.positions())
    block.refuse(trees.heads.lengths > MAX_TOKENS, "tree too long", f"over {MAX_TOKENS} words")
    column = positions.with_values(positions.values.astype(np.int32)).to_arrow()
    return trees.to_arrow().append_column("positions", column)
