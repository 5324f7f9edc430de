"""Where `filter` writes: a file for a file, a folder for several, and two files for two sides."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from upath import UPath
from xopen import xopen

from ...etl.corpora.files import COMPRESSION_SUFFIXES, CorpusFile, format_of
from ...etl.runtime.files.outputs import atomic_write, is_stream, text_output
from ...etl.runtime.files.paths import resolved
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError


def corpus_outputs(
    given: Sequence[UPath], files: Sequence[CorpusFile], out: UPath, flag: str
) -> list[UPath]:
    """The output for each file of a CORPUS, of which the user named the paths `given`."""
    if len(files) == 1 and files[0].is_named:
        (file,) = files
        if format_of(out.name) not in ("", file.format):
            raise DbicsError(f"{file} is {file.format}, and so its output is: rename {flag} {out}")
        return [out]
    if format_of(out.name) or _is_pipe(out) or out.is_file():
        raise DbicsError(f"the corpus is several files or a folder, so {flag} must be a folder")
    folders = [path if path.is_dir() else path.parent for path in map(_absolute, given)]
    root = os.path.commonpath([folder.path for folder in folders])
    return [out / _relative_name(file, root) for file in files]


def side_outputs(out: UPath, settings: CorpusFileSettings, flag: str) -> list[UPath]:
    """The outputs for two text files: one TSV file, or else a file for each language.

    `clean` gives `clean.en` and `clean.fr`, and `clean.gz` gives `clean.en.gz` and `clean.fr.gz`.
    """
    if format_of(out.name) == "TSV" or _is_pipe(out):
        return [out]
    if format_of(out.name) or out.is_dir():
        raise DbicsError(f"with --source and --target, {flag} is a .tsv file or two names' start")
    compression = out.suffix if out.suffix.lower() in COMPRESSION_SUFFIXES else ""
    start = out.name.removesuffix(compression)
    languages = (settings.source_language, settings.target_language)
    return [out.with_name(f"{start}.{language}{compression}") for language in languages]


@contextmanager
def open_output(path: UPath) -> Iterator[IO[bytes]]:
    """Open a file that appears whole, compressed as its name says."""
    if path.suffix.lower() in COMPRESSION_SUFFIXES:
        compression = path.suffix.lower().removeprefix(".")
        with atomic_write(path) as raw, xopen(raw, "wb", format=compression, threads=0) as file:
            yield file
    else:
        with text_output(path) as file:
            yield file


def _is_pipe(out: UPath) -> bool:
    """Whether an output is `-`, a pipe or a device."""
    return is_stream(out) and not out.is_dir()


def _absolute(path: UPath) -> UPath:
    """A path from the root. Its own name stays, even if that is a symbolic link's."""
    return resolved(path) if path.name in ("", "..") else resolved(path.parent) / path.name


def _relative_name(file: CorpusFile, root: str) -> str:
    """A file's path below a folder. An archive's name, less `.zip`, is a folder for its members."""
    path = PurePosixPath(_absolute(file.path).path).relative_to(root)
    if not file.member:
        return str(path)
    return str(path.with_suffix("") / file.member.lstrip("/"))
