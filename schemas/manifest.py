"""The record that makes a folder a finished output. It is written last."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from .errors import DbicsError

if TYPE_CHECKING:
    from upath import UPath

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Manifest:
    kind: str  # "data", "model", "aligner" or "tables"
    settings: dict[str, Any]
    inputs: dict[str, str]  # a fingerprint for each input, by its role
    counts: dict[str, Any] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)  # bytes in each file, by relative path
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, sort_keys=True) + "\n"

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()

    @classmethod
    def read(cls, folder: UPath, *kinds: str) -> Manifest:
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
                    f"{folder} has format version {fields['format_version']}, and this dbics "
                    f"reads up to {FORMAT_VERSION}: upgrade dbics"
                )
            manifest = cls(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise DbicsError(f"{path} is damaged: {error}") from error
        if manifest.kind not in kinds:
            raise DbicsError(
                f"{folder} holds a dbics {manifest.kind} folder where a {kind} folder is needed"
            )
        return manifest

    @classmethod
    def open(cls, folder: UPath, *kinds: str) -> Manifest:
        """The manifest of a folder whose files are all there at their full size."""
        manifest = cls.read(folder, *kinds)
        for name, size in manifest.files.items():
            path = folder / name
            if not path.is_file() or path.stat().st_size != size:
                raise DbicsError(f"{path} is missing or damaged: it should hold {size:,} bytes")
        return manifest
