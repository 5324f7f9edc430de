"""Reads a glossary's file: a term base, or a corpus whose pairs are terms."""

import logging
from collections.abc import Sequence

from upath import UPath

from ....schemas.corpus_settings import CorpusFileSettings
from ....schemas.errors import DbicsError
from .catalogue import format_of
from .files import CorpusFile, format_suffix
from .omissions import Pair, describe_omissions
from .reader import CorpusReader
from .tbx import read_tbx

log = logging.getLogger(__name__)

_OMEGAT_SUFFIXES = (".txt", ".utf8", ".tab")  # of its glossaries, which are TSV


class _TermReader(CorpusReader):
    """A reader of a glossary, which may also be named as OmegaT's are."""

    def _find_files(self, paths: Sequence[UPath]) -> Sequence[CorpusFile]:
        """The files that the glossary's one path is or holds."""
        if _is_omegats(paths[0]):
            return [CorpusFile(paths[0], read_as=".tsv")]
        return super()._find_files(paths)


def read_terms(path: UPath, settings: CorpusFileSettings) -> list[Pair]:
    """The source terms in a file, each with its target, which a table may leave empty."""
    _check_name(path)
    if _is_tbx(path):
        pairs = list(read_tbx(CorpusFile(path), settings))
    else:
        reader = _TermReader([path], settings)
        pairs = list(reader.terms())
        if reader.left_out:
            log.info("%s: left out %s", path, describe_omissions(reader.left_out))
    if not pairs:
        raise DbicsError(f"{path} holds no terms")
    return pairs


def glossary_files(path: UPath) -> dict[str, UPath]:
    """The files that a glossary's path is or holds, by their roles among a job's inputs."""
    _check_name(path)
    paths = [path] if _is_tbx(path) else _TermReader([path], CorpusFileSettings()).paths
    return {f"glossary {number}": each for number, each in enumerate(paths, 1)}


def _check_name(path: UPath) -> None:
    """Refuse a path that is missing, or whose name gives no format."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file or folder")
    if not (path.is_dir() or format_of(path.name) or _is_tbx(path) or _is_omegats(path)):
        raise DbicsError(
            f"{path} is not named as a glossary; give it its format's suffix, such as .tsv or .tbx"
        )


def _is_omegats(path: UPath) -> bool:
    """Whether a path is named as OmegaT's glossaries are."""
    return format_suffix(path.name) in _OMEGAT_SUFFIXES and not path.is_dir()


def _is_tbx(path: UPath) -> bool:
    """Whether a path is that of a term base, compressed or not."""
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    return ".tbx" in suffixes and not format_of(path.name) and not path.is_dir()
