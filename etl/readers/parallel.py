"""Files that must have a record for each sentence, read side by side."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from upath import UPath

from ...schemas.errors import DbicsError
from .blocks import LineBlock, RecordEnds, read_blocks


class ParallelFiles:
    """Reads files in step, `size` records at a time, and refuses files of different lengths.

    Each file is given under its role, such as `source` or `trees`, with the rule for where its
    records end. The files are read only once.
    """

    def __init__(self, files: Mapping[str, tuple[UPath, RecordEnds]], size: int) -> None:
        self._paths = {role: path for role, (path, _) in files.items()}
        self._readers = [read_blocks(path, size, ends) for path, ends in files.values()]
        self._records_read = dict.fromkeys(files, 0)

    def __iter__(self) -> Iterator[dict[str, LineBlock]]:
        """A block of each file by its role, all about the same sentences, until the files end."""
        for blocks in self._read_blocks():
            if self._lengths_differ():
                # A file in another encoding has another count of lines, so blame that first.
                for block in blocks.values():
                    block.require_utf8()
                self.check_lengths()
            yield blocks

    def check_lengths(self) -> None:
        """Read the files to their ends, and raise an error if their numbers of records differ.

        It is worth calling after another fault, since a lost line often shows first as one.
        """
        for _ in self._read_blocks():
            pass
        if self._lengths_differ():
            lengths = ", ".join(
                f"{self._paths[role]} has {count}" for role, count in self._records_read.items()
            )
            raise DbicsError(f"the files hold different numbers of sentences: {lengths}")

    def _lengths_differ(self) -> bool:
        """Whether the files have given different numbers of records so far."""
        return len(set(self._records_read.values())) > 1

    def _read_blocks(self) -> Iterator[dict[str, LineBlock]]:
        """The files' remaining blocks by role, counted as they pass. An ended file is left out."""
        for next_blocks in zip_longest(*self._readers):
            blocks = {}
            for role, block in zip(self._paths, next_blocks, strict=True):
                if block is not None:
                    blocks[role] = block
                    self._records_read[role] += len(block)
            yield blocks
