"""Output folders that are built beside their final place, and appear there whole."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import Manifest
from ....schemas.stored_settings import stored_settings
from .manifests import MANIFEST, checksums, read_manifest, verify_folder, write_manifest
from .outputs import PARTIAL_SUFFIX, atomic_write, copy_path, remove
from .paths import is_local, resolved
from .workspace import Workspace, files_in

log = logging.getLogger(__name__)


class OutputFolder(Workspace):
    """The workspace of a job whose output is a folder with a manifest.

    The job returns early if the folder is `finished`. Otherwise it writes its files into `work`
    inside a `building` block, and calls `publish`.

    `kept` names files that others write into `out`. They pass from an earlier output to the new
    one, outside its manifest, and so may be among the job's inputs.
    """

    def __init__(
        self, out: UPath, plan: Manifest, inputs: Iterable[UPath | None], kept: Sequence[str] = ()
    ) -> None:
        kept_paths = [resolved(out / name) for name in kept]
        other_inputs = [path for path in inputs if path and resolved(path) not in kept_paths]
        super().__init__(out, plan, other_inputs)
        self._kept = kept
        self._copy_marker = self.scratch / "copying"  # there once a copy to `out` has begun
        self._check_replaceable()

    def finished(self) -> Manifest | None:
        """The manifest of `out` if it is whole and has the plan's settings and inputs, or None."""
        try:
            manifest = verify_folder(self.out, self.plan.kind)
        except DbicsError:
            return None
        if stored_settings(manifest) != self.plan.settings or manifest.inputs != self.plan.inputs:
            return None
        log.info("%s is up to date", self.out)
        return manifest

    def publish(self, counts: dict[str, Any], **fields: Any) -> Manifest:
        """Replace `out` with the files in `work`, and return the manifest that lists them.

        `counts` is what the job has to report, and is stored in the manifest. So are any other
        of its `fields` that the plan could not know.
        """
        self._check_replaceable()
        sizes = files_in(self.work)
        for name in [MANIFEST, *self._kept]:
            sizes.pop(name, None)
        for name in self._kept:
            if (self.out / name).is_file():
                copy_path(self.out / name, self.work / name)
        manifest = replace(
            self.plan, counts=counts, files=sizes, checksums=checksums(self.work, sizes), **fields
        )
        if is_local(self.out):
            self._publish_by_rename(manifest)
        else:
            self._publish_by_copy(manifest)
        return manifest

    def _publish_by_rename(self, manifest: Manifest) -> None:
        """Rename `work` to `out`. An earlier output moves into the scratch, and goes with it."""
        write_manifest(self.work, manifest)
        for half_written in list(self.work.rglob(f".*{PARTIAL_SUFFIX}")):
            remove(half_written)
        if self.out.exists():
            earlier_output = self.scratch / "replaced"
            remove(earlier_output)
            self.out.rename(earlier_output)
        self.work.rename(self.out)
        remove(self.out / self.scratch.name)

    def _publish_by_copy(self, manifest: Manifest) -> None:
        """Copy `work` to `out` on an object store, which cannot rename a folder.

        The manifest is written last, and `work` stays whole until then, so a stopped copy is never
        taken for an output and can be made again.
        """
        with atomic_write(self._copy_marker):
            pass
        remove(self.out / MANIFEST)
        remove(self.out)
        kept = [name for name in self._kept if (self.work / name).is_file()]
        for name in [*kept, *manifest.files]:
            self.out.fs.cp_file((self.work / name).path, (self.out / name).path)
        write_manifest(self.out, manifest)
        remove(self.work)

    def _check_replaceable(self) -> None:
        """Refuse an `out` that holds anything but an earlier output of the same kind."""
        if self.out.is_file():
            raise DbicsError(f"the output {self.out} is a file, and a folder is needed")
        foreign_files = set(files_in(self.out))
        if MANIFEST in foreign_files:
            foreign_files -= {MANIFEST, *self._kept, *read_manifest(self.out, self.plan.kind).files}
        elif self._copy_marker.is_file():
            return  # the files are those of a copy that was stopped
        if foreign_files:
            raise DbicsError(
                f"the output {self.out} holds {min(foreign_files)}, which dbics did not write: "
                "choose a new or empty folder"
            )
