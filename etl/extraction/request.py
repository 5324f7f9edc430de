"""What a user asks of `extract`: its settings, and its input in whichever form that comes."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any

from upath import UPath

from ...schemas.corpus_settings import CorpusFileSettings
from ...schemas.errors import DbicsError
from ...schemas.manifest import NO_PARSER, Manifest
from ...schemas.protocols import Runner
from ...schemas.settings import ExtractSettings
from ..formats.corpora.reader import CorpusReader, open_corpus
from ..formats.corpora.written_table import WrittenTable, as_corpus_table
from ..formats.tables.frame_table import DataFrame
from ..formats.tables.tokenised_corpus import TokenisedTable, is_annotated
from ..runtime.files.paths import PathLike, as_paths, fingerprint, fingerprints
from ..writing.preprocessing import describe_preprocessing, uses_unicode_segmenter
from ..writing.segmentation.patterns import ONLY_FOR_WRITTEN_TEXT, check_patterns
from .additions import FILE_KEYWORDS

CorpusLike = PathLike | Iterable[PathLike] | DataFrame


@dataclass(frozen=True)
class ExtractRequest:
    """Settings and inputs that are known to go together."""

    settings: ExtractSettings
    file_settings: CorpusFileSettings
    files: dict[str, UPath]  # by role; none if the input is a table
    # None if the files are read as lines.
    corpus: CorpusReader | WrittenTable | TokenisedTable | None

    @classmethod
    def read(
        cls,
        corpus: CorpusLike,
        files: dict[str, UPath],
        keywords: dict[str, Any],
        stored: dict[str, Any],
    ) -> ExtractRequest:
        """Check what a user gave. `stored` has the settings of any folder that is added to."""
        table = as_corpus_table(corpus)
        corpus_paths = [] if isinstance(corpus, DataFrame) else as_paths(corpus)
        has_corpus = bool(table or corpus_paths)
        if has_corpus and files:
            flag = next(iter(files)).replace("_", "-")
            raise DbicsError(f"a corpus file holds both sides, so --{flag} cannot go with it")

        if table and (is_annotated(table.schema) or (stored | keywords).get("raw") is False):
            settings, file_settings = read_extract_settings(keywords, False, stored)
            tokenised = TokenisedTable(table, file_settings)
            _check_request(tokenised.roles, settings)
            return cls(settings, file_settings, {}, tokenised)

        settings, file_settings = read_extract_settings(keywords, has_corpus, stored)
        if has_corpus:
            _check_written_request(settings)
        elif files or not stored:  # a folder may only get other units
            _check_request(files, settings)
        if table:
            return cls(settings, file_settings, {}, WrittenTable(table, file_settings))
        if (has_corpus or files) and uses_unicode_segmenter(settings, "trees" in files):
            reader = open_corpus(corpus_paths, files, file_settings)
            return cls(settings, file_settings, files or reader.paths_by_role, reader)
        return cls(settings, file_settings, files, None)

    @property
    def paths(self) -> list[UPath]:
        """The files and folders that are read."""
        if isinstance(self.corpus, WrittenTable | TokenisedTable):
            return self.corpus.table.paths
        return list(self.files.values())

    def plan(self, runner: Runner) -> Manifest:
        """The manifest of a data folder made from just this. Workers hash what they read."""
        if isinstance(self.corpus, WrittenTable | TokenisedTable):
            inputs = self.corpus.table.fingerprints("corpus", runner)
        elif self.corpus:
            inputs = {role: fingerprint(path) for role, path in self.files.items()}
        else:
            inputs = fingerprints(self.files, runner)
        roles = self.corpus.roles if isinstance(self.corpus, TokenisedTable) else self.files
        preprocessing = describe_preprocessing(self.settings, trees_given="trees" in roles)
        return Manifest(
            kind="data",
            settings=asdict(self.settings) | (asdict(self.file_settings) if self.corpus else {}),
            inputs=inputs,
            preprocessing=asdict(preprocessing),
        )


def read_extract_settings(
    keywords: dict[str, Any], has_corpus: bool, stored: dict[str, Any] | None = None
) -> tuple[ExtractSettings, CorpusFileSettings]:
    """The two classes of settings that `extract`'s keywords make. A corpus file is always raw.

    Those that a folder has `stored` take the place of the defaults.
    """
    keywords = dict(keywords)
    if "source_language" in keywords:
        keywords["language"] = keywords.pop("source_language")
    if has_corpus:
        keywords.setdefault("raw", True)
    file_keywords = {key: keywords.pop(key) for key in FILE_KEYWORDS if key in keywords}
    settings = ExtractSettings.from_stored(stored or {}).with_overrides(keywords)
    check_patterns(settings.protect)
    file_settings = CorpusFileSettings(
        source_language=settings.language,
        target_language=settings.target_language,
        skip_bad=settings.skip_bad,
    )
    return settings, file_settings.with_overrides(file_keywords)


def _check_written_request(settings: ExtractSettings) -> None:
    """Refuse settings that cannot go with corpus files, which hold text as it is written."""
    if not uses_unicode_segmenter(settings, trees_given=False):
        raise DbicsError("a corpus file is cut by the unicode segmenter, which folds its case")
    if not settings.language or not settings.target_language:
        raise DbicsError("give the corpus's --source-language, and its --target-language")


def _check_request(roles: Collection[str], settings: ExtractSettings) -> None:
    """Refuse inputs, given by role, that are too few or that contradict the settings."""
    if "target" not in roles:
        raise DbicsError("give a corpus file, or --target with --source or --trees")
    if settings.parser == NO_PARSER:
        if "trees" in roles:
            raise DbicsError(
                "--parser none leaves trees out: give --source in place of --trees, "
                "or a table without words and heads"
            )
        if "source" not in roles:
            raise DbicsError("--parser none needs the source text: give --source")
        if settings.raw and not settings.language:
            raise DbicsError("tokenising the source needs its language, such as --language fr")
    if "trees" not in roles and "source" not in roles:
        raise DbicsError("give --trees, or --source and --language to parse it")
    if settings.protect and not uses_unicode_segmenter(settings, "trees" in roles):
        raise DbicsError(ONLY_FOR_WRITTEN_TEXT)
    if settings.raw and ("alignment" in roles or "target_tags" in roles):
        raise DbicsError("--raw changes the tokens, so given links or tags would not fit them")
    if settings.raw and not settings.target_language:
        raise DbicsError("tokenising the target needs its language, such as --target-language en")
