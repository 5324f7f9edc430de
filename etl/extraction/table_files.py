"""A tokenised table's columns as text files, for a corpus that must still be parsed or cut."""

from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...schemas.protocols import Runner
from ...schemas.sentences import Trees
from ...schemas.settings import ExtractSettings
from ..formats.annotations.trees import parse_trees
from ..formats.lines.blocks import LineBlock
from ..formats.lines.pieces import CorpusPiece
from ..formats.tables.tokenised_corpus import TokenisedTable
from ..parsing.conllu import format_trees
from ..runtime.files.outputs import remove
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.runners.text_blocks import join_text, text_batch
from .annotated_corpus import parse_part


def write_table_files(
    corpus: TokenisedTable, paths: dict[str, UPath], settings: ExtractSettings, runner: Runner
) -> None:
    """Write a file for each of the table's roles. A faulty row is refused by its file and row."""
    spool = paths["target"].parent / "spool"
    pieces = corpus.cut(settings.shard_pairs, runner, spool)
    runner.each(partial(_write_piece, spool, settings), list(enumerate(pieces)))
    for role, path in paths.items():
        join_text([spool / role / shard_name(index) for index in range(len(pieces))], path)
    remove(spool)


def _write_piece(
    spool: UPath, settings: ExtractSettings, numbered: tuple[int, CorpusPiece]
) -> None:
    """On a worker, check a piece, and write its part of each file."""
    index, piece = numbered
    blocks = piece.read()
    parse_part(settings, blocks)
    for role, block in blocks.items():
        text = text_batch(_as_conllu(block)) if role == "trees" else block.to_arrow()
        write_batch(spool / role / shard_name(index), text)


def _as_conllu(block: LineBlock) -> bytes:
    """A block's trees as CoNLL-U. A faulty one, which is to be skipped, is empty."""
    rows = np.arange(len(block))
    sound_rows = pa.array(rows, mask=np.isin(rows, list(block.faults)))
    return format_trees(Trees.from_arrow(parse_trees(block).to_arrow().take(sound_rows))).encode()
