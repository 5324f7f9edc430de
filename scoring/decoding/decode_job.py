"""`decode`: translations or n-best lists, from trees or text."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import IO, Any

import pyarrow as pa
from upath import UPath

from ...etl.phrase_tables.cases import load_cases, recased
from ...etl.readers.blocks import LineBlock
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import text_output
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, fingerprint, given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.runners.progress import with_progress
from ...etl.text.spelling import escape, unescape
from ...etl.text.tokenisation import moses_text
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import DecodeSettings, ParseSettings
from ..inputs import STANDARD_INPUT, SourceInput
from ..nbest.weights import Weights, check_weights_match, read_weights, warn_of_unmatched_weights
from .columns import COPY_PENALTY
from .decoder import Decoder, System

log = logging.getLogger(__name__)


def decode(
    *,
    tables: PathLike,
    out: PathLike,
    trees: PathLike | None = None,
    source: PathLike | None = None,
    model: PathLike | Iterable[PathLike] = (),
    weights: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> None:
    """Write a translation for each sentence, or an n-best list if `nbest_size` is over 1.

    `source` is text, or `-` for standard input; it is parsed if it is raw or a model reads trees.
    Other keywords are fields of `DecodeSettings`.
    """
    chosen, out = DecodeSettings().with_overrides(settings), as_path(out)
    if chosen.nbest_size > 1 and (chosen.detokenize or chosen.recase):
        raise DbicsError("a list's links count its tokens, so it is not detokenised or recased")
    files = given_paths(trees=trees, source=source, weights=weights)
    folders = [as_path(tables), *as_paths(model)]
    system = System(folders[0], folders[1:])
    text = SourceInput(
        files.get("trees"), files.get("source"), chosen.subset(ParseSettings), system.needs_trees
    )
    decoder = Decoder(system, _weights(system, files.get("weights")), chosen, chosen.nbest_size > 1)
    finish = _finisher(chosen, folders[0]) if chosen.detokenize or chosen.recase else None

    plan = Manifest(kind="list", settings=asdict(chosen), inputs=fingerprints(files, folders))
    with file_workspace(out, plan, [*files.values(), *folders]) as space, text_output(out) as file:
        for index, batches in enumerate(text.read(space.scratch, runner)):
            translate(decoder, batches, file, space.scratch / str(index), runner, finish)


def fingerprints(files: dict[str, UPath], folders: list[UPath]) -> dict[str, str]:
    stored = (read_manifest(folder, "tables", "model").fingerprint for folder in folders)
    found = {
        role: str(time.time()) if str(path) == STANDARD_INPUT else fingerprint(path)
        for role, path in files.items()
    }
    return found | {"system": " ".join(stored)}


def translate(
    decoder: Decoder,
    batches: list[pa.RecordBatch],
    file: IO[bytes],
    spool: UPath,
    runner: Runner | None,
    finish: Callable[[str], str] | None = None,
) -> None:
    results = (runner or LocalRunner()).stream(decoder, batches, spool)
    for result in with_progress(results, [*map(len, batches)], "sentences"):
        if finish:
            lines = LineBlock.from_arrow("", result).lines.strings()
            file.writelines(f"{finish(line)}\n".encode() for line in lines)
        else:
            file.write(result["text"][0].as_buffer())
        file.flush()


def _weights(system: System, path: UPath | None) -> Weights:
    if path is None:
        log.warning("no --weights: these are untuned, and `dbics tune` finds better")
        return system.columns.untuned
    weights = {COPY_PENALTY: [1.0]} | (given := read_weights(path))
    check_weights_match(given, set(system.columns.untuned) - {COPY_PENALTY})
    warn_of_unmatched_weights(weights, set(system.columns.untuned))
    return weights


def _finisher(settings: DecodeSettings, tables: UPath) -> Callable[[str], str]:
    cases = load_cases(tables) if settings.recase else None
    if settings.recase and cases is None:
        log.warning("the tables were built without --cased-text: only sentences get capitals")

    def finish(line: str) -> str:
        line = recased(unescape(line), cases or {}) if settings.recase else unescape(line)
        return moses_text(line, settings.target_language) if settings.detokenize else escape(line)

    return finish
