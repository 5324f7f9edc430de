"""The inputs of a job that decodes: source sentences from trees, text or standard input."""

import logging
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_blocks
from ...etl.formats.lines.openings import check_opening
from ...etl.parsing.parse_job import parse_file
from ...etl.parsing.parser import Parser
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.paths import fingerprint
from ...schemas.errors import DbicsError
from ...schemas.limits import MAX_LINE_BYTES, MAX_TOKENS
from ...schemas.manifest import GIVEN, NO_PARSER, UNICODE, Preprocessing
from ...schemas.protocols import Feature, Runner
from ...schemas.sentences import Trees
from ...schemas.settings import ParseSettings
from ..nbest.sources import SourceSentences
from .batches import batch_slices

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
LINE_COLUMN = "line"  # of a batch that was cut from text here: each sentence as it came

_BLOCK_LINES = 20_000  # lines of a text file that are checked and cut into tokens at once

JobSettings = TypeVar("JobSettings", bound=ParseSettings)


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

    def read(self, scratch: UPath, runner: Runner | None) -> Iterator[list[pa.RecordBatch]]:
        """The sentences as groups of batches, each with `Trees.to_arrow`'s columns and an `id`.

        A file is one group, so all of it is checked before any of it is decoded. Standard input
        gives a group whenever lines arrive. A file that needs a parser is parsed by the runner,
        in the `scratch` folder.
        """
        next_id = 0
        for tables in self._table_groups(scratch, runner):
            batches = []
            for table in tables:
                numbered = table.append_column("id", pa.array(next_id + np.arange(len(table))))
                sentence_lengths = table["heads"].value_lengths().to_numpy()
                batches += [numbered[rows] for rows in batch_slices(sentence_lengths)]
                next_id += len(table)
            yield batches

    def _table_groups(
        self, scratch: UPath, runner: Runner | None
    ) -> Iterable[list[pa.RecordBatch]]:
        """The groups that `read` gives, as tables of trees of any size."""
        if self.trees:
            return [[SourceSentences.read(self.trees, self.source).table]]
        assert self.source
        is_stream = str(self.source) == STANDARD_INPUT
        needs_parser = self.parsing.raw or bool(self.tree_readers)
        if needs_parser and self.parsing.parser != NO_PARSER and not is_stream:
            parse_file(self.source, scratch / "trees", scratch / "parsing", self.parsing, runner)
            return [[SourceSentences.read(scratch / "trees", None).table]]

        parser = Parser(self.parsing) if needs_parser else None
        if is_stream:
            return ([_trees_of_lines(block, parser, is_stream)] for block in _arriving_lines())
        blocks = read_blocks(self.source, _BLOCK_LINES)
        return [[_trees_of_lines(block, parser, is_stream) for block in blocks]]


def tree_readers(folders: Sequence[UPath], features: Sequence[Feature]) -> list[str]:
    """The folders of the models that need trees, given each folder's loaded feature."""
    models = zip(folders, features, strict=True)
    return [str(folder) for folder, feature in models if feature.needs_trees]


def with_recorded_preprocessing(
    settings: JobSettings, tables: UPath, named: Collection[str]
) -> JobSettings:
    """The settings, with the languages and the parser that the tables' text was prepared with.

    The fields that the user `named` stay as they are. The recorded parser's model is used only
    with that parser. Imported tables change nothing, since dbics never saw their text.
    """
    manifest = read_manifest(tables, "tables")
    is_imported = "data" not in manifest.inputs
    if is_imported:
        return settings
    recorded = Preprocessing.of(manifest)
    defaults = {"language": recorded.source_language, "target_language": recorded.target_language}
    if recorded.source_segmenter == UNICODE:
        defaults["segmenter"] = UNICODE
    names_another_parser = "parser" in named and settings.parser != recorded.parser
    if recorded.parser != GIVEN and not names_another_parser:
        defaults["parser"] = recorded.parser
        defaults["parser_model"] = recorded.parser_model
    open_fields = asdict(settings).keys() - set(named)
    return settings.with_overrides(
        {name: value for name, value in defaults.items() if value and name in open_fields}
    )


def input_fingerprints(files: dict[str, UPath], folders: Sequence[UPath]) -> dict[str, str]:
    """A fingerprint of each input file by its role, and one of the tables and models together.

    Standard input gets the time, so that no later job takes up the work that was done on it.
    """
    fingerprints = {}
    for role, path in files.items():
        fingerprints[role] = str(time.time()) if str(path) == STANDARD_INPUT else fingerprint(path)
    manifests = [read_manifest(folder, "tables", "model") for folder in folders]
    fingerprints["system"] = " ".join(manifest.fingerprint for manifest in manifests)
    return fingerprints


def _trees_of_lines(block: LineBlock, parser: Parser | None, is_stream: bool) -> pa.RecordBatch:
    """A table with a tree for each line. Without a parser it is flat, over the line's tokens.

    In a stream, a line that is too long is reported and counts as blank, so that the rest go on.
    """
    block.require_utf8()
    if parser:
        trees = parser.parse(block.lines.strings())
    else:
        trees = Trees.from_words(block.lines.tokenised())
    too_long = trees.heads.lengths > MAX_TOKENS
    detail = f"over {MAX_TOKENS} tokens"
    block.note_faults(too_long, block.records, "sentence too long", lambda _: detail)
    if is_stream and block.faults:
        for fault in block.faults.values():
            log.warning("%s; its translation is blank", fault)
        lines = block.lines._replace(end=np.where(too_long, block.lines.start, block.lines.end))
        return _trees_of_lines(replace(block, lines=lines, faults={}), parser, is_stream)
    block.raise_first()
    return trees.to_arrow().append_column(LINE_COLUMN, pa.array(block.lines.strings(), pa.string()))


def _arriving_lines() -> Iterator[LineBlock]:
    """Blocks of the whole lines that have arrived on standard input, without waiting for more."""
    stream: Any = sys.stdin.buffer
    first_line = 1
    for text in iter(stream.read1, b""):
        if not text.endswith(b"\n"):
            text += stream.readline(MAX_LINE_BYTES)
        if first_line == 1:
            text = text.removeprefix(BOM_UTF8)
            check_opening("standard input", text)
        block = LineBlock.of_lines("standard input", first_line, text.removesuffix(b"\n") + b"\n")
        too_long = block.lines.lengths > MAX_LINE_BYTES
        block.refuse(too_long, "line too long", f"over {MAX_LINE_BYTES:,} bytes")
        first_line += len(block)
        yield block
