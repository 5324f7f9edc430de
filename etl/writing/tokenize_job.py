"""`tokenize`: a text file to its tokens, and their tags."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import MOSES, Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ParseSettings, TagSettings
from ..formats.escapes import escape
from ..formats.lines.blocks import LineBlock
from ..formats.lines.shards import shard_lines
from ..parsing.conllu import format_label
from ..parsing.parse_job import prepare_workers
from ..parsing.parser import worker_parser
from ..runtime.files.output_names import check_output_name
from ..runtime.files.overwriting import takes_overwrite
from ..runtime.files.paths import PathLike, as_path, check_not_an_input, fingerprint
from ..runtime.files.replacing import check_output
from ..runtime.files.workspace import file_workspace
from ..runtime.runners.local import LocalRunner
from ..runtime.runners.text_blocks import join_text, text_batch
from .tokeniser import Tokeniser


@takes_overwrite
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
    # The tagger takes a parser's settings. `raw` stays off, since it is given tokens.
    tag_settings = ParseSettings(**asdict(TagSettings().with_overrides(settings)))
    language = tag_settings.language
    source = as_path(source)
    out = as_path(out)
    check_output_name(out)
    if not language:
        raise DbicsError("tokenising needs the text's language, such as --language en")
    if tags:  # a tagger that cannot run is refused before any work is done
        check_output_name(as_path(tags))
        check_not_an_input(as_path(tags), [out])
        check_output(as_path(tags), [source])
        tag_runner = prepare_workers(tag_settings, runner, trees=False)

    inputs = {"source": fingerprint(source)}
    plan = Manifest(kind="tokens", settings=asdict(tag_settings), inputs=inputs)
    with file_workspace(out, plan, [source]) as workspace:
        scratch = workspace.scratch
        token_shards = _tokenise_to_shards(source, scratch, tag_settings, runner, skip_bad=False)
        if tags:
            stage = partial(_tag_block, tag_settings)
            tag_shards = tag_runner.map(stage, token_shards, scratch / "tags", processes=True)
            join_text(tag_shards, as_path(tags))
        join_text(token_shards, out)


def tokenise_file(
    source: UPath, out: UPath, scratch: UPath, language: str, runner: Runner | None, skip_bad: bool
) -> None:
    """Write each line of `source` to `out` in Moses's tokens, keeping shards under `scratch`.

    With `skip_bad`, a line that is not UTF-8 gives an empty line instead of an error.
    """
    settings = TagSettings(language=language, segmenter=MOSES)
    token_shards = _tokenise_to_shards(source, scratch, settings, runner, skip_bad)
    join_text(token_shards, out)


def _tokenise_to_shards(
    source: UPath, scratch: UPath, settings: TagSettings, runner: Runner | None, skip_bad: bool
) -> list[UPath]:
    """Tokenise a file into shards under `scratch`, and return their paths."""
    runner = runner or LocalRunner()
    line_shards = shard_lines(source, scratch / "lines", runner, skip_bad)
    stage = partial(_tokenise_block, Tokeniser.of_raw_text(settings.language, settings.segmenter))
    return runner.map(stage, line_shards, scratch / "tokens", processes=True)


def _tokenise_block(tokeniser: Tokeniser, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a block of raw lines to their tokens, with Moses's escapes."""
    lines = LineBlock.from_arrow("", batch).lines.strings()
    return _lines_batch(escape(" ".join(tokens)) for tokens in tokeniser.tokenise(lines))


def _tag_block(settings: ParseSettings, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a block of tokenised lines to their part-of-speech tags.

    The tags are the language's own if the tagger has those, or else the universal ones.
    """
    sentences = LineBlock.from_arrow("", batch).lines.tokenised().to_lists()
    lines = []
    for words in worker_parser(settings, trees=False).analyse_tokens(sentences):
        lines.append(" ".join(format_label(word.tag or word.coarse_tag) for word in words))
    return _lines_batch(lines)


def _lines_batch(lines: Iterable[str]) -> pa.RecordBatch:
    """These lines, each ended by a line feed, as a stage's result."""
    return text_batch("".join(f"{line}\n" for line in lines).encode())
