"""The manifest: the record that makes a folder a finished output, and says what it holds."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

FORMAT_VERSION = 3

NO_PARSER = "none"  # the source is plain text, without trees
GIVEN = "given"  # the user brought the tokens or the trees, so dbics does not know their maker

# The two segmenters of raw text.
MOSES = "moses"
UNICODE = "unicode"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What a stored folder was made from, and the files that it must have."""

    kind: str  # "data", "model", "aligner" or "tables"
    settings: dict[str, Any]
    inputs: dict[str, str]  # a fingerprint for each input, by its role
    counts: dict[str, Any] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)  # bytes in each file, by relative path
    checksums: dict[str, int] = field(default_factory=dict)  # each file's CRC-32
    format_version: int = FORMAT_VERSION
    preprocessing: dict[str, str] = field(default_factory=dict)  # the fields of `Preprocessing`

    @property
    def fingerprint(self) -> str:
        """A hash of the fields that its format version stores."""
        fields = asdict(self)
        if self.format_version == 1:
            del fields["preprocessing"]
        return digest(fields)


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """How a folder's text was cut into tokens and parsed.

    `extract` records it, and every folder that is made from its data inherits it. The defaults
    describe a corpus that came tokenised and with its trees.
    """

    source_language: str = ""  # empty if it was never named
    target_language: str = ""
    source_segmenter: str = GIVEN  # or UNICODE, MOSES, or "parser" for the parser's alone
    target_segmenter: str = GIVEN  # or UNICODE or MOSES
    parser: str = GIVEN  # or NO_PARSER, "stanza" or "spacy"
    parser_model: str = ""  # empty for the parser's published model

    @classmethod
    def of(cls, manifest: Manifest) -> Preprocessing:
        """The record of a folder. Format version 1 has none, and so gets the defaults."""
        return cls(**manifest.preprocessing)

    @property
    def has_trees(self) -> bool:
        """Whether the source was parsed, by dbics or by the user."""
        return self.parser != NO_PARSER

    @property
    def runs_parser(self) -> bool:
        """Whether dbics parsed the source, and so can parse more of it."""
        return self.parser not in (GIVEN, NO_PARSER)


def digest(fields: dict[str, Any]) -> str:
    """The SHA-256 of some JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
