"""Whether `translate` merges into a PO or XLIFF file that is at its output, or writes it anew."""

from upath import UPath

from ...etl.runtime.files.ledger import file_key, record_output, recorded_seconds
from ...etl.runtime.files.paths import fingerprint, resolved
from ...etl.runtime.files.replacing import guarded_content, reason_to_keep


def needs_merging(out: UPath, source: UPath) -> bool:
    """Whether the output holds anything but an unedited translation of this very source file.

    One of another file may hold a person's translations that came from there.
    """
    if not guarded_content(out):
        return False
    return bool(reason_to_keep(out)) or recorded_seconds(_origin_key(out, source)) is None


def record_origin(out: UPath, source: UPath) -> None:
    """Enter in the ledger that all of an output came from a source file."""
    if out.is_file() and source.is_file():
        record_output(_origin_key(out, source), seconds=0)


def _origin_key(out: UPath, source: UPath) -> str:
    """The ledger's key for an output's bytes as the translation of a source's path."""
    return file_key(resolved(out), f"{fingerprint(out)} from {resolved(source)}")
