"""A folder's manifest.json, and the check that its files are as they were written.

Kernels trust the indices in a stored array, so no array is used before that check.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial

from isal.isal_zlib import crc32
from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import FORMAT_VERSION, Manifest, digest
from ..runners.threads import ordered_map
from .outputs import atomic_write
from .paths import is_local

MANIFEST = "manifest.json"

_READ_BYTES = 1 << 19


def write_manifest(folder: UPath, manifest: Manifest) -> None:
    fields = asdict(manifest) | {"fingerprint": manifest.fingerprint}
    with atomic_write(folder / MANIFEST) as file:
        file.write(f"{json.dumps(fields, indent=2, sort_keys=True)}\n".encode())


def read_manifest(folder: UPath, *kinds: str) -> Manifest:
    """The manifest of a folder of one of these kinds, whatever state its files are in."""
    path, kind = folder / MANIFEST, " or ".join(kinds)
    if not folder.exists():
        raise DbicsError(f"{folder}: no such folder")
    if not path.is_file():
        raise DbicsError(f"{folder} is not a finished dbics {kind} folder: no {MANIFEST}")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise DbicsError(
                f"{path} has format version {fields['format_version']}, and this dbics reads up "
                f"to {FORMAT_VERSION}: upgrade dbics"
            )
        if fields.pop("fingerprint") != digest(fields):
            raise ValueError("it has changed since it was written")
        manifest = Manifest(**fields)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise DbicsError(f"{path} is damaged: {error}") from error
    if manifest.kind not in kinds:
        raise DbicsError(
            f"{folder} holds a dbics {manifest.kind} folder where a {kind} folder is needed"
        )
    return manifest


def verify_folder(folder: UPath, *kinds: str) -> Manifest:
    """The manifest of a whole folder. Remote Parquet is left to the checksums of its pages."""
    manifest = read_manifest(folder, *kinds)
    for name, size in manifest.files.items():
        path = folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise DbicsError(f"{path} is missing or damaged: it should hold {size:,} bytes")
    names = [name for name in manifest.files if is_local(folder) or not name.endswith(".parquet")]
    for name, found in checksums(folder, names).items():
        if found != manifest.checksums[name]:
            raise DbicsError(f"{folder / name} is damaged: it has changed since it was written")
    return manifest


def checksums(folder: UPath, names: Iterable[str]) -> dict[str, int]:
    return dict(ordered_map(lambda name: (name, _checksum(folder / name)), names))


def _checksum(path: UPath) -> int:
    value = 0
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, _READ_BYTES), b""):
            value = crc32(chunk, value)
    return value
