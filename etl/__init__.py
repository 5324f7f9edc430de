"""From text, trees and links to the shards that models learn from."""

from .alignment.job import align
from .extraction.job import extract
from .extraction.listing import units
from .parsing.job import parse, tokenize
from .phrases.job import phrases
from .phrases.moses_export import export_phrases
from .phrases.moses_import import import_phrases
from .runners.local import LocalRunner
from .runners.spark import SparkRunner

__all__ = [
    "LocalRunner",
    "SparkRunner",
    "align",
    "export_phrases",
    "extract",
    "import_phrases",
    "parse",
    "phrases",
    "tokenize",
    "units",
]
