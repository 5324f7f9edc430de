"""The folder beside an output that holds a job's unfinished work, and the mark that proves it."""

import re

from upath import UPath

from .locks import LOCK_SUFFIX
from .outputs import PARTIAL_SUFFIX, is_half_written, remove
from .paths import is_local, resolved

SCRATCH = ".scratch"  # the subfolder for files that only the job needs
PLAN = "plan"  # the file in the scratch that says which job the work belongs to
SUCCESS = "_SUCCESS"  # the empty file by which Spark and schedulers know a finished folder

_PLAN_ID = re.compile(rb"[0-9][0-9a-z.+!]*[0-9a-f]{64}")  # its contents: a release and a hash
# Marks that hold nothing of anyone's: Hadoop adds a checksum, and macOS notes how a folder looks.
_EMPTY_MARKS = (SUCCESS, f".{SUCCESS}.crc", ".DS_Store")


def work_beside(out: UPath) -> UPath:
    """The folder for the work on an output, whose path must be resolved."""
    return out.parent / f"{out.name}{PARTIAL_SUFFIX}"


def is_marked_as_work(scratch: UPath, own_plan_id: bytes = b"") -> bool:
    """Whether a folder is some job's scratch. A crash may have cut the job's own mark short."""
    plan_file = scratch / PLAN
    if not plan_file.is_file():
        return False
    plan_id = plan_file.read_bytes()
    return _PLAN_ID.fullmatch(plan_id) is not None or own_plan_id.startswith(plan_id)


def remove_work(folder: UPath) -> None:
    """Delete a folder of work, or a scratch. What a killed job leaves of it is still marked."""
    if is_local(folder) and folder.is_dir():
        for path in list(folder.iterdir()):
            if path.name not in (SCRATCH, PLAN):
                remove(path)
        remove_work(folder / SCRATCH)
    remove(folder)


def files_in(folder: UPath) -> dict[str, int]:
    """The size in bytes of each file under a folder, by its relative path, in sorted order.

    Those that a killed writer left are not listed, and nor are `_SUCCESS` and macOS's own.
    """
    folder = resolved(folder)  # a file system lists whole paths
    folder.fs.invalidate_cache()
    entries = folder.fs.find(folder.path, detail=True)
    sizes = {}
    for path in sorted(entries):
        if entries[path]["type"] == "directory":  # an object store may list markers for folders
            continue
        name = path[len(folder.path) :].lstrip("/")
        is_leftover = is_half_written(name) or name.endswith(LOCK_SUFFIX)
        if not is_leftover and name.rpartition("/")[2] not in _EMPTY_MARKS:
            sizes[name] = entries[path]["size"]
    return sizes
