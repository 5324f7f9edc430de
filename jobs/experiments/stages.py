"""A plan of stages, each named by a hash of what goes into it, so that none is run twice."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.paths import fingerprint

log = logging.getLogger(__name__)

STAGES_FOLDER = "stages"

_HASH_DIGITS = 16  # in the name of a stage's folder


@dataclass(frozen=True, kw_only=True)
class PlannedStage:
    """One call of a job in a plan: `function(**arguments, out=out)`."""

    label: str  # what the user is told that it does
    out: UPath  # a file or a folder, which the function must write whole or not at all
    function: Callable[..., Any]
    arguments: dict[str, Any]

    @property
    def _record(self) -> UPath:
        """The file that is written once the stage has finished, and holds the time it took."""
        return self.out.with_name("stage.json")

    @property
    def done(self) -> bool:
        """Whether some run has finished the stage, and its output is still there."""
        return self._record.is_file() and self.out.exists()

    def run(self) -> None:
        """Call the function, and record the stage as finished."""
        start_time = time.monotonic()
        self.function(**self.arguments, out=self.out)
        seconds = time.monotonic() - start_time
        with atomic_write(self._record) as file:
            file.write(json.dumps({"seconds": seconds}).encode())

    def summary(self) -> dict[str, Any]:
        """The stage's label, its folder, and the seconds it took, or None if it has not run."""
        seconds = json.loads(self._record.read_bytes())["seconds"] if self.done else None
        return {
            "label": self.label,
            "folder": f"{STAGES_FOLDER}/{self.out.parent.name}",
            "seconds": seconds,
        }


class Stages:
    """A plan of stages, whose outputs are kept under `folder/stages`. It knows nothing of recipes.

    `add` returns a stage's output path at once, to be an argument of later stages. So the order of
    adding is one in which they can run:

        stages = Stages(folder)
        data = stages.add("extract the corpus", extract, trees=trees, target=target)
        model = stages.add("train lm", train, data=data, model="lm")
        stages.run()
    """

    def __init__(self, folder: UPath) -> None:
        self._folder = folder / STAGES_FOLDER
        self._stages: dict[UPath, PlannedStage] = {}  # by output
        self._input_fingerprints: dict[UPath, str] = {}

    @property
    def inputs(self) -> set[UPath]:
        """The files and model folders that the stages read, and that no stage makes."""
        return set(self._input_fingerprints)

    def add(self, label: str, function: Callable[..., Any], /, **arguments: Any) -> UPath:
        """Plan the call `function(**arguments, out=path)`, and return that path.

        The stage's name is the label's first word and a hash of the arguments, which must be made
        of JSON values and `UPath`s. Adding a stage of the same name again changes nothing. The
        function is not hashed, so bind to it whatever does not change the result, such as a runner.
        """
        description = json.dumps(arguments, sort_keys=True, default=self._identify)
        digest = hashlib.sha256(description.encode()).hexdigest()[:_HASH_DIGITS]
        kind = label.split()[0]
        out = self._folder / f"{kind}-{digest}" / "out"
        if out not in self._stages:
            stage = PlannedStage(label=label, out=out, function=function, arguments=arguments)
            self._stages[out] = stage
        return out

    def run(self, until: UPath | None = None) -> None:
        """Run the unfinished stages in order, and stop after the one that writes `until`."""
        for number, stage in enumerate(self._stages.values(), 1):
            if not stage.done:
                log.info("stage %d of %d: %s", number, len(self._stages), stage.label)
                stage.run()
            if stage.out == until:
                break

    def planned(self) -> list[PlannedStage]:
        """The stages, in an order in which they can run."""
        return list(self._stages.values())

    def summaries(self) -> list[dict[str, Any]]:
        """Each stage's `PlannedStage.summary`, in order."""
        return [stage.summary() for stage in self._stages.values()]

    def _identify(self, path: UPath) -> str:
        """What stands for a path in a hash: the stage that makes it, or else its contents.

        Neither depends on where the path is, so a moved folder keeps its finished stages.
        """
        if path in self._stages:
            return path.parent.name
        if path not in self._input_fingerprints:
            self._input_fingerprints[path] = _input_fingerprint(path)
        return self._input_fingerprints[path]


def _input_fingerprint(path: UPath) -> str:
    """A hash of the contents of a file, or of a model folder."""
    if path.is_dir():
        return read_manifest(path, "model").fingerprint
    return fingerprint(path)
