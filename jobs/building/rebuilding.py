"""What a build owes to the system that it replaces: its learnt pairs stay in the folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.text.languages import primary_language
from ...schemas.build_settings import BuildSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import Preprocessing
from ...scoring.learning.learnt_file import locked
from ...scoring.system.system_files import LEARNT_PAIRS


def check_learnt_languages(out: UPath, settings: BuildSettings) -> None:
    """Refuse to replace a system whose learnt pairs are in other languages than the new one's."""
    learnt = out / LEARNT_PAIRS
    if not learnt.is_file() or learnt.stat().st_size == 0:
        return
    earlier = Preprocessing.of(read_manifest(out, "system"))
    old = [earlier.source_language, earlier.target_language]
    new = [settings.source_language, settings.target_language]
    if list(map(primary_language, old)) != list(map(primary_language, new)):
        raise DbicsError(
            f"{learnt} holds pairs that were learnt from {old[0]} to {old[1]}: "
            "move that file away, or build into another folder"
        )


@contextmanager
def learning_paused(out: UPath) -> Iterator[None]:
    """Make any job that learns into an earlier system wait, so that none of its pairs is lost."""
    if not out.is_dir():
        yield
        return
    with locked(out / LEARNT_PAIRS):
        yield
