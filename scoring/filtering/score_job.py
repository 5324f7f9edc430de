"""`score`: how likely each pair of a corpus is to be a good translation, as a system sees it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ...etl.formats.corpora.reader import open_corpus
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.output_names import check_output_name
from ...etl.runtime.files.overwriting import takes_overwrite
from ...etl.runtime.files.paths import PathLike, as_path, as_paths, fingerprint, given_paths
from ...etl.runtime.files.workspace import file_workspace
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..system.corpus_settings import system_corpus_settings
from ..system.system import System
from .scored_corpus import ScoredCorpus


@takes_overwrite
def score(
    corpus: PathLike | Iterable[PathLike] = (),
    *,
    system: PathLike,
    out: PathLike,
    source: PathLike | None = None,
    target: PathLike | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write a line for each pair of a corpus, or of its two sides: a score, a tab, any reason.

    Returns the number of pairs, and of the low ones by reason. Other keywords are fields of
    `CorpusFileSettings`, whose languages are the system's by default.
    """
    folder = as_path(system)
    out = as_path(out)
    check_output_name(out)
    loaded = System.open(folder)
    corpus_settings = system_corpus_settings(settings, loaded)
    reader = open_corpus(
        as_paths(corpus), given_paths(source=source, target=target), corpus_settings
    )
    inputs = {role: fingerprint(path) for role, path in reader.paths_by_role.items()}
    inputs["system"] = read_manifest(folder, "system").fingerprint
    plan = Manifest(kind="scores", settings=asdict(corpus_settings), inputs=inputs)
    with file_workspace(out, plan, [folder, *reader.paths]) as workspace:
        scored = ScoredCorpus.make(reader, workspace.scratch, runner, loaded)
        scored.write_scores(out)
        reasons = scored.count_reasons()
    pair_count = reasons.total()
    del reasons[""]
    return {"pairs": pair_count, "low": dict(reasons.most_common())}
