"""`translate`: a line of finished text for each line of the input, or translated documents."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import IO, Any

import pyarrow as pa
from upath import UPath

from ...etl.formats.corpora.terms import glossary_files
from ...etl.formats.lines.blocks import read_lines
from ...etl.runtime.files.output_names import JSON_SUFFIXES, check_output_name
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import (
    STANDARD_INPUT,
    STANDARD_INPUT_NAME,
    STANDARD_OUTPUT,
    PathLike,
    as_path,
    given_paths,
)
from ...etl.runtime.files.replacing import check_output
from ...etl.runtime.files.streams import is_stream
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.progress import with_progress
from ...schemas.arrow import MESSAGE_CONTEXT
from ...schemas.engine_settings import EngineSettings
from ...schemas.errors import DbicsError, InputError, check_choice
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..decoding.source_input import input_fingerprints
from ..documents.catalogue import (
    DOCUMENT_FORMATS,
    TEXT,
    format_from_name,
    is_bilingual,
)
from ..documents.document import Languages
from ..documents.segments import Segment, SegmentTranslation
from ..engines.adapters.catalogue import open_engine, runner_for_engine
from ..glossaries.glossary import Glossary
from ..system.system_files import SystemFiles, system_fingerprints
from ..translator import Translator, check_alternatives, check_min_confidence
from .edit_counts import EditCounts
from .translate_documents import DocumentTask, translate_documents
from .translate_folders import tasks_in_place, tasks_into_folder
from .translate_stages import TranslationStages, in_blocks, line_blocks, tree_blocks

log = logging.getLogger(__name__)


@takes_overwrite
def translate(
    *,
    system: PathLike,
    source: PathLike | None = None,
    trees: PathLike | None = None,
    out: PathLike = "-",
    in_place: bool = False,
    format: str | None = None,
    glossary: PathLike | None = None,
    protect: Sequence[str] = (),
    alternatives: int = 0,
    min_confidence: float = 0.0,
    json: bool = False,
    runner: Runner | None = None,
    **engine_options: Any,
) -> dict[str, int]:
    """Write a line for each line of `source`, or for each of the `trees`. Returns the counts.

    The source is standard input by default, and is then answered as it arrives. A line that cannot
    be translated is written as it came, and reported, and so is a sentence whose confidence is
    under `min_confidence`. With `json` a line is a JSON object that says how it was translated.
    Without, `alternatives` makes it a JSON list of translations.

    A `format` other than "text", by default that of the source's name, makes the source a document.
    It is written whole, and its segments count as lines. A catalogue or Markdown at `out` is merged
    into. A folder's documents go to the folder `out`, and `in_place` fills PO and XLIFF files where
    they lie. What a pattern in `protect` matches comes out unchanged.
    Other keywords are fields of `EngineSettings`.
    """
    if source and trees:
        raise DbicsError("give either --source or --trees")
    check_alternatives(alternatives)
    check_min_confidence(min_confidence)
    folder = as_path(system)
    path = as_path(trees or source or STANDARD_INPUT)
    out = as_path(out)
    is_folder = bool(source) and path.is_dir()
    if not is_folder:
        format = format or (TEXT if trees else format_from_name(path))
    if format:
        check_choice(
            "format", format, [*DOCUMENT_FORMATS] if is_folder else [TEXT, *DOCUMENT_FORMATS]
        )
    if format != TEXT and (trees or alternatives or json):
        kind = format or "a folder"
        raise DbicsError(f"--trees, --alternatives and --json are for --format text, not {kind}")
    if in_place:
        _check_in_place(path, out, format)
    elif format and not is_folder:
        check_output_name(out, *_output_suffixes(format, as_json=json or alternatives > 0))
    engine_settings = EngineSettings().with_overrides(engine_options)
    if engine_settings.engine and trees:
        raise DbicsError("an engine reads text, not --trees")
    files = glossary_files(as_path(glossary)) if glossary else {}
    files |= given_paths(weights=engine_settings.weights or None)
    inputs = input_fingerprints(files if is_folder else {"source": path} | files, [])
    settings = {
        "alternatives": alternatives,
        "json": json,
        "format": format,
        "protect": list(protect),
        "min_confidence": min_confidence,
    }
    settings |= asdict(engine_settings)
    inputs |= system_fingerprints(folder)
    plan = Manifest(kind="translations", settings=settings, inputs=inputs)
    runner = runner_for_engine(engine_settings, runner or LocalRunner())

    guarded = [*files.values(), folder, None if in_place else path]
    tasks = []
    if format != TEXT:
        tasks = _document_tasks(path, None if in_place else out, format, folder)
    elif source and path.is_file():
        _check_is_text(path)
    for task in tasks:
        check_output(task.out, guarded, merges=task.merges())
    first_out, merges = (tasks[0].out, tasks[0].merges()) if tasks else (out, False)
    counts = {"lines": 0, "passed_through": 0, "problems": 0}
    edits = EditCounts()
    with (
        file_workspace(first_out, plan, guarded, merges=merges) as workspace,
        open_engine(engine_settings) as engine,
    ):
        translator = Translator(
            folder,
            threads=1,  # the runner has the threads
            engine=engine,
            weights=files.get("weights"),
            protect=protect,
            min_confidence=min_confidence,
        )
        languages = Languages(translator.source_language, translator.target_language)
        terms = Glossary.read(glossary, *languages) if glossary else None
        stages = TranslationStages(translator, terms, alternatives, json)
        if format == TEXT:
            stage = stages.translate_trees if trees else stages.translate_lines
            groups = tree_blocks(path) if trees else line_blocks(path)
            with text_output(out) as file:
                for number, blocks in enumerate(groups):
                    results = runner.stream(stage, blocks, workspace.scratch / str(number))
                    for result in with_progress(results, [1] * len(blocks), "blocks of lines"):
                        _write_block(result, file, path, counts, edits)
        else:
            segments = partial(
                _translate_segments, stages, runner, workspace.scratch, counts, edits
            )
            translate_documents(tasks, languages, segments)
    if engine_settings.engine:
        edits.report()
    if counts["problems"]:
        units = "lines" if format == TEXT else "texts"
        log.warning("%d of %d %s have a problem", counts["problems"], counts["lines"], units)
    return counts


def _check_in_place(path: UPath, out: UPath, format: str | None) -> None:
    """Refuse --in-place for anything but bilingual files that are named, and have no output."""
    if str(out) != STANDARD_OUTPUT or str(path) == STANDARD_INPUT:
        raise DbicsError("--in-place takes a --source, and no --out")
    if not path.exists():
        raise DbicsError(f"{path}: no such file or folder")
    if format and not is_bilingual(format):
        raise DbicsError(
            "--in-place is for PO and XLIFF, which hold both languages. "
            "Give the original as --source and its translation as --out, which is then updated"
        )


def _document_tasks(
    path: UPath, out: UPath | None, format: str | None, system: UPath
) -> list[DocumentTask]:
    """The documents that a source is or holds, with their outputs. With no `out` it is in place."""
    if format and (str(path) == STANDARD_INPUT or not path.is_dir()):
        return [DocumentTask(path, out or path, format, is_in_place=out is None)]
    preprocessing = SystemFiles.open(system).preprocessing()
    languages = Languages(preprocessing.source_language, preprocessing.target_language)
    if out is None:
        return tasks_in_place(path, format, languages)
    if is_stream(out) or out.is_file():
        raise DbicsError(f"{path} is a folder, so give a folder as --out, or --in-place")
    return tasks_into_folder(path, out, format, languages)


def _check_is_text(path: UPath) -> None:
    """Refuse a file that is not lines of UTF-8 now, and not after hours of translating it."""
    for number, line in enumerate(read_lines(path), 1):
        if "\0" in line:
            detail = "it has a NUL byte, as a binary file or UTF-16 does; save it as UTF-8 text"
            raise InputError(str(path), number, "not plain text", detail)


def _output_suffixes(format: str, as_json: bool) -> list[str]:
    """The suffixes of the format in which the translation is written. Plain text has none."""
    if format != TEXT:
        return DOCUMENT_FORMATS[format].suffixes
    return list(JSON_SUFFIXES) if as_json else []


def _translate_segments(
    stages: TranslationStages,
    runner: Runner,
    scratch: UPath,
    counts: dict[str, int],
    edits: EditCounts,
    segments: list[Segment],
) -> list[SegmentTranslation]:
    """The translations of a document's segments. Those with a problem are reported and counted."""
    texts, contexts = zip(*segments, strict=True)
    columns = {"segment": pa.array(texts), "context": pa.array(contexts, MESSAGE_CONTEXT)}
    blocks = in_blocks(pa.record_batch(columns))
    results = runner.stream(stages.translate_segments, blocks, scratch / str(counts["lines"]))
    translations = []
    for result in with_progress(results, [1] * len(blocks), "blocks of segments"):
        for row in result.to_pylist():
            if warning := _count(row["report"], counts, edits):
                log.warning("%s: %.60s", warning, row["text"])
            is_passed = row["report"]["passed_through"]
            translations.append(
                SegmentTranslation(row["text"], warning, is_passed, row["in_context"])
            )
    return translations


def _write_block(
    result: pa.RecordBatch, file: IO[bytes], path: UPath, counts: dict[str, int], edits: EditCounts
) -> None:
    """Write a stage's lines, report those that have a problem, and count both."""
    file.write(result["text"][0].as_buffer())
    file.flush()  # whoever writes to standard input may be waiting for this answer
    name = STANDARD_INPUT_NAME if str(path) == STANDARD_INPUT else path
    for report in json.loads(result["reports"][0].as_py()):
        if warning := _count(report, counts, edits):
            log.warning("%s:%d: %s", name, counts["lines"], warning)


def _count(report: dict[str, Any], counts: dict[str, int], edits: EditCounts) -> str:
    """Count a line or a segment by a stage's report of it. Returns its warning, if it has one."""
    counts["lines"] += 1
    counts["passed_through"] += report["passed_through"]
    counts["problems"] += bool(report["warning"])
    edits.add(json.loads(report["edit_reasons"]))
    return report["warning"]
