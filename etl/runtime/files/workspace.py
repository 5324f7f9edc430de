"""The folder in which a job keeps its finished steps, so that a rerun can skip them."""

import glob
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from time import time
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError, StoppedError
from ....schemas.manifest import Manifest
from ....schemas.protocols import Runner
from .job_record import JobRecord, difference
from .locks import write_lock
from .outputs import atomic_write, remove
from .overwriting import InTheWayError, may_overwrite, working_in
from .paths import check_not_an_input, is_local, resolved
from .receipts import Receipt
from .replacing import check_output
from .steps import in_step
from .streams import is_stream
from .work_folders import PLAN, SCRATCH, files_in, is_marked_as_work, remove_work, work_beside

log = logging.getLogger(__name__)

# A round is given its number from 1, the folder to write, and the last round's folder and result.
Round = Callable[[int, UPath, UPath, Any], Any]

_RECORD = "job.json"  # the file in the scratch that holds the `JobRecord`
_MARKS = (f"{SCRATCH}/{PLAN}", f"{SCRATCH}/{_RECORD}")  # the files in `work` that are no progress
_DONE_SUFFIX = ".done"  # of the file that holds a finished step's receipt


class Workspace:
    """A job's unfinished work, kept beside its output so that the job can resume.

    `work` is the folder for it: `out` with `.partial` added. Files that only the job needs go in
    `scratch`, inside `work`. `plan` is a manifest of the job's settings and its inputs'
    fingerprints. A later job with the same plan takes the work up. Any other is refused, or with
    `overwrite` starts afresh. The workers of a `runner` take the checksums of what the job writes.
    """

    def __init__(
        self,
        out: UPath,
        plan: Manifest,
        inputs: Iterable[UPath | None],
        runner: Runner | None = None,
    ) -> None:
        self.out = resolved(out)
        self.plan = plan
        self.work = work_beside(self.out)
        self.scratch = self.work / SCRATCH
        self._runner = runner
        self._plan_file = self.scratch / PLAN
        self._record_file = self.scratch / _RECORD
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
            record = self._save_record()
            try:
                with working_in(self.work, record.start_time):
                    yield
            except BaseException as error:
                if not resumed:
                    self._clear_up_after(error, record)
                raise

    def discard(self) -> None:
        """Delete `work` with all that it holds."""
        remove_work(self.work)

    def run_once(self, step: str, run: Callable[[], Any]) -> Any:
        """Call `run`, unless an earlier job finished the step of this name, and return its result.

        The result is stored as JSON, and always comes back as it is read from there. The step's
        receipt lists the files in `work` that no other step's does, so those must stay as they are.
        """
        if step in self._receipts:
            log.info("%s: already done", step)
        else:
            log.info("%s: started", step)
            with in_step(step):
                receipt = Receipt.of(run(), self.work, self._files_without_receipt(), self._runner)
            receipt.save(self._done_marker(step))
            self._receipts[step] = receipt
        return self._receipts[step].result

    def run_rounds(self, name: str, count: int, run: Round) -> tuple[UPath, Any]:
        """Run steps that each take the place of the last. Returns the final folder and result.

        Only the latest round's folder is kept, and a job that resumes goes on from that.
        """
        steps = [f"{name}, round {number} of {count}" for number in range(count + 1)]
        folders = [self.scratch / f"{name}-{number}" for number in range(count + 1)]
        finished = [number for number, step in enumerate(steps) if step in self._receipts]
        result = None
        for number in range(max(finished, default=1), count + 1):
            run_round = partial(run, number, folders[number], folders[number - 1], result)
            result = self.run_once(steps[number], run_round)
            self._forget(steps[number - 1], folders[number - 1])
        return folders[count], result

    def _forget(self, step: str, folder: UPath) -> None:
        """Delete a step's receipt and its folder. The next step's lists any other files it left."""
        self._receipts.pop(step, None)
        remove(self._done_marker(step))
        remove(folder)

    def _done_marker(self, step: str) -> UPath:
        """The file that holds a step's receipt."""
        return self.scratch / f"{step}{_DONE_SUFFIX}"

    def _files_without_receipt(self) -> dict[str, int]:
        """The size of each file in `work` that belongs to no finished step, by relative path."""
        claimed = set(_MARKS)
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
        if is_marked_as_work(self.scratch, self._plan_id):
            self._check_discardable()
        elif self.work.is_file() or _is_link(self.work) or files_in(self.work):
            raise InTheWayError(f"{self.work} is in the way, and dbics did not make it")
        self.discard()
        with atomic_write(self._plan_file) as file:
            file.write(self._plan_id)

    def _check_discardable(self) -> None:
        """Refuse to delete what a stopped job with another plan has done, and could still use."""
        stopped = JobRecord.load(self._record_file)
        has_progress = bool(files_in(self.work).keys() - _MARKS)
        if not has_progress or (stopped and not stopped.can_finish):
            return
        changes = (stopped and difference(stopped, self.plan)) or "another release of dbics"
        if not may_overwrite(self.work):
            raise InTheWayError(
                f"{self.work} holds the work of a stopped job with {changes}: "
                "repeat that job to finish it, or give --overwrite to start afresh"
            )
        log.info("%s was begun with %s, so the job starts afresh", self.work, changes)

    def _save_record(self) -> JobRecord:
        """Note the job in the scratch. One that resumes keeps the time at which it was begun."""
        stopped = JobRecord.load(self._record_file)
        record = JobRecord(
            settings=self.plan.settings,
            inputs=self.plan.inputs,
            start_time=stopped.start_time if stopped else time(),
        )
        record.save(self._record_file)
        return record

    def _clear_up_after(self, error: BaseException, record: JobRecord) -> None:
        """Delete a first attempt's work, unless it holds progress that a rerun could use.

        After refused input only whole steps count, and they give way to a job with mended input.
        After any other stop, every file in the scratch counts.
        """
        input_refused = isinstance(error, DbicsError) and not isinstance(error, StoppedError)
        progress = self._done_markers() if input_refused else self.scratch.glob("*")
        if all(path.name in (PLAN, _RECORD) for path in progress):
            self.discard()
        elif input_refused:
            replace(record, input_refused=True).save(self._record_file)


@contextmanager
def file_workspace(
    out: UPath,
    plan: Manifest,
    inputs: Iterable[UPath | None],
    *,
    merges: bool = False,
    runner: Runner | None = None,
) -> Iterator[Workspace]:
    """Open the workspace of a job whose output is a file, and remove it if the block succeeds.

    The output is checked first, as by `check_output`. Nothing can be put beside a stream, so such a
    job works in a temporary folder.
    """
    inputs = list(inputs)
    check_output(out, inputs, merges=merges)
    with tempfile.TemporaryDirectory() as temporary_folder:
        beside = UPath(temporary_folder, "out") if is_stream(out) else out
        workspace = Workspace(beside, plan, inputs, runner)
        with workspace.building():
            yield workspace
            workspace.discard()


def _is_link(path: UPath) -> bool:
    """Whether a path is a symbolic link, which only a local one can be."""
    return is_local(path) and path.is_symlink()
