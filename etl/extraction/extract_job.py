"""`extract`: from a corpus to a data folder, with whatever steps the corpus still needs."""

from dataclasses import asdict
from typing import Any

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings, ParseSettings
from ..parsing.parse_job import parse_file, tokenise_file
from ..readers.annotated_corpus import CorpusFiles
from ..readers.blocks import each_line
from ..readers.parallel import ParallelFiles
from ..runtime.files.folders import OutputFolder
from ..runtime.files.paths import PathLike, as_path, fingerprint, given_paths
from ..runtime.runners.local import LocalRunner
from .shards import build_dataset


def extract(
    *,
    target: PathLike,
    out: PathLike,
    trees: PathLike | None = None,
    alignment: PathLike | None = None,
    source: PathLike | None = None,
    target_tags: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> Manifest:
    """Write the folder that every model trains from.

    Without `trees` the source is parsed, and without `alignment` the pairs are aligned. A stopped
    job resumes when it is called again. Other keywords are fields of `ExtractSettings`.
    """
    chosen = ExtractSettings().with_overrides(settings)
    paths = given_paths(
        trees=trees, target=target, alignment=alignment, source=source, target_tags=target_tags
    )
    if not trees and not source:
        raise DbicsError("give --trees, or --source and --language to parse it")
    if chosen.raw and (alignment or target_tags):
        raise DbicsError("--raw changes the tokens, so given links or tags would not fit them")
    inputs = {role: fingerprint(path) for role, path in paths.items()}
    plan = Manifest(kind="data", settings=asdict(chosen), inputs=inputs)
    folder = OutputFolder(as_path(out), plan, paths.values())
    if finished := folder.finished():
        return finished
    with folder.building():
        files = _prepare_text(paths, folder, chosen, runner)
        return folder.publish(build_dataset(files, folder, chosen, runner or LocalRunner()))


def _prepare_text(
    paths: dict[str, UPath], folder: OutputFolder, settings: ExtractSettings, runner: Runner | None
) -> CorpusFiles:
    """Parse and tokenise what needs it."""
    made = {}
    if "trees" not in paths:
        sides = {side: (paths[side], each_line) for side in ("source", "target")}
        if all(path.is_file() for path, _ in sides.values()):  # before hours of parsing
            ParallelFiles(sides, settings.shard_pairs).check_lengths()
        made["trees"] = folder.scratch / "source.conllu.gz"
        parsing = settings.subset(ParseSettings)
        job = paths["source"], made["trees"], folder.scratch / "parsing", parsing, runner
        folder.run_once("parsing", lambda: parse_file(*job, skip_bad=settings.skip_bad))
    if settings.raw:
        made["target"] = folder.scratch / "target.gz"
        language = settings.target_language
        text = paths["target"], made["target"], folder.scratch / "tokenising", language, runner
        folder.run_once("tokenising", lambda: tokenise_file(*text, skip_bad=settings.skip_bad))
    if made:  # the trees come from the source, or it is raw: there is nothing to compare
        paths = {role: path for role, path in paths.items() if role != "source"}
    return CorpusFiles(**paths | made)
