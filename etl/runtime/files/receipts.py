"""Receipts, by which a rerun checks a finished step before it trusts it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from ....schemas.manifest import digest
from ....schemas.protocols import Runner
from .manifests import checksums, checksums_on
from .outputs import atomic_write
from .paths import is_local


@dataclass(frozen=True)
class Receipt:
    """A step's result, and the files that it left in a folder, by their relative paths.

    Remote files have no checksums here, since each check would download them.
    """

    result: Any  # made of JSON values
    sizes: dict[str, int]
    checksums: dict[str, int]

    @classmethod
    def of(
        cls, result: Any, folder: UPath, sizes: dict[str, int], runner: Runner | None = None
    ) -> Receipt:
        """The receipt of a step that left files of these sizes. Its result is as JSON gives it."""
        found = checksums_on(runner, folder, sizes) if is_local(folder) else {}
        return cls(json.loads(json.dumps(result)), sizes, found)

    @classmethod
    def load(cls, path: UPath) -> Receipt | None:
        """The receipt in a file, or None if that is missing, or is not as `save` left it."""
        try:
            stored = json.loads(path.read_bytes())
            fields = stored["receipt"]
            return cls(**fields) if stored["fingerprint"] == digest(fields) else None
        except (FileNotFoundError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def save(self, path: UPath) -> None:
        """Write the receipt, with a fingerprint by which damage to it shows."""
        fields = asdict(self)
        with atomic_write(path) as file:
            file.write(json.dumps({"receipt": fields, "fingerprint": digest(fields)}).encode())

    def damaged_files(self, folder: UPath) -> list[str]:
        """The names of the step's files that are now missing from the folder, cut or changed."""
        damaged = []
        for name, size in self.sizes.items():
            path = folder / name
            if not path.is_file() or path.stat().st_size != size:
                damaged.append(name)
        found = checksums(folder, self.checksums.keys() - damaged)
        damaged += [name for name, checksum in found.items() if checksum != self.checksums[name]]
        return sorted(damaged)
