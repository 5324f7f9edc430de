from .alignment.align_job import align
from .extraction.extract_job import extract
from .extraction.units_job import units
from .parsing.parse_job import parse
from .phrase_tables.moses_export import export_phrases
from .phrase_tables.moses_import import import_phrases
from .phrase_tables.phrases_job import phrases
from .runtime.runners.local import LocalRunner
from .runtime.runners.spark import SparkRunner
from .writing.tokenize_job import tokenize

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
