"""From text, trees and links to the shards that models learn from."""

from .alignment.job import align
from .extraction.job import extract
from .extraction.listing import units
from .parsing.job import parse, tokenize
from .runners.local import LocalRunner
from .runners.spark import SparkRunner

__all__ = ["LocalRunner", "SparkRunner", "align", "extract", "parse", "tokenize", "units"]
