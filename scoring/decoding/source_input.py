"""The inputs of a job that decodes: source sentences from trees, text or standard input."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, arriving_blocks, read_blocks
from ...etl.formats.lines.shards import shard_lines
from ...etl.parsing.parse_job import prepare_workers
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.parquet import read_batch
from ...etl.runtime.files.paths import STANDARD_INPUT, fingerprint, read_once_fingerprint
from ...etl.writing.tokeniser import Tokeniser
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_TOKENS
from ...schemas.manifest import NO_PARSER
from ...schemas.protocols import Feature, Runner
from ...schemas.sentences import Trees
from ...schemas.settings import ParseSettings
from ..nbest.sources import SourceSentences
from .batches import batch_slices

log = logging.getLogger(__name__)

LINE_COLUMN = "line"  # of a batch that was cut from text here: each sentence as it came

_BLOCK_LINES = 20_000  # lines of a text file that are checked and cut into tokens at once


LinesToTrees = Callable[[Sequence[str]], Trees]  # it must pickle


@dataclass(frozen=True, kw_only=True)
class SourceInput:
    """Where a job's source sentences come from, and how text becomes trees.

    Building it refuses inputs that cannot serve the models, before anything is read.
    """

    trees: UPath | None
    source: UPath | None  # a text file, or STANDARD_INPUT
    parsing: ParseSettings
    tree_readers: Sequence[str]  # the names of the models that need real trees

    def __post_init__(self) -> None:
        """Refuse flags that are missing or that contradict each other."""
        if not self.trees and not self.source:
            raise DbicsError("give the sentences as --trees, or their text as --source")
        if self.trees:
            if self.parsing.raw:
                raise DbicsError("--raw is for --source without --trees")
            return
        if self.tree_readers:
            cause = f"a model reads trees ({', '.join(self.tree_readers)})"
            if self.parsing.parser == NO_PARSER:
                raise DbicsError(f"{cause}, but the parser is none: give --trees, or a --parser")
            if not self.parsing.language:
                raise DbicsError(
                    f"{cause}, so the text must be parsed: give --language, or give --trees"
                )
        if self.parsing.raw and not self.parsing.language:
            raise DbicsError("--raw text must be tokenised: give --language, or give --trees")

    @property
    def reading(self) -> ParseSettings:
        """The settings by which the text is read. Only raw text and tree readers need a parser."""
        if self.trees or not (self.parsing.raw or self.tree_readers):
            return replace(self.parsing, parser=NO_PARSER)
        return self.parsing

    def read(
        self, scratch: UPath, runner: Runner | None, parse: LinesToTrees | None = None
    ) -> Iterator[list[pa.RecordBatch]]:
        """The sentences as groups of batches, each with `Trees.to_arrow`'s columns and an `id`.

        A file is one group, so all of it is checked before any of it is decoded. Standard input
        gives a group whenever lines arrive. `parse` gives the trees of lines, by default over their
        plain tokens. If that takes a parser, the runner does it in the `scratch` folder.
        """
        next_id = 0
        for tables in self._table_groups(scratch, runner, parse or Tokeniser(self.reading).parse):
            batches = []
            for table in tables:
                numbered = table.append_column("id", pa.array(next_id + np.arange(len(table))))
                sentence_lengths = table["heads"].value_lengths().to_numpy()
                batches += [numbered[rows] for rows in batch_slices(sentence_lengths)]
                next_id += len(table)
            yield batches

    def _table_groups(
        self, scratch: UPath, runner: Runner | None, parse: LinesToTrees
    ) -> Iterable[list[pa.RecordBatch]]:
        """The groups that `read` gives, as tables of trees of any size."""
        if self.trees:
            return [[SourceSentences.read(self.trees, self.source).table]]
        assert self.source
        if str(self.source) == STANDARD_INPUT:
            return ([_trees_of_lines(block, parse, is_stream=True)] for block in arriving_blocks())
        if self.reading.parser == NO_PARSER:
            blocks = read_blocks(self.source, _BLOCK_LINES)
            return [[_trees_of_lines(block, parse, is_stream=False) for block in blocks]]

        runner = prepare_workers(self.reading, runner, trees=True)
        line_shards = shard_lines(self.source, scratch / "lines", runner, skip_bad=False)
        stage = partial(_parse_shard, str(self.source), parse)
        tree_shards = runner.map(stage, line_shards, scratch / "trees", processes=True)
        return [[pa.concat_batches(list(map(read_batch, tree_shards)))] if tree_shards else []]


def tree_readers(folders: Sequence[UPath], features: Sequence[Feature]) -> list[str]:
    """The folders of the models that need trees, given each folder's loaded feature."""
    models = zip(folders, features, strict=True)
    return [str(folder) for folder, feature in models if feature.needs_trees]


def input_fingerprints(files: dict[str, UPath], folders: Sequence[UPath]) -> dict[str, str]:
    """A fingerprint of each input file by its role, and one of the tables and models together.

    No later job takes up the work that was done on standard input.
    """
    fingerprints = {}
    for role, path in files.items():
        is_piped = str(path) == STANDARD_INPUT
        fingerprints[role] = read_once_fingerprint() if is_piped else fingerprint(path)
    manifests = [read_manifest(folder, "tables", "model") for folder in folders]
    fingerprints["system"] = " ".join(manifest.fingerprint for manifest in manifests)
    return fingerprints


def _parse_shard(path: str, parse: LinesToTrees, lines: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a block of a file's lines to their trees."""
    return _trees_of_lines(LineBlock.from_arrow(path, lines), parse, is_stream=False)


def _trees_of_lines(block: LineBlock, parse: LinesToTrees, is_stream: bool) -> pa.RecordBatch:
    """A table with each line and its tree.

    In a stream, a line that is too long is reported and counts as blank, so that the rest go on.
    """
    block.require_utf8()
    trees = parse(block.lines.strings())
    too_long = trees.heads.lengths > MAX_TOKENS
    detail = f"over {MAX_TOKENS} tokens"
    block.note_faults(too_long, block.records, "sentence too long", lambda _: detail)
    if is_stream and block.faults:
        for fault in block.faults.values():
            log.warning("%s; its translation is blank", fault)
        lines = block.lines._replace(end=np.where(too_long, block.lines.start, block.lines.end))
        return _trees_of_lines(replace(block, lines=lines, faults={}), parse, is_stream)
    block.raise_first()
    return trees.to_arrow().append_column(LINE_COLUMN, pa.array(block.lines.strings(), pa.string()))
