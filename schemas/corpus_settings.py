"""The settings that say how corpus files are read. A field here is also a flag."""

from dataclasses import dataclass

from .settings import Settings, option


@dataclass(frozen=True, kw_only=True)
class CorpusFileSettings(Settings):
    """The settings of any job that reads a CORPUS: where its two sides are, and how it is saved."""

    source_language: str = option("", "The source's language code, such as en or en-US.")
    target_language: str = option("", "The target's language code, such as fr or zh-CN.")
    source_column: str = option("", "A table's source column: its name, or its number from 1.")
    target_column: str = option("", "A table's target column: its name, or its number from 1.")
    encoding: str = option("", "Of text files that are not UTF-8 and do not say so, as cp1252.")
    skip_bad: bool = option(False, "Drop and count faulty pairs instead of stopping.")


@dataclass(frozen=True, kw_only=True)
class FilterSettings(CorpusFileSettings):
    """The settings of `filter`."""

    threshold: float = option(0.5, "A pair with a lower score is rejected.", (0, 1))
