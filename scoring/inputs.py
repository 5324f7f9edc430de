"""Source sentences as batches of trees: from trees, from text, or from standard input."""

import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from ..etl.parsing.parse_job import parse_file
from ..etl.parsing.parsers import prepare_parser
from ..etl.parsing.stages import parse_lines
from ..etl.readers.blocks import LineBlock, each_paragraph, read_blocks
from ..etl.readers.trees import parse_trees
from ..schemas.errors import DbicsError
from ..schemas.limits import MAX_LINE_BYTES, MAX_TOKENS
from ..schemas.protocols import Runner
from ..schemas.sentences import Text, Trees
from ..schemas.settings import ParseSettings
from .sources import SourceSentences

STANDARD_INPUT = "-"

_BATCH_WORDS = 600  # a network's rows for these take about 50 MB
_BLOCK_LINES = 20_000


@dataclass(frozen=True)
class SourceInput:
    trees: UPath | None
    source: UPath | None
    parsing: ParseSettings
    needs_trees: bool

    def __post_init__(self) -> None:
        if not self.trees and not self.source:
            raise DbicsError("give the sentences as --trees, or their text as --source")
        if self.trees and self.parsing.raw:
            raise DbicsError("--raw is for --source without --trees")
        if self.parses and not self.parsing.language:
            cause = "--raw text" if self.parsing.raw else "a model reads trees, so the text"
            raise DbicsError(f"{cause} must be parsed: give --language, or give --trees")

    @property
    def parses(self) -> bool:
        return not self.trees and (self.needs_trees or self.parsing.raw)

    def read(self, scratch: UPath, runner: Runner | None) -> Iterator[list[pa.RecordBatch]]:
        """A file's batches all at once, after it has been checked; a stream's as they come."""
        first = 0
        for tables in self._tables(scratch, runner):
            batches = []
            for table in tables:
                ids = pa.array(np.arange(len(table)) + first)
                batches += _batches(table.append_column("id", ids))
                first += len(table)
            yield batches

    def _tables(self, scratch: UPath, runner: Runner | None) -> Iterator[list[pa.RecordBatch]]:
        if self.trees:
            yield [SourceSentences.read(self.trees, self.source).table]
            return
        assert self.source
        if str(self.source) == STANDARD_INPUT:
            if self.parses:
                prepare_parser(self.parsing, trees=True)
            yield from ([self._of_block(block)] for block in _arriving_lines())
        elif self.parses:
            parse_file(self.source, scratch / "trees", scratch / "parsing", self.parsing, runner)
            yield [SourceSentences.read(scratch / "trees", None).table]
        else:
            yield [self._of_block(block) for block in read_blocks(self.source, _BLOCK_LINES)]

    def _of_block(self, block: LineBlock) -> pa.RecordBatch:
        block.require_utf8()
        if self.parses:
            conllu = LineBlock.from_arrow(block.path, parse_lines(self.parsing, block.to_arrow()))
            conllu.records = np.append(0, each_paragraph(conllu.lines))
            trees = parse_trees(conllu)
        else:
            words = block.lines.tokenised()
            roots = words.codes.with_values(np.zeros_like(words.codes.values))
            trees = Trees(words, roots, Text(roots, ["_"]), Text(roots, ["_"]))
        too_long = trees.heads.lengths > MAX_TOKENS
        block.refuse(too_long, "sentence too long", f"over {MAX_TOKENS} tokens")
        return trees.to_arrow()


def _arriving_lines() -> Iterator[LineBlock]:
    stream: Any = sys.stdin.buffer
    first_line = 1
    while text := stream.read1():
        text += b"" if text.endswith(b"\n") else stream.readline(MAX_LINE_BYTES)
        text = text.removeprefix(BOM_UTF8) if first_line == 1 else text
        block = LineBlock.of_lines("standard input", first_line, text.removesuffix(b"\n") + b"\n")
        too_long = block.lines.lengths > MAX_LINE_BYTES
        block.refuse(too_long, "line too long", f"over {MAX_LINE_BYTES:,} bytes")
        first_line += len(block)
        yield block


def _batches(table: pa.RecordBatch) -> list[pa.RecordBatch]:
    words = np.cumsum(table["heads"].value_lengths().to_numpy() + 1)
    cuts = [0, *np.flatnonzero(np.diff(words // _BATCH_WORDS)) + 1, len(table)]
    return [table[start:end] for start, end in pairwise(cuts)]
