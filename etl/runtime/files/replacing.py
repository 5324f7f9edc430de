"""The rule for outputs, as it holds for a file or a stream that the user names."""

import logging
from collections.abc import Iterable

from upath import UPath

from ....schemas.errors import DbicsError
from .ledger import COSTLY_SECONDS, TOOK_LONG, file_key, job_key, recorded_seconds
from .overwriting import check_overwrite, may_overwrite
from .paths import check_not_an_input, check_not_redirected, fingerprint, resolved
from .streams import is_stream

log = logging.getLogger(__name__)


def check_output(out: UPath, inputs: Iterable[UPath | None], *, merges: bool = False) -> None:
    """Refuse, before any work is done, a file or a stream that the job could not write at its end.

    A job that `merges` keeps what the file holds, and so may write a person's.
    """
    if is_stream(out):
        check_not_redirected(out, inputs)
        return
    check_not_an_input(out, inputs)
    if out.is_dir():
        raise DbicsError(f"the output {out} is a folder")
    if not merges and (reason := reason_to_keep(out)):
        check_overwrite(resolved(out), reason)


def is_up_to_date(out: UPath, job: str) -> bool:
    """Whether an output file is just as a job with this fingerprint wrote it, which is logged."""
    out.fs.invalidate_cache()
    if is_stream(out) or not out.is_file():
        return False
    if recorded_seconds(job_key(resolved(out), fingerprint(out), job)) is None:
        return False
    log.info("%s is up to date", out)
    return True


def reason_to_keep(out: UPath) -> str:
    """Why a job may not replace an output file, or "" if it may."""
    content_hash = guarded_content(out)
    if not content_hash:
        return ""
    seconds = recorded_seconds(file_key(resolved(out), content_hash))
    if seconds is None:
        return "was not written by dbics, or has been changed since"
    return TOOK_LONG if seconds >= COSTLY_SECONDS else ""


def guarded_content(out: UPath) -> str:
    """The fingerprint of an output file, or "" if it holds nothing or may be overwritten."""
    if is_stream(out) or may_overwrite(resolved(out)):
        return ""
    out.fs.invalidate_cache()
    return fingerprint(out) if out.is_file() and out.stat().st_size else ""
