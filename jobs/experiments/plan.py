"""A plan of jobs, each named by a hash of what goes into it, so that none is run twice."""

from __future__ import annotations

import hashlib
import json
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from upath import UPath

from ...etl.runtime.files.ledger import COSTLY_SECONDS, TOOK_LONG
from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import PARTIAL_SUFFIX, atomic_write, is_half_written, remove
from ...etl.runtime.files.overwriting import check_overwrite, working_in
from ...etl.runtime.files.paths import fingerprint, resolved
from ...etl.runtime.files.receipts import Receipt
from ...etl.runtime.files.work_folders import files_in
from ...schemas.manifest import digest
from .job_kinds import JobKind, job_defaults

log = logging.getLogger(__name__)

JOBS_FOLDER = "stages"  # holds a folder for each job

_HASH_DIGITS = 16  # in the name of a job's folder
_RECEIPT = "stage.json"  # beside a job's output, once it has finished


@dataclass(frozen=True)
class PlannedValue:
    """What a planned job will return. A later job that is given this gets the value itself."""

    checkpoint: UPath  # keeps the value for a rerun

    def get(self) -> Any:
        """The value, as JSON gives it, once its job is done."""
        return json.loads(self.checkpoint.read_bytes())


@dataclass(kw_only=True, eq=False)
class PlannedJob:
    """One call in a plan: `function(**arguments, out=out)`."""

    label: str  # what the user is told that it does
    out: UPath  # a file or a folder, which the function must write whole or not at all
    function: Callable[..., Any]
    arguments: dict[str, Any]
    defaults: dict[str, Any]  # as `job_defaults` gives them
    needs: list[PlannedJob]  # the jobs whose outputs are among its arguments

    @property
    def done(self) -> bool:
        """Whether some run has made the output that this one would, and it is still whole."""
        if self._receipt is None or not all(job.done for job in self.needs):
            return False
        return self._receipt.result["made_from"] == self._made_from()

    def run(self) -> None:
        """Call the function, and record the job as finished."""
        folder = self.out.parent
        if self._receipt and self._receipt.result["seconds"] >= COSTLY_SECONDS:
            reason = f"{TOOK_LONG}, and {self.label!r} is out of date"
            check_overwrite(resolved(self.out), reason)
        self._remove_damaged_output()
        arguments = {name: _with_values(given) for name, given in self.arguments.items()}
        start_time = time.monotonic()
        with working_in(resolved(folder), time.time()):
            self.function(**arguments, out=self.out)
        seconds = time.monotonic() - start_time
        sizes = files_in(folder)
        sizes.pop(_RECEIPT, None)
        receipt = Receipt.of({"seconds": seconds, "made_from": self._made_from()}, folder, sizes)
        if self._receipt and self._receipt.checksums == receipt.checksums:
            # A job that finds its output up to date takes no time, and the report wants the work's.
            receipt.result["seconds"] = max(seconds, self._receipt.result["seconds"])
        receipt.save(folder / _RECEIPT)
        self._receipt = receipt

    def reload(self) -> None:
        """Forget what was known of the job's output, since another process has worked on it."""
        vars(self).pop("_receipt", None)

    def summary(self) -> dict[str, Any]:
        """The job's label, its folder, and the seconds it took, or None if it has not run."""
        return {
            "label": self.label,
            "folder": f"{JOBS_FOLDER}/{self.out.parent.name}",
            "seconds": self._receipt.result["seconds"] if self._receipt and self.done else None,
        }

    @cached_property
    def _receipt(self) -> Receipt | None:
        """The receipt of the job's last run, if that and all the files in it are whole."""
        receipt = Receipt.load(self.out.with_name(_RECEIPT))
        return receipt if receipt and not receipt.damaged_files(self.out.parent) else None

    def _made_from(self) -> str:
        """A hash of what decides the output and is not in the job's name.

        That is its defaults, and the files of the jobs that it needs.
        """
        receipts = filter(None, (job._receipt for job in self.needs))
        needed_files = [[receipt.sizes, receipt.checksums] for receipt in receipts]
        return digest(self.defaults | {"needs": needed_files})

    def _remove_damaged_output(self) -> None:
        """Delete the files of an earlier run if any is damaged, and what killed writers left.

        Without its manifest, a job could not tell an output folder for its own.
        """
        folder = self.out.parent
        for path in list(folder.glob(f".*{PARTIAL_SUFFIX}")):
            if is_half_written(path.name):
                remove(path)
        earlier = Receipt.load(folder / _RECEIPT)
        if earlier and not self._receipt:
            log.warning("the output of %r is damaged, so it is made again", self.label)
            for name in earlier.sizes:
                remove(folder / name)
            remove(folder / _RECEIPT)


