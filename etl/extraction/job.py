"""`extract`: from a corpus to a data folder, with whatever steps the corpus still needs."""

from dataclasses import asdict

from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings
from ..files.folders import OutputFolder
from ..files.paths import PathLike, as_path, fingerprint
from ..readers.corpus import CorpusFiles
from ..runners.local import LocalRunner
from .shards import build_dataset


def extract(*, trees, target, alignment, out, source=None, settings=None, runner=None):
    settings = settings or ExtractSettings()
    given = {"trees": trees, "target": target, "alignment": alignment, "source": source}
    paths = {role: as_path(path) for role, path in given.items() if path}
    plan = Manifest(kind="data", settings=asdict(settings), inputs={r: fingerprint(p) for r, p in paths.items()})
    folder = OutputFolder(as_path(out), plan, paths.values())
    with folder.building():
        return folder.publish(build_dataset(CorpusFiles(**paths), folder, settings, runner or LocalRunner()))
