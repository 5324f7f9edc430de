"""Tells the user where a rebuilt system and the pairs that it learnt earlier disagree."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from upath import UPath

from ...etl.formats.corpora.omissions import Pair
from ...schemas.errors import DbicsError
from ..system.memory import TranslationMemory, normalised_source
from ..system.system import System
from ..system.system_files import LEARNT_PAIRS, SystemFiles
from .learnt_file import LearntFile
from .notes import overridden_by_glossary

log = logging.getLogger(__name__)


@contextmanager
def conflicts_reported(folder: UPath) -> Iterator[None]:
    """After a block that replaces the system in a folder, warn of each learnt pair in dispute.

    That is one that hides a translation which is new in the memory, or that the glossary overrides.
    """
    old_memory = TranslationMemory([])
    if (folder / LEARNT_PAIRS).is_file():
        with suppress(DbicsError):  # a damaged system is rebuilt too, and then all is new
            old_memory = TranslationMemory.load(SystemFiles.open(folder).memory)
    yield
    if not (folder / LEARNT_PAIRS).is_file():
        return
    system = System.open(folder)
    try:
        pairs = _translations_in_use(LearntFile(folder / LEARNT_PAIRS, system))
    except DbicsError as error:
        log.warning("the system is built, but will not load until this is mended: %s", error)
        return
    _warn_of_newer_translations(pairs, old_memory, system.memory)
    for index, note in overridden_by_glossary(pairs, system):
        log.warning('the learnt pair for "%s": %s', pairs[index][0], note)


def _translations_in_use(file: LearntFile) -> list[Pair]:
    """The newest translation of each learnt passage and sentence."""
    newest: dict[str, Pair] = {}
    for pair in file.read():
        for source, target in [*pair.analysis["parts"], pair.given.texts]:
            newest[normalised_source(source)] = source, target
    return list(newest.values())


def _warn_of_newer_translations(
    pairs: list[Pair], old_memory: TranslationMemory, new_memory: TranslationMemory
) -> None:
    """Name each pair whose source has a third translation in the new memory."""
    sources = [source for source, _ in pairs]
    translations = zip(old_memory.look_up(sources), new_memory.look_up(sources), strict=True)
    for (source, learnt), (old, new) in zip(pairs, translations, strict=True):
        if new not in (None, old, learnt):
            log.warning(
                'the corpus now translates "%s" as "%s", but the learnt "%s" wins until you '
                "withdraw it with learn --withdraw",
                source,
                new,
                learnt,
            )
