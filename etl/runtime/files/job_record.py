"""What a job notes of itself in its workspace, so that another can tell how they differ."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from ....schemas.manifest import Manifest
from .outputs import atomic_write
from .paths import is_read_once

_MAX_NAMED_CHANGES = 4  # another model or preset changes dozens of settings


@dataclass(frozen=True, kw_only=True)
class JobRecord:
    """The settings and the inputs' fingerprints of a job that has begun."""

    settings: dict[str, Any]
    inputs: dict[str, str]
    start_time: float  # of its first attempt, in seconds since the epoch
    input_refused: bool = False

    @classmethod
    def load(cls, path: UPath) -> JobRecord | None:
        """The record in a file, or None if that is missing or damaged."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def save(self, path: UPath) -> None:
        """Write the record."""
        with atomic_write(path) as file:
            file.write(json.dumps(asdict(self)).encode())

    @property
    def can_finish(self) -> bool:
        """Whether repeating the job could take it to its end, so that its work has some worth."""
        return not self.input_refused and not any(map(is_read_once, self.inputs.values()))


def difference(earlier: JobRecord | Manifest, plan: Manifest) -> str:
    """What an earlier job had that a plan has not, such as "epochs 1 (now 2)"; or else ""."""
    settings = json.loads(json.dumps(plan.settings))  # as the earlier ones were read
    changes = []
    for name, value in settings.items():
        if earlier.settings.get(name, value) != value:
            changes.append(f"{name.replace('_', '-')} {earlier.settings[name]!r} (now {value!r})")
    roles = sorted(earlier.inputs | plan.inputs)
    changed_roles = [role for role in roles if earlier.inputs.get(role) != plan.inputs.get(role)]
    if changed_roles:
        changes.append(f"other input ({changed_roles[0].replace('_', '-')})")
    if not changes and earlier.settings != settings:
        names = sorted(earlier.settings.keys() ^ settings.keys())  # which only one of them has
        return f"other settings ({names[0].replace('_', '-')})"
    return ", ".join(changes[:_MAX_NAMED_CHANGES])
