"""Stages that are named by what goes into them, so that none is run twice."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from upath import UPath

from ...etl.runtime.files.manifests import read_manifest
from ...etl.runtime.files.outputs import atomic_write
from ...etl.runtime.files.paths import fingerprint

log = logging.getLogger(__name__)

STAGES = "stages"


@dataclass(frozen=True)
class Stage:
    label: str
    out: UPath  # a file or a folder, which appears whole
    function: Callable[..., Any]
    arguments: dict[str, Any]

    @property
    def _record(self) -> UPath:
        return self.out.with_name("stage.json")

    @property
    def done(self) -> bool:
        return self._record.is_file() and self.out.exists()

    def run(self) -> None:
        began = time.monotonic()
        self.function(**self.arguments, out=self.out)
        with atomic_write(self._record) as file:
            file.write(json.dumps({"seconds": time.monotonic() - began}).encode())

    def summary(self) -> dict[str, Any]:
        seconds = json.loads(self._record.read_bytes())["seconds"] if self.done else None
        return {
            "label": self.label,
            "folder": f"{STAGES}/{self.out.parent.name}",
            "seconds": seconds,
        }


class Stages:
    """In the order in which they were asked for, which is one in which they can run."""

    def __init__(self, folder: UPath) -> None:
        self._folder, self._stages = folder / STAGES, dict[UPath, Stage]()
        self._fingerprint = cache(_fingerprint)
        self.inputs: set[UPath] = set()  # the files that no stage makes

    def add(self, label: str, function: Callable[..., Any], /, **arguments: Any) -> UPath:
        """Where the function will write. Its kind is the label's first word."""
        described = json.dumps(arguments, sort_keys=True, default=self._describe)
        name = f"{label.split()[0]}-{hashlib.sha256(described.encode()).hexdigest()[:16]}"
        out = self._folder / name / "out"
        self._stages.setdefault(out, Stage(label, out, function, arguments))
        return out

    def run(self, until: UPath | None = None) -> None:
        for number, stage in enumerate(self._stages.values(), 1):
            if not stage.done:
                log.info("stage %d of %d: %s", number, len(self._stages), stage.label)
                stage.run()
            if stage.out == until:
                break

    def summaries(self) -> list[dict[str, Any]]:
        """Those that have not run have no seconds."""
        return [stage.summary() for stage in self._stages.values()]

    def _describe(self, path: UPath) -> str:
        if path in self._stages:
            return path.parent.name
        self.inputs.add(path)
        return self._fingerprint(path)


def _fingerprint(path: UPath) -> str:
    return read_manifest(path, "model").fingerprint if path.is_dir() else fingerprint(path)
