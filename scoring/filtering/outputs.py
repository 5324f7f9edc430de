"""Where `filter` writes: a file for a file, a folder for several, and two files for two sides."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from upath import UPath

from ...etl.formats.corpora.catalogue import CORPUS_FORMATS, format_of
from ...etl.formats.corpora.files import CorpusFile
from ...etl.formats.corpora.reader import CorpusReader, SidesReader
from ...etl.runtime.files.output_names import check_output_name
from ...etl.runtime.files.paths import COMPRESSION_OF_SUFFIX, resolved
from ...etl.runtime.files.replacing import check_output
from ...etl.runtime.files.streams import is_stream
from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError


def plan_outputs(
    corpus: Sequence[UPath], reader: CorpusReader, flags: dict[str, UPath]
) -> dict[str, list[UPath]]:
    """The files that each output flag stands for, checked. No two may be the same."""
    for path in reader.paths:
        if not path.is_file():
            raise DbicsError(f"{path} is not a file, and filter must read its corpus twice")
    outputs = {}
    for flag, path in flags.items():
        if flag == "scores":
            check_output_name(path)
            outputs[flag] = [path]
        elif not isinstance(reader, SidesReader):
            given = corpus or reader.paths
            outputs[flag] = _corpus_outputs(given, written_files(reader), path, f"--{flag}")
        else:
            outputs[flag] = _side_outputs(path, reader.settings, f"--{flag}")
    seen = set()
    for paths in outputs.values():
        for path in paths:
            check_output(path, corpus or reader.paths)
            if resolved(path) in seen:
                raise DbicsError(f"two outputs would be written to {path}")
            seen.add(resolved(path))
    return outputs


def written_files(reader: CorpusReader) -> list[CorpusFile]:
    """A corpus's files, and then the sources of its JSON catalogues, which are copied whole."""
    sources = [file.source_catalogue for file in reader.files if file.source_catalogue]
    return [*reader.files, *map(CorpusFile, sources)]


def _corpus_outputs(
    given: Sequence[UPath], files: Sequence[CorpusFile], out: UPath, flag: str
) -> list[UPath]:
    """The output for each file of a CORPUS, of which the user named the paths `given`."""
    if len(files) == 1 and files[0].is_named:
        (file,) = files
        format = format_of(file.name)
        if format_of(out.name) not in ("", format):
            raise DbicsError(f"{file} is {format}, and so its output is: rename {flag} {out}")
        check_output_name(out, *CORPUS_FORMATS[format].suffixes)
        return [out]
    if format_of(out.name) or is_stream(out) or out.is_file():
        raise DbicsError(f"the corpus is several files or a folder, so {flag} must be a folder")
    folders = [path if path.is_dir() else path.parent for path in map(_absolute, given)]
    root = os.path.commonpath([folder.path for folder in folders])
    return [out / _relative_name(file, root) for file in files]


def _side_outputs(out: UPath, settings: CorpusFileSettings, flag: str) -> list[UPath]:
    """The outputs for two text files: one TSV file, or else a file for each language.

    `clean` gives `clean.en` and `clean.fr`, and `clean.gz` gives `clean.en.gz` and `clean.fr.gz`.
    """
    if format_of(out.name) == "TSV" or is_stream(out):
        return [out]
    if format_of(out.name) or out.is_dir():
        raise DbicsError(f"with --source and --target, {flag} is a .tsv file or two names' start")
    check_output_name(out)
    compression = out.suffix if out.suffix.lower() in COMPRESSION_OF_SUFFIX else ""
    start = out.name.removesuffix(compression)
    languages = (settings.source_language, settings.target_language)
    return [out.with_name(f"{start}.{language}{compression}") for language in languages]


def _absolute(path: UPath) -> UPath:
    """A path from the root. Its own name stays, even if that is a symbolic link's."""
    return resolved(path) if path.name in ("", "..") else resolved(path.parent) / path.name


def _relative_name(file: CorpusFile, root: str) -> str:
    """A file's path below a folder. An archive's name, less `.zip`, is a folder for its members."""
    path = PurePosixPath(_absolute(file.path).path).relative_to(root)
    if not file.member:
        return str(path)
    return str(path.with_suffix("") / file.member.lstrip("/"))
