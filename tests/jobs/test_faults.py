"""What a user sees, and what stays on disk, when a command cannot finish."""

import resource
import shutil
import tempfile

import pytest

from dbics.etl.runtime import kernels
from dbics.etl.runtime.runners.spark import SparkRunner
from dbics.schemas import DbicsError
from tests import settings
from tests.processes import running, wait_for
from tests.writing import conllu, contents, corpus, flags, write


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("units --trees trees --target nowhere --alignment alignment", "nowhere: no such file"),
        ("units --trees trees --target target --alignment alignment", "alignment:1: link out of"),
        ("extract --trees trees --target target --out out --noise 0", "noise must be from 1"),
        ("extract --target target --out out", "give --trees"),
        ("extract --trees trees --target target --out target/out", "target"),
        ("train --data . --out out --model dbicsnlm", "did you mean dbicsnnlm"),
        ("train --data . --out out", "not a finished dbics data folder"),
        ("rescore --nbest target --trees trees --model nowhere --out out", "no such folder"),
        ("tune --nbest target --reference target --out out", "target:1: not an n-best list"),
        ("evaluate --reference . target", "cannot be read"),
        ("align --source target --out out", "give either --source and --target"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(dbics, tmp_path, arguments, message):
    corpus(tmp_path, conllu("a"), "x\n", "3-3\n")
    done = dbics(*arguments.split(), fails=True, cwd=tmp_path)
    assert message in done.stderr.splitlines()[-1] and not done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alignment", "target", "trees"]


@pytest.mark.parametrize("step", ["reading", "encoding"])
def test_a_killed_job_leaves_no_output_and_resumes(dbics, real, real_data, tmp_path, step):
    command = ["extract", *flags(**real, out=tmp_path / "data", shard_pairs=1500)]
    with running(settings.installed("dbics"), *command):
        wait_for((tmp_path / f"data.partial/.scratch/{step}.done").exists)
    for folder in ("data", "data.partial"):
        dbics("train", *flags(data=tmp_path / folder, out=tmp_path / "model"), fails=True)
    assert f"{step}: already done" in dbics(*command).stderr
    assert contents(tmp_path / "data") == contents(real_data)
    assert "is up to date" in dbics(*command).stderr


def no_room(size):
    """Options under which a write past this size fails, as on a full disk."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_keeps_the_old_folder_and_finished_stages(
    dbics, real, real_data, toy_data, tmp_path
):
    out = shutil.copytree(toy_data, tmp_path / "data")
    command = ["extract", *flags(**real, out=out, shard_pairs=1500)]
    assert "File too large" in dbics(*command, fails=True, **no_room(600_000)).stderr
    assert contents(out) == contents(toy_data)
    assert "reading: already done" in dbics(*command).stderr
    assert contents(out) == contents(real_data)


def test_a_full_disk_keeps_the_old_file(dbics, real_list, real_model, tmp_path):
    command = ["rescore", *flags(**real_list, model=real_model, out=tmp_path / "out")]
    dbics(*command)
    earlier = (tmp_path / "out").read_bytes()
    command += flags(model=real_model)  # or else the output would be up to date
    assert "File too large" in dbics(*command, fails=True, **no_room(600_000)).stderr
    assert (tmp_path / "out").read_bytes() == earlier
    dbics(*command)
    assert list(contents(tmp_path)) == ["out"] and b"DBiCSNNLM1=" in (tmp_path / "out").read_bytes()


def test_a_folder_with_other_files_is_never_replaced(dbics, toy, toy_data, tmp_path):
    out = shutil.copytree(toy_data, tmp_path / "data")
    write(out / "notes", "mine")
    assert "holds notes" in dbics("extract", *flags(**toy, out=out), fails=True).stderr
    assert (out / "notes").read_text() == "mine"


def test_kernels_are_cached_for_a_user_without_a_home(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/cache")  # which even root cannot make
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = kernels._cache_folder.__wrapped__()
    assert folder.parent == tmp_path and folder.stat().st_mode & 0o777 == 0o700
    assert kernels._cache_folder.__wrapped__() == folder


def test_spark_connect_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", "sc://127.0.0.1:1")
    with pytest.raises(DbicsError, match="Spark Connect is not supported"):
        SparkRunner()
