"""What `extract` takes over from the data folder that is at its output already.

A folder is made in stages, each from the results of those before it. Its manifest holds every
setting and every input's fingerprint, so a later job can tell which stages would come out the same,
and copies their files. With `append` it keeps the folder's pairs, and adds others after them.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from upath import UPath

from ...schemas.errors import DbicsError, StoppedError
from ...schemas.manifest import Manifest
from ...schemas.protocols import Runner
from ..runtime.files.folders import OutputFolder, earlier_output
from ..runtime.files.outputs import copy_path
from ..runtime.files.overwriting import check_overwrite
from ..runtime.files.paths import resolved
from ..writing.orthography.orthography import ORTHOGRAPHY_FILE
from .data_folder import IBM1, ORTHOGRAPHY_COUNTS, PARSED, UNITS, DataFolder

log = logging.getLogger(__name__)

FILE_KEYWORDS = ("source_column", "target_column", "encoding")  # that only say how files are read

_OWN_SETTINGS = ("skip_bad", "one_based", "shard_pairs", *FILE_KEYWORDS)  # of each addition
_ADDITION = "addition"  # an added input's role is such as "addition 2: target"


class ReusableStage(NamedTuple):
    """A stage of `extract`, and what does not affect it, since only later stages read that."""

    name: str
    has_file: Callable[[str], bool]  # given its name in the manifest
    later_settings: tuple[str, ...]
    later_inputs: tuple[str, ...] = ()


IBM1_STAGE = ReusableStage("IBM-1", lambda name: name == IBM1, ("noise", "seed"))
PAIRS_STAGE = ReusableStage(
    "pairs",
    lambda name: name != IBM1 and not name.startswith(f"{UNITS}/"),
    (*IBM1_STAGE.later_settings, "ibm1_iterations", "ibm1_vocabulary", "no_units"),
)
PARSING_STAGE = ReusableStage(
    "parsing",
    lambda name: name.startswith(f"{PARSED}/"),
    (*PAIRS_STAGE.later_settings, "max_length", "keep_case", "one_based", "shard_pairs"),
    later_inputs=("target", "alignment", "target_tags"),
)
SEGMENTING_STAGE = PARSING_STAGE._replace(later_inputs=())  # of text as written, on both sides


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
        is_unaffected = _read_by(stage, earlier) == _read_by(stage, self.plan)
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
        if earlier and len(_additions(earlier)) > 1:
            check_overwrite(self.out, "holds pairs that were added with --append")
        super().check_replaceable()

    def _inherited_from(self) -> Manifest | None:
        """The earlier folder, if its pairs or their trees pass into this one."""
        stages = (PAIRS_STAGE, PARSING_STAGE)
        if self._earlier and (self.base or any(map(self.can_take_over, stages))):
            return self._earlier.manifest
        return None


def folder_to_extend(out: UPath) -> DataFolder | None:
    """The data folder to which `append` adds, or None if there is none yet."""
    if earlier_output(resolved(out)) is None:
        return None
    base = DataFolder(resolved(out))
    files = base.manifest.files
    lacks_counts = ORTHOGRAPHY_FILE in files and ORTHOGRAPHY_COUNTS not in files
    if base.manifest.format_version == 1 or lacks_counts:
        raise DbicsError(
            f"{out} was made by an earlier dbics, and lacks what --append needs: "
            "extract all the pairs into a new folder, to which you can then add"
        )
    return base


def inherited_settings(base: DataFolder) -> dict[str, Any]:
    """The settings that an addition takes from its folder, unless the user names them."""
    stored = base.manifest.settings
    return {name: stored[name] for name in stored.keys() - {"skip_bad", "one_based"}}


def plan_with_addition(base: DataFolder, plan: Manifest) -> Manifest:
    """The plan of a folder with the pairs of `base`, and after them those of `plan`.

    Inputs that the folder has already are not added again, so a job can be repeated. Pairs that
    would not be like the folder's are refused.
    """
    earlier = base.manifest
    later_settings = {name: plan.settings[name] for name in PAIRS_STAGE.later_settings}
    own_settings = {name: plan.settings[name] for name in _OWN_SETTINGS if name in plan.settings}
    settings = earlier.settings | later_settings
    _check_unchanged(base, plan.settings, settings | own_settings)

    additions = _additions(earlier)
    unchanged = replace(
        plan, settings=settings, inputs=earlier.inputs, preprocessing=earlier.preprocessing
    )
    if not plan.inputs or plan.inputs in additions:
        return unchanged
    _check_alike(base, plan)
    role_prefix = f"{_ADDITION} {len(additions)}: "
    added = {role_prefix + role: value for role, value in plan.inputs.items()}
    return replace(unchanged, settings=settings | own_settings, inputs=earlier.inputs | added)


def _check_unchanged(base: DataFolder, asked: dict[str, Any], kept: dict[str, Any]) -> None:
    """Refuse a value that an addition asks for, if its folder must keep another."""
    for name, value in asked.items():
        if kept.get(name, value) != value:
            raise DbicsError(
                f"{base.folder} was made with {name.replace('_', '-')} {kept[name]!r} "
                f"(now {value!r}), which --append cannot change"
            )


def _check_alike(base: DataFolder, plan: Manifest) -> None:
    """Refuse new pairs that lack what the folder's have, or have more, or that it holds in part."""
    earlier = base.manifest
    _check_unchanged(base, plan.preprocessing, earlier.preprocessing)
    if ("target_tags" in plan.inputs) != ("target_tags" in earlier.inputs):
        raise DbicsError(f"give --target-tags for all the pairs of {base.folder}, or for none")
    for role, value in plan.inputs.items():
        if role.startswith("corpus") and value in earlier.inputs.values():
            raise DbicsError(f"{base.folder} holds {role} already: give only the new files")


def _additions(manifest: Manifest) -> list[dict[str, str]]:
    """The fingerprints by role of a folder's first inputs, and of those of each addition."""
    inputs_by_addition: dict[str, dict[str, str]] = {}
    for name, value in manifest.inputs.items():
        addition, _, role = name.rpartition(": ")
        inputs_by_addition.setdefault(addition, {})[role] = value
    return list(inputs_by_addition.values())


def _read_by(stage: ReusableStage, manifest: Manifest) -> list[dict[str, Any]]:
    """All in a manifest on which a stage's files depend."""
    settings = manifest.settings
    inputs = manifest.inputs
    return [
        {name: settings[name] for name in settings if name not in stage.later_settings},
        {role: inputs[role] for role in inputs if role not in stage.later_inputs},
        manifest.preprocessing,
    ]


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
