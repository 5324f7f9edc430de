"""Output folders that are built beside their place and appear whole."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import Manifest
from .manifests import MANIFEST, checksums, read_manifest, verify_folder, write_manifest
from .outputs import atomic_write, remove
from .paths import is_local
from .workspace import Workspace, files_in

log = logging.getLogger(__name__)


class OutputFolder(Workspace):
    """A workspace whose `work`, without the scratch, becomes `out`."""

    def __init__(self, out: UPath, plan: Manifest, inputs: Iterable[UPath | None]) -> None:
        super().__init__(out, plan, inputs)
        self._check_replaceable()

    def finished(self) -> Manifest | None:
        """The manifest of `out`, if it is whole and was made by the same plan."""
        try:
            manifest = verify_folder(self.out, self.plan.kind)
        except DbicsError:
            return None
        if (manifest.settings, manifest.inputs) != (self.plan.settings, self.plan.inputs):
            return None
        log.info("%s is up to date", self.out)
        return manifest

    def publish(self, counts: dict[str, Any]) -> Manifest:
        """Put the work in the place of `out`."""
        self._check_replaceable()
        files = files_in(self.work)
        files.pop(MANIFEST, None)
        sums = checksums(self.work, files)
        manifest = replace(self.plan, counts=counts, files=files, checksums=sums)
        if is_local(self.out):
            write_manifest(self.work, manifest)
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
        with atomic_write(self.scratch / "copying"):
            pass
        remove(self.out / MANIFEST)
        remove(self.out)
        for name in manifest.files:
            self.out.fs.cp_file((self.work / name).path, (self.out / name).path)
        write_manifest(self.out, manifest)
        remove(self.work)

    def _check_replaceable(self) -> None:
        """Only an earlier output of the same kind, with nothing added, may be replaced."""
        if self.out.is_file():
            raise DbicsError(f"the output {self.out} is a file, and a folder is needed")
        strangers = set(files_in(self.out))
        if MANIFEST in strangers:
            strangers -= {MANIFEST, *read_manifest(self.out, self.plan.kind).files}
        elif (self.scratch / "copying").is_file():
            return
        if strangers:
            raise DbicsError(
                f"the output {self.out} holds {min(strangers)}, which dbics did not write: "
                "choose a new or empty folder"
            )
