"""What any released version stored still opens, and gives what it gave."""

import json
import random
import re

import pytest
from upath import UPath

from dbics.etl.runtime.files.manifests import verify_folder
from dbics.schemas import DbicsError
from dbics.schemas.manifest import FORMAT_VERSION
from dbics.scoring import decode, rescore
from dbics.training import train
from tests.stored.samples import ARCHIVES, unpacked, uses
from tests.writing import write

_DECIMAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


@pytest.fixture
def sample(tmp_path):
    return unpacked(ARCHIVES[-1], tmp_path / "sample")


def tokens(lines):
    return [float(x) if _DECIMAL.fullmatch(x) else x for x in " ".join(lines).split()]


def test_every_version_has_a_sample():
    assert len(ARCHIVES) == FORMAT_VERSION


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_sample_gives_what_it_gave(archive, tmp_path):
    folder = unpacked(archive, tmp_path / "sample")
    found = uses(folder, tmp_path)
    for name, lines in json.loads((folder / "uses.json").read_text()).items():
        assert tokens(found[name]) == pytest.approx(tokens(lines), abs=2e-3), name
    sizes = {"history_width": 4, "predicted_width": 4, "hidden_width": 4, "epochs": 1}
    assert train(data=folder / "data", out=tmp_path / "model", **sizes).counts["steps"]


@pytest.mark.parametrize("name", ["data", "aligner", "tables", "models/best", "models/dbilm"])
def test_any_changed_cut_or_lost_file_is_named(sample, name):
    folder, rng = UPath(sample / name), random.Random(0)
    for path in filter(UPath.is_file, sorted(folder.rglob("*.*"))):
        whole = path.read_bytes()
        at = rng.choice([at for at, byte in enumerate(whole) if byte > 32])
        changed = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        for damaged in (changed, whole[:at], None):
            path.unlink() if damaged is None else write(path, damaged)
            with pytest.raises(DbicsError, match=re.escape(path.name)):
                verify_folder(folder, "data", "aligner", "tables", "model")
        write(path, whole)


@pytest.mark.parametrize("name", ["tables/pairs/part-000000.arrow", "models/lm/LM/trie.npy"])
def test_the_decoder_checks_before_it_maps(sample, name):
    write(sample / name, (sample / name).read_bytes()[:-200] + b"\x7f" * 200)
    system = {"tables": sample / "tables", "model": sample / "models/lm"}
    with pytest.raises(DbicsError, match=f"{name} is damaged"):
        decode(**system, trees=sample / "1.conllu", out=sample / "out")


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"format_version": 99}, "upgrade dbics"), ({"settings": {}}, "manifest.json is damaged")],
)
def test_a_later_or_edited_manifest_is_refused(sample, changes, message):
    path = sample / "models/lm/manifest.json"
    write(path, json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(DbicsError, match=message):
        rescore(nbest=sample / "1.nbest", trees=sample / "1.conllu", model=path.parent, out="-")


def test_another_kind_is_refused(sample):
    with pytest.raises(DbicsError, match="a dbics tables folder where a data folder is needed"):
        train(data=sample / "tables", out=sample / "out")
