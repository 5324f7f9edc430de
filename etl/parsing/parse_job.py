"""`parse` and `tokenize`: a text file to its trees, or to Moses's tokens and their tags."""

import logging
from dataclasses import asdict
from functools import partial
from typing import Any

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ParseSettings, TagSettings
from ..formats.lines.blocks import LineBlock, read_blocks
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import PathLike, as_path, check_not_an_input, fingerprint
from ..runtime.files.workspace import file_workspace
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from .pipelines import prepare_parser
from .stages import parse_lines, tag_lines, tokenise_lines

log = logging.getLogger(__name__)

_SHARD_LINES = 1_000  # few, because parsing is slow and a shard is what one worker takes on


def parse(
    *, source: PathLike, out: PathLike, runner: Runner | None = None, **settings: Any
) -> None:
    """Write a CoNLL-U tree for each line. Other keywords are fields of `ParseSettings`."""
    parse_settings = ParseSettings().with_overrides(settings)
    source = as_path(source)
    out = as_path(out)
    inputs = {"source": fingerprint(source)}
    plan = Manifest(kind="trees", settings=asdict(parse_settings), inputs=inputs)
    with file_workspace(out, plan, [source]) as workspace:
        parse_file(source, out, workspace.scratch, parse_settings, runner)


def tokenize(
    *,
    source: PathLike,
    out: PathLike,
    tags: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> None:
    """Write each line in tokens and, if `tags` is given, a line of their tags to it.

    Other keywords are fields of `TagSettings`.
    """
    # The tagger takes a parser's settings. `raw` stays off, since it is given Moses's tokens.
    tag_settings = ParseSettings(**asdict(TagSettings().with_overrides(settings)))
    language = tag_settings.language
    source = as_path(source)
    out = as_path(out)
    if not language:
        raise DbicsError("tokenising needs the text's language, such as --language en")
    if tags:  # a tagger that cannot run is refused before any work is done
        check_not_an_input(as_path(tags), [source, out])
        tag_runner = _prepare_workers(tag_settings, runner, trees=False)

    inputs = {"source": fingerprint(source)}
    plan = Manifest(kind="tokens", settings=asdict(tag_settings), inputs=inputs)
    with file_workspace(out, plan, [source]) as workspace:
        scratch = workspace.scratch
        token_shards = _tokenise_to_shards(source, scratch, tag_settings, runner, skip_bad=False)
        if tags:
            stage = partial(tag_lines, tag_settings)
            tag_shards = tag_runner.map(stage, token_shards, scratch / "tags", processes=True)
            join_text(tag_shards, as_path(tags))
        join_text(token_shards, out)


def parse_file(
    source: UPath,
    out: UPath,
    scratch: UPath,
    settings: ParseSettings,
    runner: Runner | None,
    skip_bad: bool = False,
) -> None:
    """Parse each line of `source` into the CoNLL-U file `out`, keeping shards under `scratch`.

    With `skip_bad`, a line that is not UTF-8 gives an empty tree instead of an error.
    """
    runner = _prepare_workers(settings, runner, trees=True)
    line_shards = _shard_lines(source, scratch / "lines", skip_bad)
    stage = partial(parse_lines, settings)
    tree_shards = runner.map(stage, line_shards, scratch / "trees", processes=True)
    join_text(tree_shards, out)


def tokenise_file(
    source: UPath, out: UPath, scratch: UPath, language: str, runner: Runner | None, skip_bad: bool
) -> None:
    """Write each line of `source` to `out` in Moses's tokens, keeping shards under `scratch`.

    With `skip_bad`, a line that is not UTF-8 gives an empty line instead of an error.
    """
    settings = TagSettings(language=language)
    token_shards = _tokenise_to_shards(source, scratch, settings, runner, skip_bad)
    join_text(token_shards, out)


def _tokenise_to_shards(
    source: UPath, scratch: UPath, settings: TagSettings, runner: Runner | None, skip_bad: bool
) -> list[UPath]:
    """Tokenise a file into shards under `scratch`, and return their paths."""
    runner = runner or LocalRunner()
    line_shards = _shard_lines(source, scratch / "lines", skip_bad)
    stage = partial(tokenise_lines, settings)
    return runner.map(stage, line_shards, scratch / "tokens", processes=True)


def _prepare_workers(settings: ParseSettings, runner: Runner | None, trees: bool) -> Runner:
    """Fetch the parser's model, and return the runner whose workers will load it.

    Unless a runner is given, there is a worker for each core, or a single one for a GPU.
    """
    on_gpu = prepare_parser(settings, trees)
    return runner or LocalRunner(1 if on_gpu else None)


def _shard_lines(source: UPath, folder: UPath, skip_bad: bool) -> list[UPath]:
    """Copy a text file into shards in a folder, and return their paths.

    This checks the whole file before any of it is parsed. A line that is not UTF-8 is an error,
    or with `skip_bad` becomes an empty line.
    """
    shards: list[UPath] = []
    skipped = 0
    for block in read_blocks(source, _SHARD_LINES):
        block.check_encoding()
        if not skip_bad:
            block.raise_first()
        skipped += len(block.faults)
        shard = folder / shard_name(len(shards))
        write_batch(shard, text_batch(_text_without_faults(block), block.first_line))
        shards.append(shard)
    if skipped:
        log.warning("%d lines of %s are not UTF-8, and count as empty", skipped, source)
    return shards


def _text_without_faults(block: LineBlock) -> bytes:
    """A block's lines, each ended by a line feed, with every faulty line left empty."""
    lines = block.lines.to_arrow().to_pylist()
    for faulty_line in block.faults:
        lines[faulty_line] = b""
    return b"".join(line + b"\n" for line in lines)
