"""`translate`: a line of finished text for each line of the input, or a translated document."""

import json
import logging
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import partial
from typing import IO, Any

import pyarrow as pa
from upath import UPath

from ...etl.corpora.terms import glossary_files
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import PathLike, as_path, given_paths, open_input
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.progress import with_progress
from ...etl.runtime.runners.text_blocks import text_batch
from ...schemas.engine_settings import EngineSettings
from ...schemas.errors import DbicsError, InputError, check_choice
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.sentences import Trees
from ..documents.document import Languages
from ..documents.formats import DOCUMENT_FORMATS, TEXT, format_from_name, translate_document
from ..engines.adapters import load_engine
from ..glossaries.glossary import Glossary
from ..inputs import STANDARD_INPUT, input_fingerprints
from ..sources import SourceSentences
from .results import TranslatedText
from .system_files import system_fingerprints
from .translator import Translator, check_alternatives

log = logging.getLogger(__name__)

_GROUP_BYTES = 1 << 22  # of a file, which are read at once
_BLOCK_LINES = 150  # that one task translates: about one batch of the decoder


def translate(
    *,
    system: PathLike,
    source: PathLike | None = None,
    trees: PathLike | None = None,
    out: PathLike = "-",
    format: str | None = None,
    glossary: PathLike | None = None,
    alternatives: int = 0,
    json: bool = False,
    runner: Runner | None = None,
    **engine_options: Any,
) -> dict[str, int]:
    """Write a line for each line of `source`, or for each of the `trees`. Returns the counts.

    The source is standard input by default, and is then answered as it arrives. A line that cannot
    be translated is written as it came, and reported. With `json` a line is a JSON object that
    says how it was translated. Without, `alternatives` makes it a JSON list of translations.

    A `format` other than "text", by default that of the source's name, makes the source a document.
    It is written whole, and its segments count as lines. Other keywords are fields of
    `EngineSettings`.
    """
    if source and trees:
        raise DbicsError("give either --source or --trees")
    check_alternatives(alternatives)
    folder = as_path(system)
    path = as_path(trees or source or STANDARD_INPUT)
    out = as_path(out)
    format = format or (TEXT if trees else format_from_name(path))
    check_choice("format", format, [TEXT, *DOCUMENT_FORMATS])
    if format != TEXT and (trees or alternatives or json):
        raise DbicsError(f"--trees, --alternatives and --json are for --format text, not {format}")
    files = {"source": path} | (glossary_files(as_path(glossary)) if glossary else {})
    engine_settings = EngineSettings().with_overrides(engine_options)
    if engine_settings.engine and trees:
        raise DbicsError("an engine reads text, not --trees")
    files |= given_paths(weights=engine_settings.weights or None)
    inputs = input_fingerprints(files, []) | system_fingerprints(folder)
    settings = {"alternatives": alternatives, "json": json, "format": format}
    settings |= asdict(engine_settings)
    plan = Manifest(kind="translations", settings=settings, inputs=inputs)
    runner = runner or LocalRunner()

    counts = {"lines": 0, "passed_through": 0}
    with (
        file_workspace(out, plan, [*files.values(), folder]) as workspace,
        text_output(out) as file,
    ):
        translator = Translator(
            folder,
            threads=1,  # the runner has the threads
            engine=load_engine(engine_settings),
            weights=files.get("weights"),
        )
        languages = Languages(translator.source_language, translator.target_language)
        terms = Glossary.read(glossary, *languages) if glossary else None
        stages = _TranslationStages(translator, terms, alternatives, json)
        if format != TEXT:
            segments = partial(_translate_segments, stages, runner, workspace.scratch, counts)
            file.write(translate_document(path, format, languages, segments))
            return counts
        stage = stages.translate_trees if trees else stages.translate_lines
        groups = _tree_blocks(path) if trees else _line_blocks(path)
        for number, blocks in enumerate(groups):
            results = runner.stream(stage, blocks, workspace.scratch / str(number))
            for result in with_progress(results, [1] * len(blocks), "blocks of lines"):
                _write_block(result, file, path, counts)
    return counts


def _translate_segments(
    stages: "_TranslationStages",
    runner: Runner,
    scratch: UPath,
    counts: dict[str, int],
    segments: list[str],
) -> list[str]:
    """The translations of a document's segments. Those passed through are reported and counted."""
    batch = pa.record_batch({"segment": segments})
    blocks = [batch[start : start + _BLOCK_LINES] for start in range(0, len(batch), _BLOCK_LINES)]
    results = runner.stream(stages.translate_segments, blocks, scratch / str(counts["lines"]))
    translations = []
    for result in with_progress(results, [1] * len(blocks), "blocks of segments"):
        for row in result.to_pylist():
            translations.append(row["text"])
            if row["problem"]:
                counts["passed_through"] += 1
                log.warning("left untranslated: %s: %.60s", row["problem"], row["text"])
    counts["lines"] += len(segments)
    return translations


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


@dataclass(frozen=True)
class _TranslationStages:
    """The stages from lines, trees or segments to their translations."""

    translator: Translator
    glossary: Glossary | None
    alternatives: int
    as_json: bool

    def translate_lines(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for lines. Bytes that are not UTF-8 stay as they are."""
        text = block["text"][0].as_py().decode(errors="surrogateescape")
        lines = [line.removesuffix("\r") for line in text.split("\n")]
        results = self.translator.translate_texts(
            lines, glossary=self.glossary, alternatives=self.alternatives
        )
        return self._as_block(results)

    def translate_trees(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for trees."""
        results = self.translator.translate_parsed(
            Trees.from_arrow(block), glossary=self.glossary, alternatives=self.alternatives
        )
        return self._as_block(results)

    def translate_segments(self, block: pa.RecordBatch) -> pa.RecordBatch:
        """The stage for a document's segments, which may hold line breaks."""
        segments = block["segment"].to_pylist()
        results = self.translator.translate_texts(segments, glossary=self.glossary)
        texts = [result.text for result in results]
        problems = ["; ".join(result.problems) for result in results]
        return pa.record_batch({"text": texts, "problem": problems})

    def _as_block(self, results: list[TranslatedText]) -> pa.RecordBatch:
        """A block with a line for each result, and a JSON column of each line's problems."""
        text = b"".join(self._line(result) + b"\n" for result in results)
        problems = json.dumps([result.problems for result in results])
        return text_batch(text).append_column("problems", [problems])

    def _line(self, result: TranslatedText) -> bytes:
        """A result as it is written. In JSON, a byte that was not UTF-8 becomes an escape."""
        if not self.as_json and not self.alternatives:
            return result.text.encode(errors="surrogateescape")
        value = result.to_json() if self.as_json else [result.text, *result.alternatives]
        return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
