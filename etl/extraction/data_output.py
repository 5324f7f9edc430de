"""The workspace of `extract`, which takes over what it can from the folder at its output.

It copies the files of each stage that would come out the same. With `append` it keeps the folder's
pairs, and adds others after them.
"""

import logging
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

from upath import UPath

from ...schemas.errors import DbicsError, StoppedError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..runtime.files.folders import OutputFolder, earlier_output
from ..runtime.files.outputs import copy_path
from ..runtime.files.overwriting import check_overwrite
from .additions import inputs_by_addition
from .data_folder import PARSED, DataFolder
from .reusable_stages import PAIRS_STAGE, PARSING_STAGE, ReusableStage

log = logging.getLogger(__name__)


class DataOutput(OutputFolder):
    """The workspace of `extract`, which builds on the data folder that it will replace.

    `base` is that folder if the job adds pairs to it. The plan must then be `plan_with_addition`'s.
    """

    def __init__(
        self,
        out: UPath,
        plan: Manifest,
        inputs: Iterable[UPath],
        runner: Runner,
        base: DataFolder | None = None,
    ) -> None:
        super().__init__(out, plan, inputs, runner=runner)
        self.runner = runner
        self.base = base

    @cached_property
    def _earlier(self) -> DataFolder | None:
        """The folder that was at the output when the work began, if it is of any use."""
        return self.base or _whole_data_folder(self.out)

    @property
    def parsed(self) -> UPath:
        """The folder for the parser's output. No later job could use that of an addition."""
        return (self.scratch if self.base else self.work) / PARSED

    @property
    def earlier_counts(self) -> dict[str, Any]:
        """The counts of the folder whose pairs it `can_take_over`."""
        assert self._earlier
        return self._earlier.manifest.counts

    def can_take_over(self, stage: ReusableStage) -> bool:
        """Whether the earlier folder has a stage's files, just as this job would write them."""
        if self._earlier is None:
            return False
        earlier = self._earlier.manifest
        is_unaffected = stage.causes(earlier) == stage.causes(self.plan)
        return is_unaffected and any(map(stage.has_file, earlier.files))

    def take_over(self, stage: ReusableStage) -> list[UPath]:
        """Copy the files of a stage that it `can_take_over` into `work`, and return their paths."""
        assert self._earlier
        names = sorted(filter(stage.has_file, self._earlier.manifest.files))
        log.info("%s: kept from %s", stage.name, self.out)
        copy = partial(_copy_file, self.out, self.work)
        self.run_once(f"copying {stage.name}", partial(self.runner.each, copy, names))
        return [self.work / name for name in names]

    def check_replaceable(self) -> None:
        """As an `OutputFolder`'s, but nothing is lost with a folder whose pairs are all kept."""
        earlier = earlier_output(self.out)
        if self._earlier and earlier != self._earlier.manifest:
            raise StoppedError(f"{self.out} was changed while the job ran: run it again")
        if self.base or self.can_take_over(PAIRS_STAGE):
            return
        if earlier and len(inputs_by_addition(earlier)) > 1:
            check_overwrite(self.out, "holds pairs that were added with --append")
        super().check_replaceable()

    def _inherited_from(self) -> Manifest | None:
        """The earlier folder, if its pairs or their trees pass into this one."""
        stages = (PAIRS_STAGE, PARSING_STAGE)
        if self._earlier and (self.base or any(map(self.can_take_over, stages))):
            return self._earlier.manifest
        return None


def _whole_data_folder(out: UPath) -> DataFolder | None:
    """The data folder at an output, or None if there is none, or it is damaged or of version 1."""
    earlier = earlier_output(out)
    if earlier is None or earlier.kind != "data" or earlier.format_version == 1:
        return None
    try:
        return DataFolder(out)
    except DbicsError:
        return None


def _copy_file(original: UPath, copy: UPath, name: str) -> None:
    """Copy a file from one folder into another."""
    copy_path(original / name, copy / name)
