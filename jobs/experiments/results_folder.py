"""An experiment's output folder, in which it replaces only the files and links that it made."""

import hashlib
from collections.abc import Iterable
from os.path import relpath
from time import time

from upath import UPath

from ...etl.runtime.files.outputs import atomic_write, text_output
from ...etl.runtime.files.overwriting import check_overwrite, working_in
from ...etl.runtime.files.paths import fingerprint, is_local, resolved
from ...schemas.errors import DbicsError
from .plan import JOBS_FOLDER

_NOT_ITS_OWN = "is not an experiment's, or has been changed"


class ResultsFolder:
    """The folder of an experiment's report, translations and links. A user may keep files there.

    A ledger beside the jobs' folders lists the SHA-256 of each file that an experiment wrote. It
    stands in for the user's own ledger, so that the folder can be moved or shared.
    """

    def __init__(self, folder: UPath) -> None:
        self._folder = folder
        self._jobs_folder = folder / JOBS_FOLDER
        self._ledger = self._jobs_folder / "written.sha256"

    def check_files(self, names: Iterable[str]) -> None:
        """Refuse if any of these files holds something that no experiment wrote."""
        written = self._written_hashes()
        for name in names:
            path = self._folder / name
            if not path.exists():
                continue
            if not path.is_file():
                raise _in_the_way(path)
            if path.stat().st_size and fingerprint(path) not in written:
                check_overwrite(resolved(path), _NOT_ITS_OWN)

    def check_links(self, names: Iterable[str]) -> None:
        """Refuse if any of these paths is taken by anything but a link to a job's output."""
        if not is_local(self._folder):
            return
        for name in names:
            path = self._folder / name
            if path.is_symlink() and resolved(self._jobs_folder) in path.resolve().parents:
                continue
            if path.exists() or path.is_symlink():
                raise _in_the_way(path)

    def write_files(self, contents: dict[str, bytes]) -> None:
        """Write files by their relative paths. The ledger comes first, in case the job stops."""
        self.check_files(contents)
        hashes = self._written_hashes()
        hashes |= {hashlib.sha256(content).hexdigest() for content in contents.values()}
        with atomic_write(self._ledger) as file:
            file.writelines(f"{digest}\n".encode() for digest in sorted(hashes))
        for name, content in contents.items():
            path = resolved(self._folder / name)
            with working_in(path.parent, time()), text_output(path) as file:
                file.write(content)

    def write_links(self, folders: dict[str, UPath]) -> None:
        """Link to jobs' folders, on a local disk. The links are relative, so all can move."""
        if not is_local(self._folder):
            return
        self.check_links(folders)
        for name, folder in folders.items():
            link = self._folder / name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(relpath(folder.path, link.parent.path))

    def _written_hashes(self) -> set[str]:
        """The hashes in the ledger, if there is one."""
        if not self._ledger.is_file():
            return set()
        return set(self._ledger.read_bytes().decode(errors="replace").split())


def _in_the_way(path: UPath) -> DbicsError:
    """The refusal of a user's folder or link, or of a file where a link is to be."""
    return DbicsError(f"{path} {_NOT_ITS_OWN}: move it, or choose another folder")
