"""Reference translations, which come as one file for each set of them."""

from collections.abc import Sequence

from upath import UPath

from ..etl.readers.blocks import read_lines
from ..etl.text.spelling import unescape
from ..schemas.errors import DbicsError


def read_parallel_lines(paths: Sequence[UPath], keep_escapes: bool = False) -> list[list[str]]:
    """Each file's lines, by default without Moses's escapes.

    The files must be equally long, and not empty.
    """
    files = [list(read_lines(path)) for path in paths]
    if not keep_escapes:
        files = [list(map(unescape, lines)) for lines in files]
    lengths = [len(lines) for lines in files]
    if len(set(lengths)) > 1:
        counts = [f"{path} has {length}" for path, length in zip(paths, lengths, strict=True)]
        raise DbicsError(f"the files hold different numbers of lines: {', '.join(counts)}")
    if lengths[0] == 0:
        raise DbicsError(f"{paths[0]} is empty")
    return files


def references_by_sentence(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each sentence's references, from each reference file's lines.

    A blank line is a missing reference. A sentence that has no other keeps one empty reference.
    """
    by_sentence = []
    for lines in zip(*references, strict=True):
        present = [line for line in lines if line.strip()]
        by_sentence.append(present or [""])
    return by_sentence
