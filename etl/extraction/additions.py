"""`extract --append`: which pairs may be added to a data folder, and the manifest that results."""

from dataclasses import replace
from typing import Any

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import Manifest
from ..runtime.files.folders import earlier_output
from ..runtime.files.paths import resolved
from ..writing.orthography.orthography import ORTHOGRAPHY_FILE
from .data_folder import ORTHOGRAPHY_COUNTS, DataFolder
from .reusable_stages import PAIRS_STAGE

FILE_KEYWORDS = ("source_column", "target_column", "encoding")  # that only say how files are read

_OWN_SETTINGS = ("skip_bad", "one_based", "shard_pairs", *FILE_KEYWORDS)  # of each addition
_ADDITION = "addition"  # an added input's role is such as "addition 2: target"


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

    additions = inputs_by_addition(earlier)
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


def inputs_by_addition(manifest: Manifest) -> list[dict[str, str]]:
    """The fingerprints by role of a folder's first inputs, and of those of each addition."""
    grouped: dict[str, dict[str, str]] = {}
    for name, value in manifest.inputs.items():
        addition, _, role = name.rpartition(": ")
        grouped.setdefault(addition, {})[role] = value
    return list(grouped.values())
