"""Files that must have a record for each sentence, read side by side."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from upath import UPath

from ...schemas.errors import DbicsError
from .blocks import LineBlock, RecordEnds, read_blocks


class ParallelFiles:
    """Iterates over the files' blocks by role, and refuses files of different lengths."""

    def __init__(self, files: Mapping[str, tuple[UPath, RecordEnds]], size: int) -> None:
        self._paths = {role: path for role, (path, _) in files.items()}
        self._readers = [read_blocks(path, size, ends) for path, ends in files.values()]
        self._counts = dict.fromkeys(files, 0)

    def __iter__(self) -> Iterator[dict[str, LineBlock]]:
        for blocks in self._read():
            if len(set(self._counts.values())) > 1:
                for block in blocks.values():  # another encoding gives another count of lines
                    block.require_utf8()
                self.check_lengths()
            yield blocks

    def check_lengths(self) -> None:
        """Read to the end and compare. A lost line often shows first as some other fault."""
        for _ in self._read():
            pass
        if len(set(self._counts.values())) > 1:
            counts = (f"{self._paths[role]} has {count}" for role, count in self._counts.items())
            raise DbicsError(f"the files hold different numbers of sentences: {', '.join(counts)}")

    def _read(self) -> Iterator[dict[str, LineBlock]]:
        for row in zip_longest(*self._readers):
            blocks = {role: b for role, b in zip(self._paths, row, strict=True) if b is not None}
            for role, block in blocks.items():
                self._counts[role] += len(block)
            yield blocks
