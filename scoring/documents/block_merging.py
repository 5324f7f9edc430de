"""Finds which blocks of a translated document stay, when both it and its source may have changed.

The review file has each block's source and translation as they were. Its translations are aligned
with the document's blocks, which shows what a person did, and its sources with the new source's.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from ...etl.formats.review_files import APPROVED, UNTRANSLATED, ReviewLine

_BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")


class KeptBlock(NamedTuple):
    """A block of a translation, with its line of the review file.

    A block that a person added has no source, and one that a person deleted has no spelling.
    """

    spelling: str
    line: ReviewLine


def without_blank_lines(spelling: str) -> str:
    """A block as it is compared, whatever its line ends and the space around it."""
    return spelling.removeprefix(_blank_lines(spelling)).rstrip().replace("\r\n", "\n")


def kept_blocks(
    sources: Sequence[str], targets: Sequence[str], lines: Sequence[ReviewLine]
) -> list[int | KeptBlock]:
    """The new translation's blocks: each one that stays, or the position of a source to translate.

    A person's block always stays, and is outdated if its source has changed or is gone. One that
    was left untranslated is tried again.
    """
    blocks = list(_as_edited(targets, lines))
    new_sources = list(map(without_blank_lines, sources))
    plan: list[int | KeptBlock] = []
    for old, new in _aligned([block.line.source for block in blocks], new_sources):
        block = None if old is None else blocks[old]
        source = "" if new is None else new_sources[new]
        if block and block.line.status == UNTRANSLATED:
            block = None
        if block and block.line.source == source and (source or block.spelling):
            follows_new = bool(plan) and isinstance(plan[-1], int)
            plan.append(_set_apart(block, sources[new]) if new and follows_new else block)
        elif block and _is_persons(block.line):
            plan.append(block._replace(line=block.line.updated(source, block.line.target)))
        elif new is not None:
            plan.append(new)
    return plan


def _as_edited(targets: Sequence[str], lines: Sequence[ReviewLine]) -> Iterator[KeptBlock]:
    """A translation's blocks, with lines that say what a person has done to them."""
    texts = list(map(without_blank_lines, targets))
    machines = {line.target: line.status for line in lines if line.has_machines_text}
    for old, new in _aligned([line.target for line in lines], texts):
        line = ReviewLine(APPROVED, (), "", "") if old is None else lines[old]
        text = "" if new is None else texts[new]
        if text != line.target and text in machines:  # it was only moved
            line = line._replace(status=machines[text], target=text)
        yield KeptBlock("" if new is None else targets[new], line.updated(line.source, text))


def _aligned(old: list[str], new: list[str]) -> Iterator[tuple[int | None, int | None]]:
    """The positions of two sequences in order, side by side where a text stayed or was replaced.

    An old text that is empty stands for nothing, and so has no partner.
    """
    filled = [position for position, text in enumerate(old) if text]
    done = 0
    for step in Levenshtein.opcodes([old[position] for position in filled], new):
        olds = filled[step.src_start : step.src_end]
        for position, partner in zip_longest(olds, range(step.dest_start, step.dest_end)):
            while done < len(old) and not old[done]:
                yield done, None
                done += 1
            yield position, partner
            done += position is not None
    yield from ((position, None) for position in range(done, len(old)))


def _is_persons(line: ReviewLine) -> bool:
    """Whether a block has a person's words, unlike a machine's or a copy of its source."""
    return not line.has_machines_text and line.target not in ("", line.source)


def _set_apart(block: KeptBlock, source: str) -> KeptBlock:
    """A block after a new one, from which it stands as far as its source does."""
    if not block.spelling or bool(_blank_lines(block.spelling)) == bool(_blank_lines(source)):
        return block
    text = block.spelling.removeprefix(_blank_lines(block.spelling))
    return block._replace(spelling=_blank_lines(source) + text)


def _blank_lines(spelling: str) -> str:
    """The blank lines that start a block."""
    match = _BLANK_LINES.match(spelling)
    return match[0] if match else ""
