"""Puts a finished folder in its final place, and mends what a job that was killed there left."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from upath import UPath

from .locks import write_lock
from .manifests import MANIFEST, read_manifest, write_manifest
from .outputs import PARTIAL_SUFFIX, atomic_write, copy_path, is_half_written, remove
from .paths import is_local, is_object_store
from .work_folders import SCRATCH, SUCCESS, files_in, is_marked_as_work, remove_work, work_beside

_REPLACED = "replaced"  # in the scratch: an earlier output, on its way out
_COPYING = "copying"  # in the scratch: names all that a copy to a remote store deletes or writes


class KeptFiles(NamedTuple):
    """Files of lines that others write into an output folder, and that pass on to the next one."""

    names: Sequence[str] = ()
    # Given the folder, makes those writers wait for as long as its block runs.
    pause_writers: Callable[[UPath], AbstractContextManager[Any]] = nullcontext


def put_in_place(out: UPath, kept: KeptFiles) -> None:
    """Replace `out` with the work beside it, which has its manifest. The kept files stay."""
    work = work_beside(out)
    if not is_local(out):
        _begin_copy(work, out, kept)
        _finish_copy(work, out)
        return
    for path in list(work.rglob(f".*{PARTIAL_SUFFIX}")):
        if is_half_written(path.name):
            remove(path)
    _mark_success(work)
    if out.exists():
        with kept.pause_writers(out):
            _move_aside(out, work, kept)
            work.rename(out)
    else:
        work.rename(out)
    remove_work(out / SCRATCH)


def mend_stopped_publishing(out: UPath, kept: KeptFiles) -> None:
    """Undo or complete `put_in_place`, if a job was killed between its steps."""
    work = work_beside(out)
    has_manifest = (out / MANIFEST).is_file()
    if has_manifest and is_marked_as_work(out / SCRATCH):
        remove_work(out / SCRATCH)
    if not is_marked_as_work(work / SCRATCH):
        return
    if has_manifest:
        if (work / SCRATCH / _COPYING).is_file() and read_manifest(out) == read_manifest(work):
            _end_copy(work, out)
    elif (work / SCRATCH / _REPLACED).is_dir():
        with write_lock(work):
            _move_back(work / SCRATCH / _REPLACED, out, kept)
    elif (work / SCRATCH / _COPYING).is_file():
        _finish_copy(work, out)


def _move_aside(out: UPath, work: UPath, kept: KeptFiles) -> None:
    """Move an earlier output into the scratch, once the work has its kept files and its modes."""
    for name in kept.names:
        remove(work / name)  # an earlier attempt's copy
        if (out / name).is_file():
            copy_path(out / name, work / name)
    for name in files_in(out):
        if (work / name).is_file():
            shutil.copymode((out / name).path, (work / name).path)
    remove(work / SCRATCH / _REPLACED)
    out.rename(work / SCRATCH / _REPLACED)


def _move_back(replaced: UPath, out: UPath, kept: KeptFiles) -> None:
    """Return an earlier output to `out`, its manifest last.

    The writers of kept files may have begun those anew there. Their lines follow the earlier ones.
    """
    if (files_in(out).keys() & files_in(replaced).keys()).difference(kept.names):
        return  # someone has put other files there, for which the job will be refused
    out.mkdir(exist_ok=True)
    shutil.copymode(replaced.path, out.path)
    with kept.pause_writers(out):
        for path in sorted(replaced.iterdir(), key=lambda path: path.name == MANIFEST):
            place = out / path.name
            if path.name in kept.names and place.is_file():
                _prepend_lines(path, place)
                path.unlink()
            else:
                path.rename(place)
    replaced.rmdir()


def _prepend_lines(earlier: UPath, later: UPath) -> None:
    """Put the lines of one file, if it has any, before those of another."""
    lines = earlier.read_bytes()
    if lines:
        with atomic_write(later) as file:
            file.write(lines.removesuffix(b"\n") + b"\n" + later.read_bytes())


def _begin_copy(work: UPath, out: UPath, kept: KeptFiles) -> None:
    """Note which of a remote folder's files and subfolders a copy will delete or write."""
    paths = [*files_in(out), *read_manifest(work).files]
    names = {path.partition("/")[0] for path in paths}.difference(kept.names)
    with atomic_write(work / SCRATCH / _COPYING) as file:
        file.write("\n".join(sorted(names)).encode())


def _finish_copy(work: UPath, out: UPath) -> None:
    """Copy `work` to `out` on a remote store, which may be unable to rename a folder.

    The manifest is written last, and `work` stays whole until then, so a stopped copy is never
    taken for an output and can be made again.
    """
    manifest = read_manifest(work)
    remove(out / SUCCESS)
    remove(out / MANIFEST)
    for name in (work / SCRATCH / _COPYING).read_bytes().decode().splitlines():
        remove(out / name)
    for name in manifest.files:
        if not is_object_store(out):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        out.fs.cp_file((work / name).path, (out / name).path)
    write_manifest(out, manifest)
    _end_copy(work, out)


def _end_copy(work: UPath, out: UPath) -> None:
    """Mark a whole copy as finished, and delete the work that it was made from."""
    _mark_success(out)
    remove(work / SCRATCH / _COPYING)
    remove(work)


def _mark_success(folder: UPath) -> None:
    """Put an empty `_SUCCESS` in a folder."""
    with atomic_write(folder / SUCCESS):
        pass
