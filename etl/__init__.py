"""From text, trees and links to the shards that models learn from."""

from typing import TYPE_CHECKING

from .runtime.lazy_exports import LazyExports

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

if TYPE_CHECKING:
    from .alignment.align_job import align
    from .extraction.extract_job import extract
    from .extraction.units_job import units
    from .parsing.parse_job import parse, tokenize
    from .phrase_tables.moses_export import export_phrases
    from .phrase_tables.moses_import import import_phrases
    from .phrase_tables.phrases_job import phrases
    from .runtime.runners.local import LocalRunner
    from .runtime.runners.spark import SparkRunner
else:
    _exports = LazyExports(
        __name__,
        {
            "align": ".alignment.align_job",
            "extract": ".extraction.extract_job",
            "units": ".extraction.units_job",
            "parse": ".parsing.parse_job",
            "tokenize": ".parsing.parse_job",
            "export_phrases": ".phrase_tables.moses_export",
            "import_phrases": ".phrase_tables.moses_import",
            "phrases": ".phrase_tables.phrases_job",
            "LocalRunner": ".runtime.runners.local",
            "SparkRunner": ".runtime.runners.spark",
        },
    )
    __getattr__ = _exports.load
    __dir__ = _exports.names
