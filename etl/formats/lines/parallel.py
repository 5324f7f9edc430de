"""Files that must have a record for each sentence, read side by side."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import zip_longest

import numpy as np
from upath import UPath

from ....schemas.errors import DbicsError
from .blocks import LineBlock, RecordEnds, read_blocks


class ParallelFiles:
    """Reads files in step, `size` records at a time, and refuses files of different lengths.

    Each file is given under its role, such as `source` or `trees`, with the rule for where its
    records end. The files are read only once. Blank lines past the end of the shortest file are
    passed over. `read` gives a file's blocks.
    """

    def __init__(
        self,
        files: Mapping[str, tuple[UPath, RecordEnds]],
        size: int,
        read: Callable[[UPath, int, RecordEnds], Iterator[LineBlock]] = read_blocks,
    ) -> None:
        self._paths = {role: path for role, (path, _) in files.items()}
        self._readers = [read(path, size, ends) for path, ends in files.values()]
        self._records_read = dict.fromkeys(files, 0)
        self._sentence_count = 0  # up to the last record that is not blank in some file

    def __iter__(self) -> Iterator[dict[str, LineBlock]]:
        """A block of each file by its role, all about the same sentences, until the files end."""
        for blocks in self._read_blocks():
            if len(set(self._records_read.values())) == 1:
                yield blocks
                continue
            try:
                self.check_lengths()
            except DbicsError:
                # A file in another encoding has another count of lines, so blame that first.
                for block in blocks.values():
                    block.require_utf8()
                raise
            if len(blocks) == len(self._paths):
                shared_count = min(map(len, blocks.values()))
                yield {role: block.part(0, shared_count) for role, block in blocks.items()}
            return

    def check_lengths(self) -> None:
        """Read the files to their ends, and raise an error if their numbers of records differ.

        It is worth calling after another fault, since a lost line often shows first as one.
        """
        for _ in self._read_blocks():
            pass
        if min(self._records_read.values()) < self._sentence_count:
            lengths = ", ".join(
                f"{self._paths[role]} has {count}" for role, count in self._records_read.items()
            )
            raise DbicsError(f"the files hold different numbers of sentences: {lengths}")

    def _count(self, role: str, block: LineBlock) -> None:
        """Add a file's next block to its records, and to the sentences if it has any text."""
        filled_lines = np.flatnonzero(block.lines.stripped().lengths)
        if len(filled_lines):
            last_filled = self._records_read[role] + int(block.record_of(filled_lines[-1]))
            self._sentence_count = max(self._sentence_count, last_filled + 1)
        self._records_read[role] += len(block)

    def _read_blocks(self) -> Iterator[dict[str, LineBlock]]:
        """The files' remaining blocks by role, counted as they pass. An ended file is left out."""
        for next_blocks in zip_longest(*self._readers):
            blocks = {}
            for role, block in zip(self._paths, next_blocks, strict=True):
                if block is not None:
                    blocks[role] = block
                    self._count(role, block)
            yield blocks


def count_without_last_blanks(lines: Iterable[str]) -> int:
    """The number of lines up to the last one that holds anything but spaces and tabs."""
    return max((number for number, line in enumerate(lines, 1) if line.strip(" \t")), default=0)
