"""Outputs that workers write in parts, such as a text file that is then joined from those.

A job returns early if its output `is_up_to_date`. Otherwise, inside a `building` block, its
workers call `write`, and it then calls `publish` with all the parts in their order.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple

from upath import UPath

from ....schemas.manifest import Manifest
from ....schemas.protocols import Runner
from ....schemas.ragged import Array
from .outputs import atomic_write, compressing, user_output
from .replacing import is_up_to_date
from .workspace import file_workspace

PARTS = "parts"  # the subfolder of the scratch in which they are written


class Part(NamedTuple):
    """One file that a worker wrote."""

    name: str  # its path in the folder of parts
    columns: list[str]  # none, if it is text


class PartedOutput:
    """An output file that is joined from parts. It pickles, so that a worker can write one."""

    folder: UPath  # of the parts, once the building has begun

    def __init__(self, out: UPath, plan: Manifest, inputs: Iterable[UPath]) -> None:
        self.out = out
        self.plan = plan
        self._inputs = list(inputs)

    def is_up_to_date(self) -> bool:
        """Whether a job with the same plan wrote the output, and that is unchanged."""
        return is_up_to_date(self.out, self.plan.fingerprint)

    @contextmanager
    def building(self) -> Iterator[UPath]:
        """Open the workspace for the block, and give its scratch."""
        with file_workspace(self.out, self.plan, self._inputs) as workspace:
            self.folder = workspace.scratch / PARTS
            yield workspace.scratch

    def publish(self, parts: Sequence[Part], runner: Runner) -> None:
        """Make the output of these parts."""
        self.folder.fs.invalidate_cache()
        with user_output(self.out, job=self.plan.fingerprint) as file:
            self._join(parts, file)

    def _join(self, parts: Sequence[Part], file: IO[bytes]) -> None:
        """Write the parts' bytes end to end."""
        for part in parts:
            with (self.folder / part.name).open("rb") as stream:
                shutil.copyfileobj(stream, file)


class JoinedText(PartedOutput):
    """A text file. Each worker compresses its own part, since such streams join end to end."""

    def write(self, position: int, text: Array) -> Part:
        """Write the bytes of whole lines. `position` is a number that no other part has."""
        name = part_name(position, self.out.suffix)
        with atomic_write(self.folder / name) as file, compressing(file, self.out) as stream:
            stream.write(text.data)
        return Part(name, [])


def part_name(position: int, suffix: str) -> str:
    """The name of a part. Such names sort by their positions."""
    return f"part-{position:012d}{suffix}"
