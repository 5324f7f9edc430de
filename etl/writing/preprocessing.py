"""A manifest's record of how its corpus was cut: what `extract` writes there, and what it means.

Only this file knows which kind of `Preprocessor` a corpus has.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from upath import UPath

from ...schemas.manifest import GIVEN, MOSES, NO_PARSER, UNICODE, Preprocessing
from ...schemas.settings import ExtractSettings, ParseSettings
from ..parsing.pipelines import parser_language
from ..runtime.files.manifests import read_manifest
from .moses_preprocessor import MosesPreprocessor
from .preprocessor import Preprocessor
from .unicode_preprocessor import UnicodePreprocessor

JobSettings = TypeVar("JobSettings", bound=ParseSettings)

_FOLDER_KINDS = ("data", "tables", "model")  # that hold what their preprocessor reads


def load_preprocessor(folder: UPath, preprocessing: Preprocessing | None = None) -> Preprocessor:
    """The preprocessor of a data, tables or model folder.

    `preprocessing` stands in for the manifest's record: of a folder that is not finished yet, or
    whose parser has been copied elsewhere.
    """
    recorded = preprocessing or Preprocessing.of(read_manifest(folder, *_FOLDER_KINDS))
    kind = _kind_of(recorded)
    language = recorded.source_language
    source = ParseSettings(
        language=parser_language(recorded.parser, language) if recorded.runs_parser else language,
        parser=recorded.parser if recorded.runs_parser else NO_PARSER,
        parser_model=recorded.parser_model,
        segmenter=kind.segmenter,
        raw=recorded.source_segmenter != GIVEN,
    )
    return kind(recorded, folder, source)


def with_recorded_defaults(
    defaults: JobSettings, folder: UPath, named: Mapping[str, Any]
) -> JobSettings:
    """A job's settings: those that the user `named`, and else those of a folder's corpus.

    The folder gives the languages, the segmenter and the parser. Its parser's model is used only
    with that parser. Imported tables give nothing, since dbics never saw their text.
    """
    manifest = read_manifest(folder, *_FOLDER_KINDS)
    if manifest.kind == "tables" and "data" not in manifest.inputs:
        return defaults.with_overrides(dict(named))

    recorded = Preprocessing.of(manifest)
    values = {
        "language": recorded.source_language,
        "target_language": recorded.target_language,
        "segmenter": _kind_of(recorded).segmenter,
    }
    if recorded.parser != GIVEN and named.get("parser", recorded.parser) == recorded.parser:
        values["parser"] = recorded.parser
        values["parser_model"] = recorded.parser_model
        if recorded.runs_parser:
            values["language"] = parser_language(recorded.parser, recorded.source_language)

    names = {field.name for field in fields(defaults)}
    usable = {name: value for name, value in values.items() if value and name in names}
    return defaults.with_overrides(usable | dict(named))


def _kind_of(recorded: Preprocessing) -> type[Preprocessor]:
    """The class of preprocessor that a record names."""
    return UnicodePreprocessor if recorded.source_segmenter == UNICODE else MosesPreprocessor


def uses_unicode_segmenter(settings: ExtractSettings, trees_given: bool) -> bool:
    """Whether that will cut a corpus. It folds case, and would not find given trees' words."""
    is_asked_for = settings.raw and settings.segmenter == UNICODE
    return is_asked_for and not trees_given and not settings.keep_case


def describe_preprocessing(settings: ExtractSettings, *, trees_given: bool) -> Preprocessing:
    """The manifest's record of how `extract` cuts and parses a corpus under these settings."""
    parser = GIVEN if trees_given else settings.parser
    runs_parser = parser not in (GIVEN, NO_PARSER)
    target_segmenter = MOSES if settings.raw else GIVEN
    if uses_unicode_segmenter(settings, trees_given):
        source_segmenter = target_segmenter = UNICODE
    elif trees_given or not settings.raw:
        source_segmenter = GIVEN
    elif runs_parser:
        source_segmenter = "parser"
    else:
        source_segmenter = MOSES
    return Preprocessing(
        source_language=settings.language,
        target_language=settings.target_language,
        source_segmenter=source_segmenter,
        target_segmenter=target_segmenter,
        parser=parser,
        parser_model=settings.parser_model if runs_parser else "",
    )
