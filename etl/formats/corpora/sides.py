"""A corpus in two text files, in which each line translates the same line of the other."""

from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import IO

from upath import UPath

from ....schemas.errors import DbicsError
from ..encodings import encoding_fault
from ..lines.blocks import LineBlock, RecordEnds, cut_into_blocks, each_line
from ..lines.parallel import ParallelFiles
from .catalogue import CORPUS_FORMATS, ZIP, format_of
from .copying import ChosenRecords
from .files import CorpusFile
from .found_pair import FoundPair
from .omissions import Omissions, Pair

_BLOCK_LINES = 10_000


def check_side(file: CorpusFile) -> None:
    """Refuse a side that is missing, or is not a text file with a sentence on each line."""
    if not file.path.exists():
        raise DbicsError(f"{file}: no such file")
    name = format_of(file.name)
    if file.path.is_dir() or name == ZIP or (name and not CORPUS_FORMATS[name].may_be_side):
        kind = "a folder" if file.path.is_dir() else f"in {name} format"
        raise DbicsError(
            f"{file} is {kind}, not text with a sentence on each line; "
            "give it as a CORPUS, in place of the flag"
        )


def read_sides(
    source: CorpusFile, target: CorpusFile, encoding: str, omissions: Omissions
) -> Iterator[FoundPair]:
    """A pair for each line of two files."""
    source_name = str(source)
    target_name = str(target)
    for number, (source_line, target_line) in enumerate(_line_pairs(source, target, encoding), 1):
        fault = encoding_fault(source_name, number, source_line)
        fault = fault or encoding_fault(target_name, number, target_line)
        if fault:
            omissions.reject(fault, number)
        else:
            yield FoundPair(number, source_line, target_line)


def copy_sides_as_tsv(
    source: CorpusFile, target: CorpusFile, encoding: str, records: ChosenRecords, out: IO[bytes]
) -> None:
    """Write the chosen lines of two files side by side, in UTF-8. A tab becomes a space."""
    for pair in compress(_line_pairs(source, target, encoding), records.is_chosen):
        row = "\t".join(side.replace("\t", " ") for side in pair)
        out.write(f"{row}\n".encode(errors="surrogateescape"))


def _line_pairs(source: CorpusFile, target: CorpusFile, encoding: str) -> Iterator[Pair]:
    """The lines of two files, side by side. Files of different lengths are refused."""
    files = {"source": (source.path, each_line), "target": (target.path, each_line)}
    for blocks in ParallelFiles(files, _BLOCK_LINES, partial(_decoded_blocks, encoding)):
        yield from zip(blocks["source"].texts(), blocks["target"].texts(), strict=True)


def _decoded_blocks(encoding: str, path: UPath, size: int, ends: RecordEnds) -> Iterator[LineBlock]:
    """The blocks of a side, which as a corpus file need not be UTF-8."""
    with CorpusFile(path).open_text(encoding) as (text, _):
        yield from cut_into_blocks(str(path), text, size, ends)
