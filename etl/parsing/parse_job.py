"""`parse`: a text file to its trees."""

from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ParseSettings
from ..formats.lines.blocks import LineBlock
from ..formats.lines.shards import shard_lines
from ..runtime.files.output_names import check_output_name
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import PathLike, as_path, fingerprints
from ..runtime.files.workspace import file_workspace
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from .conllu import format_conllu
from .parser import worker_parser
from .pipelines import prepare_parser


@takes_overwrite
def parse(
    *, source: PathLike, out: PathLike, runner: Runner | None = None, **settings: Any
) -> None:
    """Write a CoNLL-U tree for each line. Other keywords are fields of `ParseSettings`."""
    parse_settings = ParseSettings().with_overrides(settings)
    source = as_path(source)
    out = as_path(out)
    check_output_name(out)
    inputs = fingerprints({"source": source}, runner or LocalRunner())
    plan = Manifest(kind="trees", settings=asdict(parse_settings), inputs=inputs)
    with file_workspace(out, plan, [source]) as workspace:
        scratch = workspace.scratch
        join_text(parse_to_shards(source, scratch / "trees", scratch, parse_settings, runner), out)


def parse_to_shards(
    source: UPath,
    folder: UPath,
    scratch: UPath,
    settings: ParseSettings,
    runner: Runner | None,
    skip_bad: bool = False,
) -> list[UPath]:
    """Parse each line of `source` into shards of CoNLL-U text in a folder, and return their paths.

    With `skip_bad`, a line that is not UTF-8 gives an empty tree instead of an error.
    """
    runner = prepare_workers(settings, runner, trees=True)
    line_shards = shard_lines(source, scratch / "lines", runner, skip_bad)
    stage = partial(_parse_block, settings)
    return runner.map(stage, line_shards, folder, processes=True)


def prepare_workers(settings: ParseSettings, runner: Runner | None, trees: bool) -> Runner:
    """Fetch the parser's model, and return the runner whose workers will load it.

    Unless a runner is given, there is a worker for each core, or a single one for a GPU.
    """
    on_gpu = prepare_parser(settings, trees)
    return runner or LocalRunner(1 if on_gpu else None)


def _parse_block(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a block of lines to their trees. A tree's `sent_id` is its line's number."""
    block = LineBlock.from_arrow("", batch)
    sentences, analyses = worker_parser(settings, trees=True).analyse_lines(block.lines.strings())
    line_numbers = range(block.first_line, block.first_line + len(block))
    paragraphs = map(format_conllu, line_numbers, sentences, analyses)
    return text_batch("".join(paragraphs).encode())
