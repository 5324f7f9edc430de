"""The stages of `extract` that a later job may take over, and what each depends on.

A data folder's manifest holds every setting and every input's fingerprint, so a later job can tell
which stages would come out the same.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...schemas.manifest import Manifest
from .data_folder import IBM1, PARSED, UNITS


class ReusableStage(NamedTuple):
    """A stage of `extract`, and what does not affect it, since only later stages read that."""

    name: str
    has_file: Callable[[str], bool]  # given its name in the manifest
    later_settings: tuple[str, ...]
    later_inputs: tuple[str, ...] = ()

    def causes(self, manifest: Manifest) -> list[dict[str, Any]]:
        """All in a manifest on which the stage's files depend."""
        settings = manifest.settings
        inputs = manifest.inputs
        return [
            {name: settings[name] for name in settings if name not in self.later_settings},
            {role: inputs[role] for role in inputs if role not in self.later_inputs},
            manifest.preprocessing,
        ]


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
