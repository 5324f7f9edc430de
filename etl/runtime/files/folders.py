"""Output folders that are built beside their final place, and appear there whole."""

import logging
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import Manifest
from ....schemas.models import MODELS
from ....schemas.protocols import Runner
from .job_record import difference
from .ledger import COSTLY_SECONDS, TOOK_LONG, record_output, recorded_seconds
from .manifests import (
    MANIFEST,
    checksums,
    checksums_on,
    read_manifest,
    verify_folder,
    write_manifest,
)
from .overwriting import InTheWayError, check_overwrite, seconds_worked
from .paths import is_local, resolved
from .publishing import KeptFiles, mend_stopped_publishing, put_in_place
from .work_folders import SCRATCH, files_in
from .workspace import Workspace

log = logging.getLogger(__name__)

_NO_KEPT_FILES = KeptFiles()
# A changed file with such a name may be a person's work. Any other is damaged, and is made again.
_TEXT_SUFFIXES = (".weights", ".toml", ".json", ".html", ".cfg", ".txt")


class OutputFolder(Workspace):
    """The workspace of a job whose output is a folder with a manifest.

    The job returns early if the folder is `finished`. Otherwise it writes its files into `work`
    inside a `building` block, and calls `publish`.

    The `kept` files pass from an earlier output to the new one, outside its manifest, and so may be
    among the job's inputs.
    """

    def __init__(
        self,
        out: UPath,
        plan: Manifest,
        inputs: Iterable[UPath | None],
        kept: KeptFiles = _NO_KEPT_FILES,
        runner: Runner | None = None,
    ) -> None:
        kept_paths = [resolved(out / name) for name in kept.names]
        other_inputs = [path for path in inputs if path and resolved(path) not in kept_paths]
        super().__init__(out, plan, other_inputs, runner)
        self._kept = kept

    def finished(self) -> Manifest | None:
        """The manifest of `out` if it is whole and has the plan's settings and inputs, or None."""
        earlier = earlier_output(self.out, self._kept)
        if earlier is None or difference(earlier, self.plan):
            return None
        try:
            verify_folder(self.out, self.plan.kind)
        except DbicsError:
            return None
        log.info("%s is up to date", self.out)
        return earlier

    def check_replaceable(self) -> None:
        """Refuse an `out` that holds anything but a cheap and unedited output of the same kind."""
        earlier = earlier_output(self.out, self._kept)
        if earlier is None:
            return
        if earlier.kind != self.plan.kind:
            check_overwrite(self.out, f"is a dbics {earlier.kind} folder")
        edited = _edited_files(self.out, earlier)
        if edited:
            check_overwrite(self.out, f"holds {min(edited)}, which has been changed")
        changes = difference(earlier, self.plan)
        if changes and _is_network(earlier):
            check_overwrite(self.out, f"holds a network that was trained with {changes}")
        if changes and (recorded_seconds(earlier.fingerprint) or 0) >= COSTLY_SECONDS:
            check_overwrite(self.out, f"{TOOK_LONG}, with {changes}")

    @contextmanager
    def building(self) -> Iterator[None]:
        """As a `Workspace`'s, but `work` is as private as the folder that it will replace."""
        self.check_replaceable()
        with super().building():
            if is_local(self.out) and self.out.is_dir():
                self.work.chmod(stat.S_IMODE(self.out.stat().st_mode) | stat.S_IRWXU)
            yield

    def publish(self, counts: dict[str, Any], **fields: Any) -> Manifest:
        """Replace `out` with the files in `work`, and return the manifest that lists them.

        `counts` is what the job has to report, and is stored in the manifest. So are any other
        of its `fields` that the plan could not know.
        """
        sizes = {
            name: size
            for name, size in files_in(self.work).items()
            if name not in (MANIFEST, *self._kept.names) and not name.startswith(f"{SCRATCH}/")
        }
        found = checksums_on(self._runner, self.work, sizes)
        manifest = replace(self.plan, counts=counts, files=sizes, checksums=found, **fields)
        self.check_replaceable()  # again, since a person may have been there meanwhile
        write_manifest(self.work, manifest)
        seconds = seconds_worked()
        if earlier := self._inherited_from():
            seconds += recorded_seconds(earlier.fingerprint) or 0
        if seconds >= COSTLY_SECONDS:
            record_output(manifest.fingerprint, seconds)
        put_in_place(self.out, self._kept)
        return manifest

    def _inherited_from(self) -> Manifest | None:
        """The earlier output whose work passes into this one, and so counts towards its cost."""
        return None


def earlier_output(out: UPath, kept: KeptFiles = _NO_KEPT_FILES) -> Manifest | None:
    """The manifest of the output that is at a resolved path, or None if nothing is there.

    A folder that holds any other file is refused. Not even `overwrite` deletes that, since one
    mistyped name would then cost a user all of some folder.
    """
    if out.is_file():
        raise InTheWayError(f"the output {out} is a file, and a folder is needed")
    mend_stopped_publishing(out, kept)
    foreign_files = set(files_in(out))
    manifest = None
    if MANIFEST in foreign_files:
        manifest = read_manifest(out)
        foreign_files -= {MANIFEST, *kept.names, *manifest.files}
    if foreign_files:
        raise InTheWayError(
            f"the output {out} holds {min(foreign_files)}, which dbics did not write: "
            "move that away, or choose a new or empty folder"
        )
    return manifest


def _edited_files(folder: UPath, manifest: Manifest) -> list[str]:
    """The names of a folder's text files that are no longer as its manifest lists them."""
    text_files = [name for name in manifest.files if name.endswith(_TEXT_SUFFIXES)]
    found = checksums(folder, [name for name in text_files if (folder / name).is_file()])
    return [name for name, checksum in found.items() if checksum != manifest.checksums[name]]


def _is_network(manifest: Manifest) -> bool:
    """Whether a folder is that of a trained network, which is costly on whatever machine."""
    return manifest.kind == "model" and not MODELS[manifest.settings["model"]].counted