class Plan:
    """A plan of jobs, whose outputs are kept under one folder. It knows nothing of recipes.

    `add` returns a job's output path at once, to be an argument of later jobs. So the order of
    adding is one in which they can run:

        plan = Plan(folder)
        data = plan.add(JobKind.EXTRACT, "extract the corpus", extract, trees=trees, target=target)
        model = plan.add(JobKind.TRAIN, "train lm", train, data=data, model="lm")
        plan.run(plan.jobs)
    """

    def __init__(self, folder: UPath) -> None:
        self._folder = folder / JOBS_FOLDER
        self._jobs: dict[UPath, PlannedJob] = {}  # by output
        self._input_fingerprints: dict[UPath, str] = {}

    @property
    def jobs(self) -> list[PlannedJob]:
        """The jobs, in an order in which they can run."""
        return list(self._jobs.values())

    @property
    def inputs(self) -> set[UPath]:
        """The files and model folders that the jobs read, and that no job makes."""
        return set(self._input_fingerprints)

    def add(
        self, kind: JobKind, label: str, function: Callable[..., Any], /, **arguments: Any
    ) -> UPath:
        """Plan the call `function(**arguments, out=path)`, and return that path.

        The job's name is its kind and a hash of the arguments, which must be made of JSON values,
        `UPath`s and `PlannedValue`s. Adding a job of the same name again changes nothing. The
        function is not hashed, so bind to it whatever does not change the result, such as a runner.
        """
        needs: list[PlannedJob] = []
        description = json.dumps(arguments, sort_keys=True, default=partial(self._identify, needs))
        name_hash = hashlib.sha256(description.encode()).hexdigest()[:_HASH_DIGITS]
        out = self._folder / f"{kind}-{name_hash}" / "out"
        if out not in self._jobs:
            self._jobs[out] = PlannedJob(
                label=label,
                out=out,
                function=function,
                arguments=arguments,
                defaults=job_defaults(kind, arguments),
                needs=needs,
            )
        return out

    def add_value(
        self, kind: JobKind, label: str, function: Callable[..., Any], /, **arguments: Any
    ) -> PlannedValue:
        """As `add`, for the call `function(**arguments)`, which returns JSON values."""
        return PlannedValue(self.add(kind, label, partial(_keep_value, function), **arguments))

    def jobs_for(self, outputs: Iterable[UPath]) -> list[PlannedJob]:
        """The jobs that make these outputs, after all those that they need."""
        wanted = set(outputs)
        for job in reversed(self.jobs):
            if job.out in wanted:
                wanted.update(needed.out for needed in job.needs)
        return [job for job in self.jobs if job.out in wanted]

    def run(self, jobs: Iterable[PlannedJob]) -> None:
        """Run those of these jobs that are unfinished, and log the place of each in the plan."""
        for job in jobs:
            if not job.done:
                log.info("job %d of %d: %s", self.jobs.index(job) + 1, len(self._jobs), job.label)
                job.run()

    def summaries(self) -> list[dict[str, Any]]:
        """Each job's `PlannedJob.summary`, in order."""
        return [job.summary() for job in self.jobs]

    def _identify(self, needs: list[PlannedJob], argument: UPath | PlannedValue) -> str:
        """What stands for an argument in a hash: the job that makes it, or else its contents.

        Neither depends on where a path is, so a moved folder keeps its finished jobs. A job that
        makes it is added to `needs`.
        """
        path = argument.checkpoint if isinstance(argument, PlannedValue) else argument
        if path in self._jobs:
            needs.append(self._jobs[path])
            return path.parent.name
        if path not in self._input_fingerprints:
            self._input_fingerprints[path] = _input_fingerprint(path)
        return self._input_fingerprints[path]


def _keep_value(function: Callable[..., Any], /, out: UPath, **arguments: Any) -> None:
    """Call a function, and write what it returns as the checkpoint of a `PlannedValue`."""
    value = function(**arguments)
    with atomic_write(out) as file:
        file.write(json.dumps(value).encode())


def _with_values(argument: Any) -> Any:
    """A job's argument, with each `PlannedValue` in it replaced by its value."""
    if isinstance(argument, list):
        return [_with_values(item) for item in argument]
    return argument.get() if isinstance(argument, PlannedValue) else argument


def _input_fingerprint(path: UPath) -> str:
    """A hash of the contents of a file, or of a model folder."""
    if path.is_dir():
        return read_manifest(path, "model").fingerprint
    return fingerprint(path)
