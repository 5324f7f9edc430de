"""The folder in which a job keeps its finished stages, so that a rerun can skip them."""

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
from .outputs import atomic_write, is_stream, remove
from .paths import check_not_an_input, is_local, resolved

log = logging.getLogger(__name__)


class Workspace:
    """`work` is `out` with `.partial` added. What only the job needs goes in its `scratch`.

    A later job with the same plan, which holds the settings and the inputs' fingerprints, takes
    up that work. Any other starts afresh.
    """

    def __init__(self, out: UPath, plan: Manifest, inputs: Iterable[UPath | None]) -> None:
        self.out, self.plan = resolved(out), plan
        self.work = self.out.parent / f"{self.out.name}.partial"
        self.scratch = self.work / ".scratch"
        inputs = list(inputs)
        check_not_an_input(out, inputs)
        check_not_an_input(self.work, inputs)

    @contextmanager
    def building(self) -> Iterator[None]:
        """Prepare `work`. Refused input leaves nothing behind; any other stop can resume."""
        stamp, plan = self.scratch / "plan", version("dbics") + self.plan.fingerprint
        with self._alone():
            resumed = stamp.is_file() and stamp.read_text() == plan
            if not resumed:
                if self.work.is_file() or (files_in(self.work) and not stamp.is_file()):
                    raise DbicsError(f"{self.work} is in the way, and dbics did not make it")
                remove(self.work)
                with atomic_write(stamp) as file:
                    file.write(plan.encode())
            try:
                yield
            except BaseException as error:
                refused = isinstance(error, DbicsError) and not isinstance(error, StoppedError)
                progress = self.scratch.glob("*.done" if refused else "*")
                if not resumed and all(path.name == stamp.name for path in progress):
                    remove(self.work)
                raise

    def run_once(self, stage: str, run: Callable[[], Any]) -> Any:
        """Run a stage unless an earlier job finished it, and give its JSON result."""
        marker = self.scratch / f"{stage}.done"
        if marker.is_file():
            log.info("%s: already done", stage)
        else:
            log.info("%s: started", stage)
            result = json.dumps(run())
            with atomic_write(marker) as file:
                file.write(result.encode())
        return json.loads(marker.read_bytes())

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two jobs in one workspace would mix their shards. An object store has no locks."""
        if not is_local(self.out):
            yield
            return
        path = self.out.parent / f".{self.out.name}.lock"
        try:
            held = FileLock(path.path).acquire(blocking=False)
        except Timeout:
            raise DbicsError(f"another dbics job is writing {self.out}") from None
        with held:
            try:
                yield
            finally:
                remove(path)


@contextmanager
def file_workspace(
    out: UPath, plan: Manifest, inputs: Iterable[UPath | None]
) -> Iterator[Workspace]:
    """The workspace of a job whose output is a file. It goes when the job succeeds."""
    if out.is_dir():
        raise DbicsError(f"the output {out} is a folder")
    with tempfile.TemporaryDirectory() as elsewhere:
        space = Workspace(UPath(elsewhere, "out") if is_stream(out) else out, plan, inputs)
        with space.building():
            yield space
            remove(space.work)


def files_in(folder: UPath) -> dict[str, int]:
    """The size of each file under a folder, but for dbics's own work in progress."""
    folder.fs.invalidate_cache()
    found = folder.fs.find(folder.path, detail=True)
    files = sorted(path for path in found if found[path]["type"] != "directory")  # a store's marks
    sizes = {path[len(folder.path) :].lstrip("/"): found[path]["size"] for path in files}
    return {
        name: size
        for name, size in sizes.items()
        if not name.startswith(".scratch/") and not name.endswith((".partial", ".DS_Store"))
    }
