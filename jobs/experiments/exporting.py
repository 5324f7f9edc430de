"""Turns one of an experiment's systems into a system folder."""

from collections.abc import Iterable
from dataclasses import asdict

import pyarrow as pa
from upath import UPath

from ...etl.formats.escapes import escape, unescape
from ...etl.runtime.files.folders import OutputFolder
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.workspace import file_workspace
from ...etl.runtime.runners.local import LocalRunner
from ...etl.writing.preprocessing import load_preprocessor
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...scoring.system.memory import write_memory
from ...scoring.system.system_files import SystemFiles
from .recipe import Recipe

MEMORY_BATCH_PAIRS = 20_000


def remember_corpus(
    pairs: Iterable[pa.RecordBatch], runner: Runner | None, data: UPath, out: UPath
) -> None:
    """Write the translation memory of the MESSAGE_PAIRS that a data folder was made from."""
    manifest = read_manifest(data, "data")
    preprocessor = load_preprocessor(data)
    batches = (part for batch in pairs for part in pa.table(batch).to_batches(MEMORY_BATCH_PAIRS))
    plan = Manifest(kind="memory", settings={}, inputs={"data": manifest.fingerprint})
    with file_workspace(out, plan, [data]) as workspace:
        write_memory(batches, preprocessor, out, workspace.scratch, runner or LocalRunner())


def has_moses_escapes(recipe: Recipe) -> bool:
    """Whether a tokenised corpus spells `'` as `&apos;`, by the first line that could show it."""
    if recipe.corpus.get("raw"):
        return False
    for line in recipe.target_lines():
        if unescape(line) != line:
            return True
        if escape(line) != line:
            return False
    return False


def export_system(files: SystemFiles, out: UPath) -> Manifest:
    """Copy a system's files into one folder, which appears whole."""
    plan = Manifest(
        kind="system", settings={}, inputs={}, preprocessing=asdict(files.preprocessing())
    )
    folder = OutputFolder(out, plan, [])
    with folder.building():
        return folder.publish({"system": files.copy_into(folder.work)})
