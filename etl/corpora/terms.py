"""Reads a glossary's file: a term base, or a corpus whose pairs are terms."""

from upath import UPath

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from .files import CorpusFile, format_of
from .omissions import Pair
from .reader import CorpusReader


def read_terms(path: UPath, settings: CorpusFileSettings) -> list[Pair]:
    """The source terms in a file, each with its target, which a table may leave empty."""
    if not path.exists():
        raise DbicsError(f"{path}: no such file or folder")
    if ".tbx" in path.name.lower() and not format_of(path.name):
        from .tbx import read_tbx

        pairs = list(read_tbx(CorpusFile(path), settings))
    elif path.is_dir() or format_of(path.name):
        pairs = list(CorpusReader([path], settings).terms())
    else:
        raise DbicsError(
            f"{path} is not named as a glossary; give it its format's suffix, such as .tsv or .tbx"
        )
    if not pairs:
        raise DbicsError(f"{path} holds no terms")
    return pairs
