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
from ..readers.blocks import read_blocks
from ..runtime.files.parquet import shard_name, write_batch
from ..runtime.files.paths import PathLike, as_path, check_not_an_input, fingerprint
from ..runtime.files.workspace import file_workspace
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from .parsers import prepare_parser
from .stages import parse_lines, tag_lines, tokenise_lines

log = logging.getLogger(__name__)

_SHARD_LINES = 1_000


def parse(
    *, source: PathLike, out: PathLike, runner: Runner | None = None, **settings: Any
) -> None:
    """Write a CoNLL-U tree for each line. Other keywords are fields of `ParseSettings`."""
    chosen, source, out = ParseSettings().with_overrides(settings), as_path(source), as_path(out)
    plan = Manifest(kind="trees", settings=asdict(chosen), inputs={"source": fingerprint(source)})
    with file_workspace(out, plan, [source]) as space:
        parse_file(source, out, space.scratch, chosen, runner)


def tokenize(
    *,
    source: PathLike,
    out: PathLike,
    tags: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> None:
    """Write each line in Moses's tokens and, if `tags` is given, a line of their tags to it.

    Other keywords are fields of `TagSettings`.
    """
    chosen = ParseSettings(**asdict(TagSettings().with_overrides(settings)))
    source, out = as_path(source), as_path(out)
    if not chosen.language:
        raise DbicsError("tokenising needs the text's language, such as --language en")
    if tags:
        check_not_an_input(as_path(tags), [source, out])
    tagger = _parser_runner(chosen, False, runner) if tags else None
    plan = Manifest(kind="tokens", settings=asdict(chosen), inputs={"source": fingerprint(source)})
    with file_workspace(out, plan, [source]) as space:
        tokens = _tokenise(source, space.scratch, chosen.language, runner, skip_bad=False)
        if tags and tagger:
            stage = partial(tag_lines, chosen)
            tagged = tagger.map(stage, tokens, space.scratch / "tags", processes=True)
            join_text(tagged, as_path(tags))
        join_text(tokens, out)


def parse_file(
    source: UPath,
    out: UPath,
    scratch: UPath,
    settings: ParseSettings,
    runner: Runner | None,
    skip_bad: bool = False,
) -> None:
    runner = _parser_runner(settings, True, runner)
    lines = _shard_lines(source, scratch / "lines", skip_bad)
    stage = partial(parse_lines, settings)
    join_text(runner.map(stage, lines, scratch / "trees", processes=True), out)


def tokenise_file(
    source: UPath, out: UPath, scratch: UPath, language: str, runner: Runner | None, skip_bad: bool
) -> None:
    join_text(_tokenise(source, scratch, language, runner, skip_bad), out)


def _tokenise(
    source: UPath, scratch: UPath, language: str, runner: Runner | None, skip_bad: bool
) -> list[UPath]:
    lines = _shard_lines(source, scratch / "lines", skip_bad)
    stage = partial(tokenise_lines, language)
    return (runner or LocalRunner()).map(stage, lines, scratch / "tokens", processes=True)


def _parser_runner(settings: ParseSettings, trees: bool, runner: Runner | None) -> Runner:
    """By default a worker for each core, or a single one for a GPU."""
    on_gpu = prepare_parser(settings, trees)
    return runner or LocalRunner(1 if on_gpu else None)


def _shard_lines(source: UPath, folder: UPath, skip_bad: bool) -> list[UPath]:
    """Check the whole file before any of it is parsed. A skipped line becomes an empty one."""
    shards: list[UPath] = []
    skipped = 0
    for block in read_blocks(source, _SHARD_LINES):
        block.check_encoding()
        if not skip_bad:
            block.raise_first()
        lines = enumerate(block.lines.to_arrow().to_pylist())
        text = b"".join(b"\n" if at in block.faults else line + b"\n" for at, line in lines)
        shards.append(folder / shard_name(len(shards)))
        write_batch(shards[-1], text_batch(text, block.first_line))
        skipped += len(block.faults)
    if skipped:
        log.warning("%d lines of %s are not UTF-8, and count as empty", skipped, source)
    return shards
