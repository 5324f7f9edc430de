"""Output folders that are built beside their place, resume when stopped, and appear whole."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from upath import UPath

from ...schemas.errors import DbicsError
from ...schemas.manifest import MANIFEST, Manifest
from .outputs import remove, whole_file
from .paths import check_apart, is_local, resolved

log = logging.getLogger(__name__)


class OutputFolder:
    """The folder `out`, as `plan`'s settings and inputs should make it.

    The job fills `work`, which is `out` with `.partial` added, and keeps what only it needs in
    `scratch`. A later job with the same plan takes up that work; any other starts afresh.
    """

    def __init__(self, out: UPath, plan: Manifest, inputs: Iterable[UPath | None]) -> None:
        self.out, self.plan = resolved(out), plan
        self.work = self.out.parent / f"{self.out.name}.partial"
        self.scratch = self.work / ".scratch"
        inputs = list(inputs)
        check_apart(out, inputs)
        check_apart(self.work, inputs)

    def finished(self) -> Manifest | None:
        """The manifest of `out`, if it is whole and was made by the same plan."""
        try:
            manifest = Manifest.open(self.out, self.plan.kind)
        except DbicsError:
            return None
        if (manifest.settings, manifest.inputs) != (self.plan.settings, self.plan.inputs):
            return None
        log.info("%s is up to date", self.out)
        return manifest

    @contextmanager
    def building(self) -> Iterator[None]:
        """Prepare `work`. Refused input leaves nothing behind; any other stop can resume."""
        self._check_replaceable()
        stamp, plan = self.scratch / "plan", version("dbics") + self.plan.to_json()
        resumed = stamp.is_file() and stamp.read_text() == plan
        if not resumed:
            if self.work.is_file() or (_files(self.work) and not stamp.is_file()):
                raise DbicsError(f"{self.work} is in the way, and dbics did not make it")
            remove(self.work)
            with whole_file(stamp) as file:
                file.write(plan.encode())
        try:
            yield
        except DbicsError:
            if not resumed and not any(self.scratch.glob("*.done")):
                remove(self.work)
            raise

    def once(self, stage: str, run: Callable[[], Any]) -> Any:
        """Run a stage unless an earlier job finished it, and give its JSON result."""
        marker = self.scratch / f"{stage}.done"
        if marker.is_file():
            log.info("%s: already done", stage)
        else:
            log.info("%s: started", stage)
            result = json.dumps(run())
            with whole_file(marker) as file:
                file.write(result.encode())
        return json.loads(marker.read_bytes())

    def publish(self, counts: dict[str, Any]) -> Manifest:
        """Put the work in the place of `out`."""
        self._check_replaceable()
        files = _files(self.work)
        files.pop(MANIFEST, None)
        manifest = replace(self.plan, counts=counts, files=files)
        if is_local(self.out):
            _write_manifest(self.work, manifest)
            self._swap()
        else:
            self._copy(manifest)
        return manifest

    def _swap(self) -> None:
        for leftover in list(self.work.rglob(".*.partial")):
            remove(leftover)
        if self.out.exists():
            remove(self.scratch / "replaced")
            self.out.rename(self.scratch / "replaced")
        self.work.rename(self.out)
        remove(self.out / self.scratch.name)

    def _copy(self, manifest: Manifest) -> None:
        """Without a rename, `work` stays whole until the copy has its manifest."""
        with whole_file(self.scratch / "copying"):
            pass
        remove(self.out / MANIFEST)
        remove(self.out)
        for name in manifest.files:
            self.out.fs.cp_file((self.work / name).path, (self.out / name).path)
        _write_manifest(self.out, manifest)
        remove(self.work)

    def _check_replaceable(self) -> None:
        """Only an earlier output of the same kind, with nothing added, may be replaced."""
        if self.out.is_file():
            raise DbicsError(f"the output {self.out} is a file, and a folder is needed")
        strangers = set(_files(self.out))
        if MANIFEST in strangers:
            strangers -= {MANIFEST, *Manifest.read(self.out, self.plan.kind).files}
        elif (self.scratch / "copying").is_file():
            return
        if strangers:
            raise DbicsError(
                f"the output {self.out} holds {min(strangers)}, which dbics did not write: "
                "choose a new or empty folder"
            )


def _files(folder: UPath) -> dict[str, int]:
    """The size of each file under a folder, but for dbics's own work in progress."""
    folder.fs.invalidate_cache()
    found = folder.fs.find(folder.path, detail=True)
    sizes = {path[len(folder.path) :].lstrip("/"): found[path]["size"] for path in sorted(found)}
    return {
        name: size
        for name, size in sizes.items()
        if not name.startswith(".scratch/") and not name.endswith((".partial", ".DS_Store"))
    }


def _write_manifest(folder: UPath, manifest: Manifest) -> None:
    with whole_file(folder / MANIFEST) as file:
        file.write(manifest.to_json().encode())
