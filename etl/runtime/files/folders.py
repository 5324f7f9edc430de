"""Output folders that are built beside their final place, and appear there whole."""

import logging
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import Manifest
from .locks import write_lock
from .manifests import MANIFEST, checksums, read_manifest, verify_folder, write_manifest
from .outputs import PARTIAL_SUFFIX, atomic_write, copy_path, is_half_written, remove
from .paths import is_local, is_object_store, resolved
from .workspace import SCRATCH, Workspace, files_in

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
        self._copy_marker = self.scratch / "copying"  # names the files of a copy to `out`
        self._replaced = self.scratch / "replaced"  # an earlier output, on its way out
        self._mend_stopped_rename()
        self._check_replaceable()

    def finished(self) -> Manifest | None:
        """The manifest of `out` if it is whole and has the plan's settings and inputs, or None."""
        try:
            manifest = verify_folder(self.out, self.plan.kind)
        except DbicsError:
            return None
        if manifest.settings != self.plan.settings or manifest.inputs != self.plan.inputs:
            return None
        log.info("%s is up to date", self.out)
        return manifest

    @contextmanager
    def building(self) -> Iterator[None]:
        """As a `Workspace`'s, but `work` is as private as the folder that it will replace."""
        with super().building():
            if is_local(self.out) and self.out.is_dir():
                self.work.chmod(stat.S_IMODE(self.out.stat().st_mode) | stat.S_IRWXU)
            yield

    def publish(self, counts: dict[str, Any], **fields: Any) -> Manifest:
        """Replace `out` with the files in `work`, and return the manifest that lists them.

        `counts` is what the job has to report, and is stored in the manifest. So are any other
        of its `fields` that the plan could not know.
        """
        self._check_replaceable()
        sizes = {
            name: size
            for name, size in files_in(self.work).items()
            if name not in (MANIFEST, *self._kept) and not name.startswith(f"{SCRATCH}/")
        }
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
        for path in list(self.work.rglob(f".*{PARTIAL_SUFFIX}")):
            if is_half_written(path.name):
                remove(path)
        if self.out.exists():
            for name in files_in(self.out).keys() & {MANIFEST, *self._kept, *manifest.files}:
                shutil.copymode((self.out / name).path, (self.work / name).path)
            remove(self._replaced)
            self.out.rename(self._replaced)
        self.work.rename(self.out)
        self._remove_plan_last(self.out / SCRATCH)

    def _mend_stopped_rename(self) -> None:
        """Undo or complete `_publish_by_rename`, if a job was killed between its steps."""
        if not is_local(self.out):
            return
        if self._replaced.is_dir() and not self.out.exists():
            if self._is_marked_as_work(self.scratch):
                with write_lock(self.work):
                    self._replaced.rename(self.out)
        elif (self.out / MANIFEST).is_file() and self._is_marked_as_work(self.out / SCRATCH):
            self._remove_plan_last(self.out / SCRATCH)

    def _publish_by_copy(self, manifest: Manifest) -> None:
        """Copy `work` to `out` on a remote store, which may be unable to rename a folder.

        The manifest is written last, and `work` stays whole until then, so a stopped copy is never
        taken for an output and can be made again.
        """
        kept = [name for name in self._kept if (self.work / name).is_file()]
        with atomic_write(self._copy_marker) as file:
            file.write("\n".join([*files_in(self.out), *kept, *manifest.files]).encode())
        remove(self.out / MANIFEST)
        remove(self.out)
        for name in [*kept, *manifest.files]:
            if not is_object_store(self.out):
                (self.out / name).parent.mkdir(parents=True, exist_ok=True)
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
            foreign_files -= set(self._copy_marker.read_bytes().decode().split("\n"))
        if foreign_files:
            raise DbicsError(
                f"the output {self.out} holds {min(foreign_files)}, which dbics did not write: "
                "choose a new or empty folder"
            )
