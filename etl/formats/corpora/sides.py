"""Reads a corpus from two text files, in which each line translates the same line of the other."""

from collections.abc import Iterator
from itertools import zip_longest

from ....schemas.errors import DbicsError
from .characters import encoding_fault, numbered_lines, open_text
from .files import CorpusFile
from .omissions import CorpusEntry, Omissions

_FORMATS_WITHOUT_LINES = ("TMX", "XLIFF", "PO", "Parquet", "zip")


def check_side(file: CorpusFile) -> None:
    """Refuse a side that is missing, or is not a text file with a sentence on each line."""
    if not file.path.exists():
        raise DbicsError(f"{file}: no such file")
    if file.path.is_dir() or file.format in _FORMATS_WITHOUT_LINES:
        kind = "a folder" if file.path.is_dir() else f"in {file.format} format"
        raise DbicsError(
            f"{file} is {kind}, not text with a sentence on each line; "
            "give it as a CORPUS, in place of the flag"
        )


def read_sides(
    source: CorpusFile, target: CorpusFile, encoding: str, omissions: Omissions
) -> Iterator[CorpusEntry]:
    """The lines of two files, side by side. Files of different lengths are refused at the end."""
    source_count = 0
    target_count = 0
    lines = zip_longest(side_lines(source, encoding), side_lines(target, encoding))
    for source_line, target_line in lines:
        if None in (source_line, target_line) and not (source_line or target_line or "").strip():
            continue  # a blank line past the end of the other file
        source_count += source_line is not None
        target_count += target_line is not None
        if source_line is None or target_line is None:
            continue
        fault = encoding_fault(source, source_count, source_line)
        fault = fault or encoding_fault(target, target_count, target_line)
        if fault:
            omissions.reject(fault, source_count)
        else:
            yield CorpusEntry(source_count, source_line, target_line)
    if source_count != target_count:
        lengths = f"{source} has {source_count}, {target} has {target_count}"
        raise DbicsError(f"the files hold different numbers of sentences: {lengths}")


def side_lines(file: CorpusFile, encoding: str) -> Iterator[str]:
    """A file's lines, without their line ends."""
    with open_text(file, encoding) as text:
        for _, line in numbered_lines(file, text):
            yield line
