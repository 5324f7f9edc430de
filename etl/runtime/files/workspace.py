"""The folder in which a job keeps its finished steps, so that a rerun can skip them."""

import glob
import logging
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.manifest import Manifest
from .locks import LOCK_SUFFIX, write_lock
from .outputs import PARTIAL_SUFFIX, atomic_write, is_half_written, is_stream, remove
from .paths import check_not_an_input, is_local, resolved
from .receipts import Receipt

log = logging.getLogger(__name__)

SCRATCH = ".scratch"
_PLAN = "plan"  # the file in the scratch that says which job the work belongs to
_PLAN_ID = re.compile(rb"[0-9][0-9a-z.+!]*[0-9a-f]{64}")  # its contents: a release and a hash
_DONE_SUFFIX = ".done"  # of the file that holds a finished step's receipt
_FINDER_FILE = ".DS_Store"  # macOS puts one in any folder that the user looks at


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
        self.scratch = self.work / SCRATCH
        self._plan_file = self.scratch / _PLAN
        self._plan_id = (version("dbics") + plan.fingerprint).encode()
        self._receipts: dict[str, Receipt] = {}  # of the steps that are finished, by name
        if not is_local(out) and glob.has_magic(out.path):  # fsspec would delete all that match
            raise DbicsError(f"the output {out} is remote, so its name cannot hold *, ? or [")
        inputs = list(inputs)
        check_not_an_input(out, inputs)
        check_not_an_input(self.work, inputs)

    @property
    def is_resumable(self) -> bool:
        """Whether `work` holds what a stopped job with this very plan left."""
        return self._plan_file.is_file() and self._plan_file.read_bytes() == self._plan_id

    @contextmanager
    def building(self) -> Iterator[None]:
        """Lock the workspace for the block, with `work` either resumed or empty.

        If the block fails, `work` is kept only if it holds something that a rerun can use.
        """
        with write_lock(self.work):
            resumed = self.is_resumable
            if resumed:
                self._check_finished_steps()
            else:
                self._start_afresh()
            try:
                yield
            except BaseException as error:
                if not resumed and not self._is_worth_keeping(error):
                    self.discard()
                raise

    def discard(self) -> None:
        """Delete `work` with all that it holds."""
        self._remove_plan_last(self.work)

    def run_once(self, step: str, run: Callable[[], Any]) -> Any:
        """Call `run`, unless an earlier job finished the step of this name, and return its result.

        The result is stored as JSON, and always comes back as it is read from there. The step's
        receipt lists the files in `work` that no other step's does, so those must stay as they are.
        """
        if step in self._receipts:
            log.info("%s: already done", step)
        else:
            log.info("%s: started", step)
            receipt = Receipt.of(run(), self.work, self._files_without_receipt())
            receipt.save(self.scratch / f"{step}{_DONE_SUFFIX}")
            self._receipts[step] = receipt
        return self._receipts[step].result

    def _files_without_receipt(self) -> dict[str, int]:
        """The size of each file in `work` that belongs to no finished step, by relative path."""
        claimed = {f"{SCRATCH}/{_PLAN}"}
        for receipt in self._receipts.values():
            claimed.update(receipt.sizes)
        return {
            name: size
            for name, size in files_in(self.work).items()
            if name not in claimed and not name.endswith(_DONE_SUFFIX)
        }

    def _check_finished_steps(self) -> None:
        """Take up each step whose receipt and files are whole. The others will run again."""
        for marker in self._done_markers():
            step = marker.name.removesuffix(_DONE_SUFFIX)
            receipt = Receipt.load(marker)
            damaged = receipt.damaged_files(self.work) if receipt else []
            if receipt and not damaged:
                self._receipts[step] = receipt
                continue
            log.warning("%s: its stored work is damaged, so it will be done again", step)
            for name in damaged:
                remove(self.work / name)
            remove(marker)

    def _done_markers(self) -> list[UPath]:
        """The files that hold the steps' receipts."""
        return sorted(self.scratch.glob(f"*{_DONE_SUFFIX}"))

    def _start_afresh(self) -> None:
        """Empty `work` and mark it as this plan's. Refuse if it holds files that no job wrote."""
        if self._is_marked_as_work(self.scratch):
            log.warning("%s was for other settings or inputs, so the job starts afresh", self.work)
        elif self.work.is_file() or _is_link(self.work) or files_in(self.work):
            raise DbicsError(f"{self.work} is in the way, and dbics did not make it")
        self.discard()
        with atomic_write(self._plan_file) as file:
            file.write(self._plan_id)

    def _remove_plan_last(self, folder: UPath) -> None:
        """Delete `work`, or a scratch. What a killed job leaves of it is still marked as work."""
        if is_local(folder) and folder.is_dir():
            for path in list(folder.iterdir()):
                if path.name not in (SCRATCH, _PLAN):
                    remove(path)
            self._remove_plan_last(folder / SCRATCH)
        remove(folder)

    def _is_marked_as_work(self, scratch: UPath) -> bool:
        """Whether a folder is some job's scratch. A crash may have cut its plan's file short."""
        plan_file = scratch / _PLAN
        if not plan_file.is_file():
            return False
        plan_id = plan_file.read_bytes()
        return _PLAN_ID.fullmatch(plan_id) is not None or self._plan_id.startswith(plan_id)

    def _is_worth_keeping(self, error: BaseException) -> bool:
        """Whether the scratch holds progress that a rerun could use after this error.

        After refused input only whole steps count. After any other stop, every file does.
        """
        input_refused = isinstance(error, DbicsError) and not isinstance(error, StoppedError)
        progress = self._done_markers() if input_refused else self.scratch.glob("*")
        return any(path.name != _PLAN for path in progress)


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
            workspace.discard()


def files_in(folder: UPath) -> dict[str, int]:
    """The size in bytes of each file under a folder, by its relative path, in sorted order.

    Those that a killed writer left are not listed, and nor are those of macOS's Finder.
    """
    folder = resolved(folder)  # a file system lists whole paths
    folder.fs.invalidate_cache()
    entries = folder.fs.find(folder.path, detail=True)
    sizes = {}
    for path in sorted(entries):
        if entries[path]["type"] == "directory":  # an object store may list markers for folders
            continue
        name = path[len(folder.path) :].lstrip("/")
        is_leftover = is_half_written(name) or name.endswith(LOCK_SUFFIX)
        if not is_leftover and name.rpartition("/")[2] != _FINDER_FILE:
            sizes[name] = entries[path]["size"]
    return sizes


def _is_link(path: UPath) -> bool:
    """Whether a path is a symbolic link, which only a local one can be."""
    return is_local(path) and path.is_symlink()
