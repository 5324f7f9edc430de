"""Copies a parser's model from this machine into a folder."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from upath import UPath

from ...schemas.manifest import Preprocessing
from ...schemas.settings import ParseSettings
from ..runtime.files.outputs import copy_path
from .pipelines import parser_language
from .spacy_pipeline import default_pipeline_name
from .stanza_pipeline import model_folder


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
