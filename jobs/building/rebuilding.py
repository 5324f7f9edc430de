"""What a build owes to the system that it replaces: its learnt pairs, glossary and patterns."""

import logging
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import NamedTuple

from upath import UPath

from ...etl.runtime.files.folders import earlier_output
from ...etl.runtime.files.manifests import checksums
from ...etl.runtime.files.overwriting import check_overwrite
from ...etl.runtime.files.paths import resolved
from ...etl.runtime.files.publishing import KeptFiles
from ...etl.text.languages import primary_language
from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest, Preprocessing
from ...scoring.glossaries.glossary import Glossary
from ...scoring.learning.locking import locked
from ...scoring.system.system_files import (
    GLOSSARY_FILE,
    LEARNT_LOCK,
    LEARNT_PAIRS,
    WITHDRAWN_PAIRS,
)
from .request import BuildRequest

log = logging.getLogger(__name__)


def _learning_paused(out: UPath) -> AbstractContextManager[object]:
    """Make any job that learns into a system wait, so that none of its pairs is lost."""
    return locked(out / LEARNT_PAIRS)


LEARNT_FILES = KeptFiles([LEARNT_PAIRS, WITHDRAWN_PAIRS, LEARNT_LOCK], _learning_paused)


class Inheritance(NamedTuple):
    """The stored glossary that a build takes over, if it takes one."""

    glossary: Glossary | None
    fingerprints: dict[str, str]  # of the files that it once came from, by their roles


_NOTHING = Inheritance(None, {})


def with_earlier_patterns(out: UPath, request: BuildRequest) -> BuildRequest:
    """A request with the patterns that the system in `out` protects, unless it has its own."""
    earlier = _earlier_system(resolved(out))
    patterns = earlier.settings.get("protect") if earlier else None
    if not patterns or request.settings.protect or not request.is_raw:
        return request
    log.info("keeping --protect %s", ", ".join(patterns))
    return replace(request, settings=replace(request.settings, protect=patterns))


def inherit(out: UPath, request: BuildRequest) -> Inheritance:
    """What a build takes over from the system in `out`. One that is no fit successor is refused."""
    folder = resolved(out)
    earlier = _earlier_system(folder)
    if earlier is None:
        return _NOTHING
    languages = [request.settings.source_language, request.settings.target_language]
    preprocessing = Preprocessing.of(earlier)
    old_languages = [preprocessing.source_language, preprocessing.target_language]
    if list(map(primary_language, old_languages)) != list(map(primary_language, languages)):
        _check_change_of_languages(folder, *old_languages)
        return _NOTHING
    if request.settings.effort == "quick" and earlier.counts["system"]["rescore"]:
        check_overwrite(folder, "holds a trained network, which a quick system lacks")

    stored = folder / GLOSSARY_FILE
    if not stored.is_file():
        return _NOTHING
    if request.glossary:
        if checksums(folder, [GLOSSARY_FILE])[GLOSSARY_FILE] != earlier.checksums[GLOSSARY_FILE]:
            check_overwrite(folder, f"holds {GLOSSARY_FILE}, which has been changed")
        return _NOTHING
    glossary = Glossary.load(stored, *languages)
    log.info("keeping the %d glossary terms in %s", len(glossary), stored)
    roles = [role for role in earlier.inputs if role.startswith("glossary")]
    return Inheritance(glossary, {role: earlier.inputs[role] for role in roles})


def _earlier_system(folder: UPath) -> Manifest | None:
    """The manifest of the system in a folder, if it holds one."""
    earlier = None if folder.is_file() else earlier_output(folder, LEARNT_FILES)
    return earlier if earlier and earlier.kind == "system" else None


def _check_change_of_languages(folder: UPath, old_source: str, old_target: str) -> None:
    """Refuse to replace a system by one in other languages, and always if it has learnt pairs."""
    for path in (folder / LEARNT_PAIRS, folder / WITHDRAWN_PAIRS):
        if path.is_file() and path.stat().st_size:
            raise DbicsError(
                f"{path} holds pairs that were learnt from {old_source} to {old_target}: "
                "move that file away, or build into another folder"
            )
    check_overwrite(folder, f"holds a system from {old_source!r} to {old_target!r}")
