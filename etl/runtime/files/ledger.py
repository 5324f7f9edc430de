"""The user's ledger of outputs, by which a job knows what dbics wrote, and how long that took.

A file has no manifest, and nothing is to lie beside it, so the ledger is in the user's folder for
programs' state. Each line has an output's key, which is a hash, and its seconds of work. Lines are
only ever appended, so jobs need no lock. Without its line, a file counts as a person's.
"""

import logging
import re
from pathlib import Path

from platformdirs import user_state_path
from upath import UPath

from ....schemas.manifest import digest

log = logging.getLogger(__name__)

COSTLY_SECONDS = 3600  # of work, from which an output is not replaced unasked
TOOK_LONG = "took over an hour to make"


def file_key(path: UPath, content_hash: str) -> str:
    """The key of a file's bytes at a resolved path. A copy elsewhere is whoever's made it."""
    return digest({"path": str(path), "content": content_hash})


def job_key(path: UPath, content_hash: str, job: str) -> str:
    """The key of a file's bytes as the result of one job, which a rerun of that need not make."""
    return digest({"file": file_key(path, content_hash), "job": job})


def record_output(key: str, seconds: float) -> None:
    """Add a line for an output. The job does not fail for want of it."""
    ledger = _ledger()
    try:
        ledger.parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("a") as file:
            file.write(f"{key} {seconds:.0f}\n")
    except OSError as error:
        log.warning("a later job will not know this output for dbics's own: %s", error)


def recorded_seconds(key: str) -> int | None:
    """The seconds of work that an output last took, or None if the ledger does not list it."""
    try:
        lines = _ledger().read_bytes()
    except OSError:
        return None
    found = re.findall(rf"{key} (\d+)\n".encode(), lines)
    return int(found[-1]) if found else None


def _ledger() -> Path:
    """The ledger's file."""
    return user_state_path("dbics") / "outputs"
