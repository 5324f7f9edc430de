"""What folders of format version 1 lack, or store under another name."""

import pytest
from upath import UPath

from dbics.etl.runtime.files.manifests import verify_folder
from dbics.etl.writing.preprocessing import with_recorded_defaults
from dbics.schemas.network_settings import BestSettings
from dbics.schemas.settings import DecodeSettings
from dbics.scoring.rescoring.preparation import possible_tokenisers
from dbics.scoring.scorers import Scorers
from tests.stored.samples import FOLDER, unpacked


@pytest.fixture
def sample(tmp_path):
    return unpacked(FOLDER / "version-1.tar.xz", tmp_path / "sample")


def test_models_and_tables_assume_no_language_and_no_parser_of_their_own(sample):
    scorers = Scorers.load(sample / "models/best")
    assert scorers.needs_trees
    assert scorers.span_classes is None
    assert scorers.preparer.tokenisers == possible_tokenisers(None, "moses")
    defaults = DecodeSettings()
    assert with_recorded_defaults(defaults, UPath(sample / "tables"), named={}) == defaults


def test_best_has_the_settings_that_it_was_trained_with(sample):
    stored = verify_folder(UPath(sample / "models/best"), "model").settings
    assert not stored.keys() & {"embedding_width", "near_words", "coverage"}
    settings = BestSettings.from_stored(stored)
    assert (settings.embedding_width, settings.tree_layers) == (4, 1)
    assert (settings.near_words, settings.coverage) == (0, False)
