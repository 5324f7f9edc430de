"""Programs that wrote folders of format version 1 find them up to date, and read them alike."""

import json
import logging
from dataclasses import asdict, replace

import pytest
from upath import UPath

from dbics.etl import align, extract, phrases
from dbics.etl.runtime.files.manifests import read_manifest
from dbics.jobs.experiments.planning import ExperimentPlanner
from dbics.jobs.experiments.recipe import read_recipe
from dbics.jobs.experiments.stages import Stages
from dbics.schemas.manifest import Preprocessing
from dbics.schemas.models import MODELS
from dbics.schemas.settings import DecodeSettings, TagSettings
from dbics.scoring.inputs import with_recorded_preprocessing
from dbics.scoring.scorers import Scorers
from dbics.training import train
from tests.stored.samples import FOLDER, model_options, unpacked
from tests.writing import contents, write


@pytest.fixture
def sample(tmp_path):
    return unpacked(FOLDER / "version-1.tar.xz", tmp_path / "sample")


def write_version_1_manifest(folder, manifest):
    """Give a data folder a manifest with only the fields and settings that version 1 stores."""
    later = ("segmenter", "no_units")
    settings = {name: value for name, value in manifest.settings.items() if name not in later}
    manifest = replace(manifest, format_version=1, settings=settings)
    fields = asdict(manifest) | {"fingerprint": manifest.fingerprint}
    del fields["preprocessing"]
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "manifest.json", json.dumps(fields))


def corpus(sample):
    files = {"trees": "0.conllu", "target": "0.en", "alignment": "0.align", "target_tags": "0.en"}
    return {role: sample / name for role, name in files.items()}


def test_every_job_leaves_its_folder_as_it_is(sample, tmp_path, caplog):
    caplog.set_level(logging.INFO, "dbics")
    before = contents(sample)
    data = sample / "data"
    models = [path for path in sample.glob("models/*") if path.name in MODELS]

    extract(**corpus(sample), noise=10, out=data)
    for model in models:
        train(data=data, model=model.name, out=model, preset="cpu", **model_options(model.name))
    cased = write(tmp_path / "cased", "a Car")
    phrases(data=data, cased_text=cased, phrase_length=2, out=sample / "tables")
    sides = {"source": sample / "0.zh", "target": sample / "0.en"}
    align(**sides, out=tmp_path / "links", save_model=sample / "aligner")

    assert len(models) == 13
    assert caplog.text.count("is up to date") == len(models) + 3
    assert "training: started" not in caplog.text
    assert contents(sample) == before
    align(**sides, out=tmp_path / "fresh links")
    assert (tmp_path / "links").read_text() == (tmp_path / "fresh links").read_text()


def test_other_settings_replace_the_folder(sample):
    options = model_options("soul") | {"history_width": 6}
    model = train(data=sample / "data", model="soul", out=sample / "models/soul", **options)
    assert model.settings["embedding_width"] == 6
    data = extract(**corpus(sample), noise=10, no_units=True, out=sample / "data")
    assert data.settings["no_units"]


def test_raw_text_keeps_the_tokeniser_of_moses(sample, tmp_path):
    out = UPath(tmp_path / "data")
    raw = {"source": sample / "0.zh", "target": sample / "0.en", "raw": True}
    raw |= {"language": "fr", "parser": "none", "out": out}
    write_version_1_manifest(out, extract(**raw, segmenter="moses"))
    assert extract(**raw).format_version == 1

    for max_length in (100, 90):  # made again from version 1, and then from the present version
        made = extract(**raw, max_length=max_length)
        assert made.settings["max_length"] == max_length
        assert Preprocessing.of(made).target_segmenter == "moses"
    assert Preprocessing.of(extract(**raw, segmenter="unicode")).target_segmenter == "unicode"


def test_an_experiment_cuts_its_sets_as_its_stored_corpus_was(sample, tmp_path):
    recipe = """
        corpus = {source = "0.zh", target = "0.en", language = "zh", raw = true}
        sets.dev = {source = "1.zh", reference = "1.en"}
        sets.test = {source = "1.zh", reference = "1.en"}
        systems.base.search = ["lm"]
    """
    recipe = read_recipe(UPath(write(sample / "recipe.toml", recipe)))

    def plan():
        stages = Stages(UPath(tmp_path / "experiment"))
        planner = ExperimentPlanner(recipe, stages, runner=None, ranks=0)
        return planner.data, {stage.label.split()[0] for stage in stages.planned()}

    data, kinds = plan()
    assert kinds == {"extract", "segment"}
    stored = read_manifest(UPath(sample / "data"), "data")
    write_version_1_manifest(data, replace(stored, settings=stored.settings | {"raw": True}))
    assert plan() == (data, {"extract", "tokenize", "parse"})


def test_models_and_tables_assume_no_language_and_no_parser_of_their_own(sample):
    scorers = Scorers.load(sample / "models/best")
    assert scorers.needs_trees
    assert scorers.span_classes is None
    assert scorers.preparer.tokenising == TagSettings(language="en", segmenter="moses")
    defaults = DecodeSettings()
    assert with_recorded_preprocessing(defaults, UPath(sample / "tables"), named=()) == defaults
