"""`translate`: a line of finished text for each line of a file or of standard input."""

import json
import logging
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import IO, Any

import pyarrow as pa
from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import PathLike, as_path, open_input
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.progress import with_progress
from ...etl.runtime.runners.text_blocks import text_batch
from ...schemas.errors import DbicsError, InputError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.sentences import Trees
from ..inputs import STANDARD_INPUT, input_fingerprints
from ..sources import SourceSentences
from .translator import Translator

log = logging.getLogger(__name__)

_GROUP_BYTES = 1 << 22  # of a file, which are read at once
_BLOCK_LINES = 100  # that one task translates: few, so that every core has some


def translate(
    *,
    system: PathLike,
    source: PathLike | None = None,
    trees: PathLike | None = None,
    out: PathLike = "-",
    runner: Runner | None = None,
) -> dict[str, int]:
    """Write a line for each line of `source`, or for each of the `trees`. Returns the counts.

    The source is standard input by default, and is then answered as it arrives. A line that cannot
    be translated is written as it came, and reported.
    """
    if source and trees:
        raise DbicsError("give either --source or --trees")
    folder = as_path(system)
    path = as_path(trees or source or STANDARD_INPUT)
    out = as_path(out)
    inputs = input_fingerprints({"source": path}, [])
    inputs["system"] = read_manifest(folder, "system").fingerprint
    plan = Manifest(kind="translations", settings={}, inputs=inputs)
    runner = runner or LocalRunner()

    counts = {"lines": 0, "passed_through": 0}
    with file_workspace(out, plan, [path, folder]) as workspace, text_output(out) as file:
        translator = Translator(folder, threads=1)  # the runner has the threads
        stage = partial(_translate_trees if trees else _translate_lines, translator)
        groups = _tree_blocks(path) if trees else _line_blocks(path)
        for number, blocks in enumerate(groups):
            results = runner.stream(stage, blocks, workspace.scratch / str(number))
            for result in with_progress(results, [1] * len(blocks), "blocks of lines"):
                _write_block(result, file, path, counts)
    return counts


def _write_block(
    result: pa.RecordBatch, file: IO[bytes], path: UPath, counts: dict[str, int]
) -> None:
    """Write a stage's lines, report those that it passed through, and count both."""
    file.write(result["text"][0].as_buffer())
    file.flush()  # whoever writes to standard input may be waiting for this answer
    name = "standard input" if str(path) == STANDARD_INPUT else path
    for problems in json.loads(result["problems"][0].as_py()):
        counts["lines"] += 1
        if problems:
            counts["passed_through"] += 1
            log.warning("%s:%d: left untranslated: %s", name, counts["lines"], problems[0])


def _line_blocks(path: UPath) -> Iterator[list[pa.RecordBatch]]:
    """Groups of TEXT_BLOCKs. A group of standard input holds the lines that have arrived."""
    is_stream = str(path) == STANDARD_INPUT
    stream: Any
    with nullcontext(sys.stdin.buffer) if is_stream else open_input(path) as stream:
        read = partial(stream.read1 if is_stream else stream.read, _GROUP_BYTES)
        for number, text in enumerate(iter(read, b"")):
            if not text.endswith(b"\n"):
                text += stream.readline()
            if number == 0 and text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                raise InputError(str(path), 1, "invalid UTF-8", "it is UTF-16; save it as UTF-8")
            if number == 0:
                text = text.removeprefix(BOM_UTF8)
            lines = text.removesuffix(b"\n").split(b"\n")
            starts = range(0, len(lines), _BLOCK_LINES)
            yield [text_batch(b"\n".join(lines[start : start + _BLOCK_LINES])) for start in starts]


def _tree_blocks(path: UPath) -> Iterator[list[pa.RecordBatch]]:
    """One group with all of a file's trees, in batches as `Trees.to_arrow` gives them."""
    table = SourceSentences.read(path, None).table
    yield [table[start : start + _BLOCK_LINES] for start in range(0, len(table), _BLOCK_LINES)]


def _translate_lines(translator: Translator, block: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from lines to their translations. Bytes that are not UTF-8 stay as they are."""
    text = block["text"][0].as_py().decode(errors="surrogateescape")
    results = translator.translate_texts([line.removesuffix("\r") for line in text.split("\n")])
    return _as_block([result.text for result in results], [result.problems for result in results])


def _translate_trees(translator: Translator, block: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from trees to their translations."""
    return _as_block(translator.translate_trees(Trees.from_arrow(block)), [[]] * len(block))


def _as_block(lines: list[str], problems: list[list[str]]) -> pa.RecordBatch:
    """A TEXT_BLOCK of translations, with a JSON column of each line's problems."""
    text = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
    return text_batch(text).append_column("problems", [json.dumps(problems)])
