import json
import shutil

import pytest
from upath import UPath

from dbics.schemas import DbicsError, Manifest


@pytest.fixture
def folder(toy_data, tmp_path):
    return UPath(shutil.copytree(toy_data, tmp_path / "data"))


def test_a_truncated_file_is_named(folder):
    (folder / "ibm1.parquet").write_bytes(b"PAR1")
    with pytest.raises(DbicsError, match=r"ibm1\.parquet is missing or damaged"):
        Manifest.open(folder, "data")


def test_a_later_format_is_refused(folder):
    fields = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(fields | {"format_version": 99}))
    with pytest.raises(DbicsError, match="upgrade dbics"):
        Manifest.open(folder, "data")


def test_another_kind_is_refused(folder):
    with pytest.raises(DbicsError, match="where a model folder is needed"):
        Manifest.open(folder, "model")
