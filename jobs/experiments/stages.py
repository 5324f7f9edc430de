"""A plan of stages, each named by a hash of what goes into it, so that none is run twice."""

from __future__ import annotations

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import PARTIAL_SUFFIX, is_half_written, remove
from ...etl.runtime.files.paths import fingerprint
from ...etl.runtime.files.receipts import Receipt
from ...etl.runtime.files.workspace import files_in
from ...schemas.manifest import digest
from .stage_defaults import stage_defaults

log = logging.getLogger(__name__)

STAGES_FOLDER = "stages"

_HASH_DIGITS = 16  # in the name of a stage's folder
_RECEIPT = "stage.json"  # beside a stage's output, once it has finished


@dataclass(kw_only=True, eq=False)
class PlannedStage:
    """One call of a job in a plan: `function(**arguments, out=out)`."""

    label: str  # what the user is told that it does
    out: UPath  # a file or a folder, which the function must write whole or not at all
    function: Callable[..., Any]
    arguments: dict[str, Any]
    defaults: dict[str, Any]  # as `stage_defaults` gives them
    needs: list[PlannedStage]  # the stages whose outputs are among its arguments

    @property
    def done(self) -> bool:
        """Whether some run has made the output that this one would, and it is still whole."""
        if self._receipt is None or not all(stage.done for stage in self.needs):
            return False
        return self._receipt.result["made_from"] == self._made_from()

    def run(self) -> None:
        """Call the function, and record the stage as finished."""
        folder = self.out.parent
        self._remove_damaged_output()
        start_time = time.monotonic()
        self.function(**self.arguments, out=self.out)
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
        """Forget what was known of the stage's output, since another process has worked on it."""
        vars(self).pop("_receipt", None)

    def summary(self) -> dict[str, Any]:
        """The stage's label, its folder, and the seconds it took, or None if it has not run."""
        return {
            "label": self.label,
            "folder": f"{STAGES_FOLDER}/{self.out.parent.name}",
            "seconds": self._receipt.result["seconds"] if self._receipt and self.done else None,
        }

    @cached_property
    def _receipt(self) -> Receipt | None:
        """The receipt of the stage's last run, if that and all the files in it are whole."""
        receipt = Receipt.load(self.out.with_name(_RECEIPT))
        return receipt if receipt and not receipt.damaged_files(self.out.parent) else None

    def _made_from(self) -> str:
        """A hash of what decides the output and is not in the stage's name.

        That is its defaults, and the files of the stages that it needs.
        """
        receipts = filter(None, (stage._receipt for stage in self.needs))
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
        needs: list[PlannedStage] = []
        description = json.dumps(arguments, sort_keys=True, default=partial(self._identify, needs))
        name_hash = hashlib.sha256(description.encode()).hexdigest()[:_HASH_DIGITS]
        kind = label.split()[0]
        out = self._folder / f"{kind}-{name_hash}" / "out"
        if out not in self._stages:
            self._stages[out] = PlannedStage(
                label=label,
                out=out,
                function=function,
                arguments=arguments,
                defaults=stage_defaults(kind, arguments),
                needs=needs,
            )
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

    def _identify(self, needs: list[PlannedStage], path: UPath) -> str:
        """What stands for a path in a hash: the stage that makes it, or else its contents.

        Neither depends on where the path is, so a moved folder keeps its finished stages. A stage
        that makes it is added to `needs`.
        """
        if path in self._stages:
            needs.append(self._stages[path])
            return path.parent.name
        if path not in self._input_fingerprints:
            self._input_fingerprints[path] = _input_fingerprint(path)
        return self._input_fingerprints[path]


def _input_fingerprint(path: UPath) -> str:
    """A hash of the contents of a file, or of a model folder."""
    if path.is_dir():
        return read_manifest(path, "model").fingerprint
    return fingerprint(path)
