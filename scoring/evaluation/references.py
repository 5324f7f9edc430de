"""Reference translations, which come as one file for each set of them."""

import logging
from collections.abc import Sequence

from upath import UPath

from ...etl.formats.escapes import unescape
from ...etl.formats.lines.blocks import read_lines
from ...etl.formats.lines.parallel import count_without_last_blanks
from ...schemas.errors import DbicsError

log = logging.getLogger(__name__)


def read_parallel_lines(paths: Sequence[UPath], keep_escapes: bool = False) -> list[list[str]]:
    """Each file's lines, by default without Moses's escapes.

    The files must be equally long, and not empty. Blank lines past the shortest are passed over.
    """
    files = [list(read_lines(path)) for path in paths]
    if not keep_escapes:
        files = [list(map(unescape, lines)) for lines in files]
    lengths = [len(lines) for lines in files]
    if min(lengths) < max(map(count_without_last_blanks, files)):
        counts = [f"{path} has {length}" for path, length in zip(paths, lengths, strict=True)]
        raise DbicsError(f"the files hold different numbers of lines: {', '.join(counts)}")
    if min(lengths) == 0:
        raise DbicsError(f"{paths[lengths.index(0)]} is empty")
    return [lines[: min(lengths)] for lines in files]


def warn_of_blank_references(blank_sentences: Sequence[int]) -> None:
    """Report the sentences, counted from 0, that have no reference but a blank line."""
    if blank_sentences:
        log.warning(
            "%d sentence(s) have only a blank reference, so every word of their translations "
            "counts as wrong; the first is on line %d",
            len(blank_sentences),
            blank_sentences[0] + 1,
        )


def references_by_sentence(references: Sequence[Sequence[str]]) -> list[list[str]]:
    """Each sentence's references, from each reference file's lines.

    A blank line is a missing reference. A sentence that has no other keeps one empty reference.
    """
    by_sentence = []
    for lines in zip(*references, strict=True):
        present = [line for line in lines if line.strip()]
        by_sentence.append(present or [""])
    return by_sentence
