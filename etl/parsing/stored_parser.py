"""Parsers on this machine: finding one for a language, and copying its model into a folder."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from upath import UPath

from ...schemas.manifest import NO_PARSER, Preprocessing
from ...schemas.settings import ParseSettings
from ..runtime.files.outputs import copy_path
from .pipelines import parser_language
from .spacy_pipeline import default_pipeline_name
from .stanza_pipeline import is_downloaded, model_folder


def find_installed_parser(language: str) -> str:
    """The parser that has a model of this language here, spaCy before Stanza; or NO_PARSER.

    Nothing is downloaded.
    """
    if find_spec("spacy") and find_spec(default_pipeline_name(parser_language("spacy", language))):
        return "spacy"
    settings = ParseSettings(language=parser_language("stanza", language))
    if find_spec("stanza") and is_downloaded(settings, trees=True):
        return "stanza"
    return NO_PARSER


def store_parser(preprocessing: Preprocessing, folder: UPath) -> None:
    """Copy the model that a corpus was parsed with into a folder, which can then be its model."""
    language = parser_language(preprocessing.parser, preprocessing.source_language)
    with TemporaryDirectory() as local:
        if preprocessing.parser == "spacy":
            import spacy

            spacy.load(preprocessing.parser_model or default_pipeline_name(language)).to_disk(local)
        else:
            settings = ParseSettings(language=language, parser_model=preprocessing.parser_model)
            _copy_stanza_model(Path(model_folder(settings)), language, Path(local))
        copy_path(UPath(local), folder)


def _copy_stanza_model(models: Path, language: str, folder: Path) -> None:
    """Copy one language's part of a folder of Stanza's models, with the list of them all."""
    from stanza.resources.common import load_resources_json

    language = load_resources_json(str(models)).get(language, {}).get("alias", language)
    shutil.copy(models / "resources.json", folder)
    shutil.copytree(models / language, folder / language)
