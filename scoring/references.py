"""Reference translations, one file for each set."""

from collections.abc import Sequence

from upath import UPath

from ..etl.readers.blocks import read_lines
from ..etl.text.spelling import unescape
from ..schemas.errors import DbicsError


def read_parallel_lines(paths: Sequence[UPath]) -> list[list[str]]:
    """The unescaped lines of files that must be equally long."""
    files = [[unescape(line) for line in read_lines(path)] for path in paths]
    if len({len(lines) for lines in files}) > 1:
        counts = ", ".join(f"{p} has {len(lines)}" for p, lines in zip(paths, files, strict=True))
        raise DbicsError(f"the files hold different numbers of lines: {counts}")
    if not files[0]:
        raise DbicsError(f"{paths[0]} is empty")
    return files


def references_by_sentence(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each sentence's references. Among several, a blank one is a missing one."""
    return [[r for r in row if r.strip()] or [""] for row in zip(*references, strict=True)]
