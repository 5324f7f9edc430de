"""Folders of format version 1 do not say how their text was cut."""

import pytest
from upath import UPath

from dbics.etl.writing.preprocessing import with_recorded_defaults
from dbics.etl.writing.tokeniser import Tokeniser
from dbics.schemas.settings import DecodeSettings
from dbics.scoring.scorers import Scorers
from tests.stored.samples import FOLDER, unpacked


@pytest.fixture
def sample(tmp_path):
    return unpacked(FOLDER / "version-1.tar.xz", tmp_path / "sample")


def test_models_and_tables_assume_no_language_and_no_parser_of_their_own(sample):
    scorers = Scorers.load(sample / "models/best")
    assert scorers.needs_trees
    assert scorers.span_classes is None
    assert scorers.preparer.tokeniser == Tokeniser.of_raw_text("en", "moses")
    defaults = DecodeSettings()
    assert with_recorded_defaults(defaults, UPath(sample / "tables"), named={}) == defaults
