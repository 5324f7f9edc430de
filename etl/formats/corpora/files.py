"""One file of a corpus, and the ways to read it: as bytes, as text and as lines."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader, TextIOWrapper
from pathlib import Path, PurePosixPath
from tempfile import NamedTemporaryFile
from typing import IO, Any, cast
from zipfile import BadZipFile, ZipFile

from upath import UPath
from xopen import xopen

from ....schemas.errors import DbicsError
from ...runtime.files.paths import (
    COMPRESSION_OF_SUFFIX,
    DAMAGED_STREAM_ERRORS,
    is_local,
    open_input,
)
from ..encodings import Declaration, Encoding, decoded, stated_encoding
from ..lines.blocks import cut_into_blocks
from ..review_files import review_file_of

_OPENING_BYTES = 1 << 16  # enough to hold any XML declaration or PO header
_BLOCK_LINES = 1_000  # few, since a header is often all that is wanted


@dataclass(frozen=True)
class CorpusFile:
    """One file of a corpus, which may be a member of a zip archive."""

    path: UPath
    member: str = ""  # its name in the archive at `path`, if it is in one
    is_named: bool = True  # whether the user named it, or only its folder or archive
    read_as: str = ""  # the suffix of its format, if its own does not give one
    partition: tuple[tuple[str, str], ...] = ()  # from its folders, such as ("year", "2020")
    source_catalogue: UPath | None = None  # of a JSON catalogue, which holds only translations

    def __str__(self) -> str:
        """The file's name in messages."""
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        """Its own name, whose suffix gives its format."""
        return (self.member or self.path.name) + self.read_as

    @property
    def paths(self) -> list[UPath]:
        """The files on which its pairs depend."""
        if not self.source_catalogue:
            return [self.path]
        review_file = review_file_of(self.path)
        review_files = [review_file] if review_file.is_file() else []
        return [self.source_catalogue, *review_files, self.path]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file to read its bytes, decompressed."""
        if not self.member:
            with open_input(self.path) as stream:
                yield stream
            return
        with (
            open_archive(self.path) as archive,
            archive.open(self.member) as packed,
            xopen(packed, "rb", threads=0) as stream,
        ):
            yield stream

    @contextmanager
    def open_text(
        self, codec: str, declaration: Declaration | None = None
    ) -> Iterator[tuple[TextIOWrapper, Encoding]]:
        """Open the file as text, and say how it is saved. `codec` is the user's, or else ""."""
        with self.open() as stream:
            buffered = BufferedReader(cast(Any, stream), _OPENING_BYTES)
            opening = buffered.peek()
            encoding = stated_encoding(str(self), opening, declaration, codec)
            # A lone CR is part of a line, except in a file that has no other line ends.
            newline = "\n" if b"\n" in opening else None
            with decoded(str(self), buffered, encoding, newline) as text:
                yield text, encoding

    def lines(self, codec: str, declaration: Declaration | None = None) -> Iterator[str]:
        """Its lines without their line ends, in which `encoding_fault` finds undecoded bytes."""
        with self.open_text(codec, declaration) as (text, _):
            for block in cut_into_blocks(str(self), text, _BLOCK_LINES):
                yield from block.texts()

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A local path that holds the file's bytes, decompressed: its own, or a temporary one."""
        is_compressed = self.path.suffix.lower() in COMPRESSION_OF_SUFFIX
        if is_local(self.path) and not self.member and not is_compressed:
            yield Path(self.path.path)
            return
        with NamedTemporaryFile() as copy:
            with self.open() as stream:
                shutil.copyfileobj(stream, copy)
            copy.flush()
            yield Path(copy.name)


def format_suffix(name: str) -> str:
    """A name's suffix in small letters, before any of compression: ".tmx" for `a.TMX.gz`."""
    path = PurePosixPath(name.lower())
    if path.suffix in COMPRESSION_OF_SUFFIX:
        path = PurePosixPath(path.stem)
    return path.suffix


@contextmanager
def open_archive(path: UPath) -> Iterator[ZipFile]:
    """Open a zip archive. One that proves to be damaged or encrypted is refused."""
    try:
        with path.open("rb") as stream, ZipFile(stream) as archive:
            yield archive
    except (BadZipFile, RuntimeError, *DAMAGED_STREAM_ERRORS) as error:
        raise DbicsError(f"{path} cannot be read: {error}") from error
