"""Writes an experiment's sets and texts in tokens, as the preprocessor of its corpus cuts them."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from upath import UPath

from ...etl.formats.lines.blocks import LineBlock, read_lines
from ...etl.formats.lines.shards import shard_lines
from ...etl.parsing.conllu import format_trees
from ...etl.parsing.parse_job import prepare_workers
from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.paths import fingerprint
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.text_blocks import join_text, text_batch
from ...etl.writing.preprocessing import load_preprocessor
from ...etl.writing.preprocessor import Preprocessor
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.sentences import Text


def write_lines(lines: Iterable[str], out: UPath) -> None:
    """Write strings as the lines of a UTF-8 file."""
    with atomic_write(out) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


def write_source(
    runner: Runner | None, /, data: UPath, source: UPath, out: UPath, **reading: Any
) -> None:
    """Write a set's source as a translator would decode it: as trees, or else as tokens.

    Other keywords are the fields of `ParseSettings` in which the set differs from the corpus.
    """
    preprocessor = load_preprocessor(data)
    settings = preprocessor.tokeniser.settings.with_overrides(reading)
    preprocessor = preprocessor.with_flags(settings)
    has_parser = preprocessor.tokeniser.has_parser
    runner = prepare_workers(settings, runner, trees=True) if has_parser else LocalRunner()

    inputs = {"source": fingerprint(source), "data": fingerprint(data / "manifest.json")}
    plan = Manifest(kind="trees", settings=reading, inputs=inputs)
    with file_workspace(out, plan, [source, data]) as workspace:
        lines = shard_lines(source, workspace.scratch / "lines", runner, skip_bad=False)
        stage = partial(_cut_block, preprocessor)
        join_text(runner.map(stage, lines, workspace.scratch / "cut", processes=has_parser), out)


def write_reference(data: UPath, reference: UPath, language: str, out: UPath) -> None:
    """Write a raw reference in the tokens that the decoder writes."""
    preprocessor = load_preprocessor(data)
    preprocessor = preprocessor.with_flags(preprocessor.tokeniser.settings, language)
    write_lines(map(preprocessor.reference_line, read_lines(reference)), out)


def write_monolingual_text(data: UPath, text: UPath, out: UPath) -> None:
    """Write further text in the target language as a language model learns from it."""
    preprocessor = load_preprocessor(data)
    write_lines(chain.from_iterable(map(preprocessor.monolingual_lines, read_lines(text))), out)


def _cut_block(preprocessor: Preprocessor, lines: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a block of a source's lines to their trees, or else their tokens."""
    sentences = preprocessor.cut_sources(LineBlock.from_arrow("", lines).lines.strings())
    tokens = [preprocessor.file_tokens(sentence.tokens) for sentence in sentences]
    if not preprocessor.tokeniser.has_parser:
        return text_batch("".join(f"{' '.join(words)}\n" for words in tokens).encode())
    trees = preprocessor.parse([sentence.tokens for sentence in sentences])
    return text_batch(format_trees(trees._replace(words=Text.from_lists(tokens))).encode())
