"""The folder in which a job keeps its finished steps, so that a rerun can skip them."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from filelock import FileLock, Timeout
from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.manifest import Manifest
from .outputs import PARTIAL_SUFFIX, atomic_write, is_stream, remove
from .paths import check_not_an_input, is_local, resolved

log = logging.getLogger(__name__)

_SCRATCH = ".scratch"
_DONE_SUFFIX = ".done"  # of the file that marks a step as finished, and holds its result


class Workspace:
    """A job's unfinished work, kept beside its output so that the job can resume.

    `work` is the folder for it: `out` with `.partial` added. Files that only the job needs go in
    `scratch`, inside `work`. `plan` is a manifest of the job's settings and its inputs'
    fingerprints. A later job with the same plan takes the work up, and any other starts afresh.
    """

    def __init__(self, out: UPath, plan: Manifest, inputs: Iterable[UPath | None]) -> None:
        self.out = resolved(out)
        self.plan = plan
        self.work = self.out.parent / f"{self.out.name}{PARTIAL_SUFFIX}"
        self.scratch = self.work / _SCRATCH
        self._plan_file = self.scratch / "plan"  # says which job the work belongs to
        inputs = list(inputs)
        check_not_an_input(out, inputs)
        check_not_an_input(self.work, inputs)

    @contextmanager
    def building(self) -> Iterator[None]:
        """Lock the workspace for the block, with `work` either resumed or empty.

        If the block fails, `work` is kept only if it holds something that a rerun can use.
        """
        plan_id = version("dbics") + self.plan.fingerprint
        with self._locked():
            resumed = self._plan_file.is_file() and self._plan_file.read_text() == plan_id
            if not resumed:
                self._start_afresh(plan_id)
            try:
                yield
            except BaseException as error:
                if not resumed and not self._is_worth_keeping(error):
                    remove(self.work)
                raise

    def run_once(self, stage: str, run: Callable[[], Any]) -> Any:
        """Call `run`, unless an earlier job finished the step of this name, and return its result.

        The result is stored as JSON, and always comes back as it is read from there.
        """
        marker = self.scratch / f"{stage}{_DONE_SUFFIX}"
        if marker.is_file():
            log.info("%s: already done", stage)
        else:
            log.info("%s: started", stage)
            result = json.dumps(run())
            with atomic_write(marker) as file:
                file.write(result.encode())
        return json.loads(marker.read_bytes())

    def _start_afresh(self, plan_id: str) -> None:
        """Empty `work` and mark it as this plan's. Refuse if it holds files that no job wrote."""
        if self.work.is_file() or (files_in(self.work) and not self._plan_file.is_file()):
            raise DbicsError(f"{self.work} is in the way, and dbics did not make it")
        remove(self.work)
        with atomic_write(self._plan_file) as file:
            file.write(plan_id.encode())

    def _is_worth_keeping(self, error: BaseException) -> bool:
        """Whether the scratch holds progress that a rerun could use after this error.

        After refused input only whole steps count. After any other stop, every file does.
        """
        input_refused = isinstance(error, DbicsError) and not isinstance(error, StoppedError)
        progress = self.scratch.glob(f"*{_DONE_SUFFIX}" if input_refused else "*")
        return any(path.name != self._plan_file.name for path in progress)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other jobs out for the block, since two would mix their shards.

        An object store has no locks, so a remote workspace goes unguarded.
        """
        if not is_local(self.out):
            yield
            return
        lock_file = self.out.parent / f".{self.out.name}.lock"
        try:
            lock = FileLock(lock_file.path).acquire(blocking=False)
        except Timeout:
            raise DbicsError(f"another dbics job is writing {self.out}") from None
        with lock:
            try:
                yield
            finally:
                remove(lock_file)


@contextmanager
def file_workspace(
    out: UPath, plan: Manifest, inputs: Iterable[UPath | None]
) -> Iterator[Workspace]:
    """Open the workspace of a job whose output is a file, and remove it if the block succeeds.

    Nothing can be put beside a stream, so such a job works in a temporary folder.
    """
    if out.is_dir():
        raise DbicsError(f"the output {out} is a folder")
    with tempfile.TemporaryDirectory() as temporary_folder:
        beside = UPath(temporary_folder, "out") if is_stream(out) else out
        workspace = Workspace(beside, plan, inputs)
        with workspace.building():
            yield workspace
            remove(workspace.work)


def files_in(folder: UPath) -> dict[str, int]:
    """The size in bytes of each file under a folder, by its relative path, in sorted order.

    Scratch, half-written files and those of macOS's Finder are left out.
    """
    folder.fs.invalidate_cache()
    entries = folder.fs.find(folder.path, detail=True)
    sizes = {}
    for path in sorted(entries):
        if entries[path]["type"] == "directory":  # an object store may list markers for folders
            continue
        name = path[len(folder.path) :].lstrip("/")
        if not name.startswith(f"{_SCRATCH}/") and not name.endswith((PARTIAL_SUFFIX, ".DS_Store")):
            sizes[name] = entries[path]["size"]
    return sizes
