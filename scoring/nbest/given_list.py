"""The n-best list that a user gave to a job: a text file or a table, here or on a runner."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import pyarrow as pa
from threadpoolctl import threadpool_limits
from upath import UPath

from ...etl.formats.tables.frame_table import DataFrame
from ...etl.formats.tables.opening import TableLike, as_table, runner_for
from ...etl.runtime.files.paths import as_path, fingerprints, read_once_fingerprint
from ...etl.runtime.runners.local import LocalRunner
from ...etl.runtime.threads import ordered_map
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from .entries import Entries, ListPiece
from .lists import cut_nbest, open_nbest
from .table_entries import check_is_list, columns_to_choose_by, cut_table

Result = TypeVar("Result")


class OpenList(NamedTuple):
    """A list that is ready to be read, by a runner's workers or else by this machine's threads."""

    first: Entries  # its first block, which settles what holds for all
    pieces: Iterable[ListPiece]
    runner: Runner | None = None

    def map(self, task: Callable[[Entries], Result]) -> Iterator[Result]:
        """A task's result for each block, in order. Only a table can be gone through twice."""
        run = partial(_work_on_block, task)
        with threadpool_limits(1, "blas"):  # the blocks already keep every core busy
            if self.runner:
                results: Iterable[list[Result]] = self.runner.each(run, list(self.pieces))
            else:
                results = ordered_map(run, self.pieces)
            for result in results:
                yield from result


class GivenList:
    """A list that is not yet open. `table` is None if it is text, and is then at `paths[0]`."""

    def __init__(self, given: TableLike, runner: Runner | None = None) -> None:
        self.runner = runner_for(given, runner)
        self.table = as_table(given)
        if self.table:
            check_is_list(self.table)
            self.paths = self.table.paths
            self.name = self.table.name
        else:
            assert not isinstance(given, DataFrame)
            self.paths = [as_path(given)]
            self.name = str(self.paths[0])

    def fingerprints(self) -> dict[str, str]:
        """Hashes of its contents, as a job's inputs, by which a rerun knows that it is the same."""
        runner = self.runner or LocalRunner()
        if self.table:
            return self.table.fingerprints("nbest", runner)
        return fingerprints({"nbest": self.paths[0]}, runner)

    def open(
        self, spool: UPath, *, every_column: bool = False, numbering: pa.Array | None = None
    ) -> OpenList:
        """Open it, with a folder for copies that the workers can all see.

        Of a table only the texts and the features are read, unless `every_column` is asked for.
        `numbering` is as `TableEntries` takes it.
        """
        if self.table:
            columns = self.table.schema.names if every_column else columns_to_choose_by(self.table)
            runner = self.runner or LocalRunner()
            return OpenList(*cut_table(self.table, columns, numbering, runner, spool), self.runner)
        if self.runner:
            return OpenList(*cut_nbest(self.paths[0], self.runner, spool), self.runner)
        return OpenList(*open_nbest(self.paths[0]))


def passing_plan() -> Manifest:
    """The plan of a job that only passes over a list, and so keeps no work for a rerun."""
    return Manifest(kind="list", settings={}, inputs={"nbest": read_once_fingerprint()})


def _work_on_block(task: Callable[[Entries], Result], read: ListPiece) -> list[Result]:
    """A task's result for a piece, or no result if that holds no hypothesis."""
    entries = read()
    return [] if entries is None else [task(entries)]
