"""Reads and writes a folder's manifest.json, and checks that its files are as they were written.

Kernels trust the indices in a stored array, so no array is used before that check.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial

from isal.isal_zlib import crc32
from upath import UPath

from ....schemas.errors import DbicsError
from ....schemas.manifest import FORMAT_VERSION, Manifest, digest
from ....schemas.protocols import Runner
from ..threads import ordered_map
from .outputs import atomic_write
from .paths import is_local, resolved

MANIFEST = "manifest.json"

_CHUNK_BYTES = 1 << 19  # small enough to stay in the processor's cache between read and checksum
_MAX_OWN_BYTES = 1 << 25  # handing fewer to a cluster would take longer than reading them


def write_manifest(folder: UPath, manifest: Manifest) -> None:
    """Store a manifest in its folder, with a fingerprint by which a later edit shows."""
    fields = asdict(manifest) | {"fingerprint": manifest.fingerprint}
    with atomic_write(folder / MANIFEST) as file:
        file.write(f"{json.dumps(fields, indent=2, sort_keys=True)}\n".encode())


def relist_file(folder: UPath, old_name: str, new_name: str) -> None:
    """List a file in a folder's manifest in place of another, or of its earlier contents."""
    manifest = read_manifest(folder)
    sizes = {name: size for name, size in manifest.files.items() if name != old_name}
    sums = {name: manifest.checksums[name] for name in sizes}
    sizes[new_name] = (folder / new_name).stat().st_size
    sums[new_name] = _file_checksum(folder / new_name)
    write_manifest(folder, replace(manifest, files=sizes, checksums=sums))


def read_manifest(folder: UPath, *kinds: str) -> Manifest:
    """The manifest of a folder, which must be of one of any kinds given. Files are not checked."""
    path = folder / MANIFEST
    expected = " or ".join(kinds)
    if not folder.exists():
        raise DbicsError(f"{folder}: no such folder")
    if not path.is_file():
        raise DbicsError(f"{folder} is not a finished dbics {expected} folder: no {MANIFEST}")
    manifest = _parse_manifest(path)
    if kinds and manifest.kind not in kinds:
        raise DbicsError(
            f"{folder} holds a dbics {manifest.kind} folder where a {expected} folder is needed"
        )
    return manifest


def verify_folder(folder: UPath, *kinds: str) -> Manifest:
    """The manifest of a folder of one of these kinds, once its files' sizes and checksums match.

    Remote Parquet files are not downloaded for this: their pages are checked as they are read.
    A subfolder with a manifest of its own is checked when it is opened.
    """
    manifest = read_manifest(folder, *kinds)
    for name, size in manifest.files.items():
        path = folder / name
        if not path.is_file() or path.stat().st_size != size:
            raise DbicsError(f"{path} is missing or damaged: it should hold {size:,} bytes")
    names = [name for name in manifest.files if is_local(folder) or not name.endswith(".parquet")]
    inner = tuple(name.removesuffix(MANIFEST) for name in names if name.endswith(f"/{MANIFEST}"))
    names = [name for name in names if name.endswith(MANIFEST) or not name.startswith(inner)]
    for name, checksum in checksums(folder, names).items():
        if checksum != manifest.checksums[name]:
            raise DbicsError(f"{folder / name} is damaged: it has changed since it was written")
    return manifest


def checksums(folder: UPath, names: Iterable[str]) -> dict[str, int]:
    """The CRC-32 of each of the named files in a folder, by name. They are read in parallel."""
    names = list(names)
    paths = [folder / name for name in names]
    return dict(zip(names, ordered_map(_file_checksum, paths), strict=True))


def checksums_on(runner: Runner | None, folder: UPath, sizes: dict[str, int]) -> dict[str, int]:
    """The `checksums` of files of these sizes, by name. A runner's workers read large amounts."""
    if runner is None or sum(sizes.values()) <= _MAX_OWN_BYTES:
        return checksums(folder, sizes)
    paths = [resolved(folder) / name for name in sizes]
    return dict(zip(sizes, runner.each(_file_checksum, paths), strict=True))


def _parse_manifest(path: UPath) -> Manifest:
    """Read a manifest's file, and refuse one that is damaged, edited or from a newer dbics."""
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise DbicsError(
                f"{path} has format version {fields['format_version']}, and this dbics reads up "
                f"to {FORMAT_VERSION}: upgrade dbics"
            )
        stored_fingerprint = fields.pop("fingerprint")
        if stored_fingerprint != digest(fields):
            raise ValueError("it has changed since it was written")
        return Manifest(**fields)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise DbicsError(f"{path} is damaged: {error}") from error


def _file_checksum(path: UPath) -> int:
    """The CRC-32 of a file's bytes."""
    checksum = 0
    with path.open("rb") as file:
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            checksum = crc32(chunk, checksum)
    return checksum
