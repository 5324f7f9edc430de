"""`rerank` and `rescore` for another engine's candidates: a line out for each sentence."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from ...etl.formats.corpora.terms import glossary_files
from ...etl.runtime.files.output_names import (
    JSON_SUFFIXES,
    PARQUET_SUFFIX,
    check_output_name,
    names_parquet,
)
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import given_paths
from ...etl.runtime.files.replacing import is_up_to_date
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..decoding.source_input import input_fingerprints
from ..engines.candidate_features import FEATURE_NAMES
from ..engines.candidate_files import read_candidates
from ..engines.candidates import as_candidates, in_engine_order
from ..engines.engine_weights import as_weights
from ..glossaries.glossary import Glossary
from ..nbest.weights import Weights
from ..system.results import TranslatedText
from ..system.system_files import system_fingerprints
from ..translator import Translator
from .edit_counts import EditCounts

log = logging.getLogger(__name__)

_RERANKED = "reranked"  # the reason for a change to another candidate
_BLOCK_SENTENCES = 100  # that one task takes: about one batch of the decoder
_SCORED_CANDIDATE = pa.struct(
    {
        "text": pa.string(),
        "score": pa.float64(),
        "features": pa.struct(dict.fromkeys(FEATURE_NAMES, pa.float64())),
        "flaws": pa.list_(pa.string()),
    }
)
_SCORED_ROWS = pa.schema({"source": pa.string(), "candidates": pa.list_(_SCORED_CANDIDATE)})


@dataclass(frozen=True, kw_only=True)
class CandidateFiles:
    """The inputs of a job on candidates. `source` goes with candidates in plain text."""

    system: UPath
    candidates: UPath
    source: UPath | None = None
    weights: UPath | None = None
    glossary: UPath | None = None


class _Judge(NamedTuple):
    """A translator, with the weights and the glossary that a job was given."""

    translator: Translator
    weights: Weights | None
    glossary: Glossary | None


class _Line(NamedTuple):
    """What is written for a sentence, and what is counted and logged of it."""

    text: str
    edit_reasons: Sequence[list[str]] = ()
    warnings: Sequence[str] = ()


# From some sentences and their candidates to a line for each sentence.
_LineWriter = Callable[[_Judge, list[str], list[Any]], list[_Line]]


def rerank_candidates(
    files: CandidateFiles, out: UPath, device: str, runner: Runner | None
) -> dict[str, int]:
    """Write each sentence's best candidate. Returns the counts of sentences."""
    counts, edits = _write_lines(_best_lines, files, out, device, runner)
    _warn_of_absent(counts, "their lines are blank")
    edits.report()
    return counts


def combine_candidates(
    files: CandidateFiles, out: UPath, device: str, runner: Runner | None, as_json: bool
) -> dict[str, int]:
    """Write each sentence's improved translation, as text or as JSON. Returns the counts."""
    writer = _combined_json_lines if as_json else _combined_lines
    counts, edits = _write_lines(writer, files, out, device, runner)
    _warn_of_absent(counts, "the system translates them alone")
    edits.report()
    return counts


def rescore_candidates(
    files: CandidateFiles, out: UPath, device: str, runner: Runner | None
) -> list[str]:
    """Write the candidates with their features and flaws, as JSONL or as Parquet.

    Returns the features' names.
    """
    check_output_name(out, *JSON_SUFFIXES, PARQUET_SUFFIX)
    plan, _ = _plan(_lines_with_features, files)
    if not is_up_to_date(out, plan.fingerprint):
        _write_lines(_lines_with_features, files, out, device, runner)
    return list(FEATURE_NAMES)


def _best_lines(judge: _Judge, sources: list[str], candidates: list[Any]) -> list[_Line]:
    """Each sentence's best candidate, or nothing if it has none."""
    translator, weights, glossary = judge
    rankings = translator.rerank(sources, candidates, weights=weights, glossary=glossary)
    lines = []
    for ranking, given in zip(rankings, candidates, strict=True):
        text = ranking[0].text if ranking else ""
        is_changed = ranking and text != in_engine_order(as_candidates(given))[0].text
        lines.append(_Line(text, [[_RERANKED]] if is_changed else []))
    return lines


def _combined_lines(judge: _Judge, sources: list[str], candidates: list[Any]) -> list[_Line]:
    """Each sentence's improved translation."""
    results = _combine(judge, sources, candidates)
    return [_Line(each.text, each.edit_reasons, each.warnings) for each in results]


def _combined_json_lines(judge: _Judge, sources: list[str], candidates: list[Any]) -> list[_Line]:
    """Each sentence's improved translation as a line of JSON, with its edits."""
    return [
        _Line(json.dumps(each.to_json(), ensure_ascii=False), each.edit_reasons, each.warnings)
        for each in _combine(judge, sources, candidates)
    ]


def _combine(judge: _Judge, sources: list[str], candidates: list[Any]) -> list[TranslatedText]:
    """Each sentence's improved translation, with how it was made."""
    translator, weights, glossary = judge
    return translator.combine_texts(sources, candidates, weights=weights, glossary=glossary)


