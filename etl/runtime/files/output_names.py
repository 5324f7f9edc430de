"""What an output's name promises of its format."""

from upath import UPath

from ....schemas.errors import DbicsError
from .paths import COMPRESSION_OF_SUFFIX

PARQUET_SUFFIX = ".parquet"
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")  # under which lines of JSON may be written

# Other programs choose their reader by these, and would fail on lines of text or misread them.
_FORMAT_SUFFIXES = frozenset(
    [
        *(PARQUET_SUFFIX, ".arrow", ".feather", ".orc", ".avro", ".npy", ".safetensors", ".sqlite"),
        *(".csv", *JSON_SUFFIXES, ".xlsx", ".xls", ".ods"),
        *(".tmx", ".tbx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
        *(".po", ".pot", ".mo"),
        *(".xml", ".html", ".htm", ".xhtml", ".docx", ".odt", ".pdf", ".png", ".svg"),
        *(".zip", ".tar", ".tgz", ".7z", ".lz4"),
    ]
)


def names_parquet(path: UPath) -> bool:
    """Whether a file's name says that it is a Parquet table."""
    return path.suffix.lower() == PARQUET_SUFFIX


def check_output_name(out: UPath, *suffixes: str) -> None:
    """Refuse a name that promises another format than the output will have.

    `suffixes` are those of the formats that the job can write. Plain text needs none.
    """
    is_compressed = out.suffix.lower() in COMPRESSION_OF_SUFFIX
    suffix = (UPath(out.stem) if is_compressed else out).suffix.lower()
    if suffix in _FORMAT_SUFFIXES and suffix not in suffixes:
        written = " or ".join(suffixes) or "plain text"
        raise DbicsError(f"the output {out} is named as {suffix}, but it would be {written}")
    if suffix == PARQUET_SUFFIX and is_compressed:
        raise DbicsError(f"Parquet compresses itself: name the output {out.stem}")