def _lines_with_features(judge: _Judge, sources: list[str], candidates: list[Any]) -> list[_Line]:
    """Each sentence as a line of JSON, with its candidates from the engine's best."""
    scored_lists = judge.translator.score_candidates(sources, candidates, glossary=judge.glossary)
    lines = []
    for source, scored in zip(sources, scored_lists, strict=True):
        records = [each.to_json() for each in scored]
        record = {"source": source, "candidates": records}
        lines.append(_Line(json.dumps(record, ensure_ascii=False)))
    return lines


def _plan(writer: _LineWriter, files: CandidateFiles) -> tuple[Manifest, list[UPath]]:
    """The plan of the job that has this writer, and the paths of its inputs."""
    paths = given_paths(candidates=files.candidates, source=files.source, weights=files.weights)
    paths |= glossary_files(files.glossary) if files.glossary else {}
    inputs = input_fingerprints(paths, []) | system_fingerprints(files.system)
    plan = Manifest(kind="translations", settings={"job": writer.__name__}, inputs=inputs)
    return plan, [*paths.values(), files.system]


def _write_lines(
    writer: _LineWriter, files: CandidateFiles, out: UPath, device: str, runner: Runner | None
) -> tuple[dict[str, int], EditCounts]:
    """Write the lines that a writer gives for each block of sentences, and count the sentences."""
    weights = as_weights(files.weights)
    plan, paths = _plan(writer, files)

    counts = {"sentences": 0, "absent": 0}
    edits = EditCounts()
    with (
        file_workspace(out, plan, paths) as workspace,
        text_output(out, job=plan.fingerprint) as file,
    ):
        translator = Translator(files.system, threads=1, device=device)  # the runner has threads
        languages = (translator.source_language, translator.target_language)
        glossary = Glossary.read(files.glossary, *languages) if files.glossary else None
        stage = partial(_lines_of_block, writer, _Judge(translator, weights, glossary))
        blocks = _blocks(files, counts)
        results = (runner or LocalRunner()).stream(stage, blocks, workspace.scratch)
        write = _write_as_table if names_parquet(out) else _write_as_text
        write(_reported(results, files.candidates, edits), file)
    return counts, edits


def _reported(
    results: Iterable[pa.RecordBatch], path: UPath, edits: EditCounts
) -> Iterator[list[str]]:
    """The lines of each of the stage's results. Their edits are counted, and warnings logged."""
    number = 0
    for result in results:
        for report in result["report"].to_pylist():
            number += 1
            edit_reasons, warnings = json.loads(report)
            edits.add(edit_reasons)
            for warning in dict.fromkeys(warnings):
                log.warning("%s:%d: %s", path, number, warning)
        yield result["line"].to_pylist()


def _write_as_text(blocks: Iterable[list[str]], file: IO[bytes]) -> None:
    """Write blocks of lines."""
    for lines in blocks:
        file.write("".join(f"{line}\n" for line in lines).encode())


def _write_as_table(blocks: Iterable[list[str]], file: IO[bytes]) -> None:
    """Write blocks from `_lines_with_features` as Parquet, with a row for each line."""
    with pq.ParquetWriter(file, _SCORED_ROWS, compression="zstd") as writer:
        for lines in blocks:
            rows = [json.loads(line) for line in lines]
            writer.write_batch(pa.RecordBatch.from_pylist(rows, _SCORED_ROWS))


def _blocks(files: CandidateFiles, counts: dict[str, int]) -> Iterator[pa.RecordBatch]:
    """The sentences in batches, with their candidates as JSON. They are counted as they go."""
    lists = read_candidates(files.candidates, files.source)
    while block := list(islice(lists, _BLOCK_SENTENCES)):
        counts["sentences"] += len(block)
        counts["absent"] += sum(not each.candidates for each in block)
        sources = [each.source for each in block]
        candidates = [json.dumps(each.candidates) for each in block]
        yield pa.record_batch({"source": sources, "candidates": candidates})


def _lines_of_block(writer: _LineWriter, judge: _Judge, block: pa.RecordBatch) -> pa.RecordBatch:
    """The stage from a batch of `_blocks` to a line for each of its sentences."""
    candidates = [json.loads(text) for text in block["candidates"].to_pylist()]
    lines = writer(judge, block["source"].to_pylist(), candidates)
    texts = [_without_line_breaks(line.text) for line in lines]
    reports = [json.dumps([line.edit_reasons, line.warnings]) for line in lines]
    return pa.record_batch({"line": texts, "report": reports})


def _without_line_breaks(text: str) -> str:
    """A text with a space for each line break, so that no later line shifts."""
    return text.replace("\r\n", " ").replace("\n", " ").replace("\r", " ")


def _warn_of_absent(counts: dict[str, int], outcome: str) -> None:
    """Say how many sentences had no candidate, if any had none, and what became of them."""
    if counts["absent"]:
        absent = counts["absent"]
        log.warning(
            "%d of %d sentences have no candidate: %s", absent, counts["sentences"], outcome
        )
