"""Outputs and workspaces, when a job is stopped or what it left is damaged."""

import bz2
import errno
import gzip
import lzma
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.fs
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper
from fsspec.registry import _registry
from upath import UPath

from dbics.etl import extract
from dbics.etl.formats.lines.blocks import read_lines
from dbics.etl.runtime.files.folders import OutputFolder
from dbics.etl.runtime.files.outputs import atomic_write, text_output
from dbics.etl.runtime.files.paths import read_once_fingerprint
from dbics.etl.runtime.files.publishing import KeptFiles
from dbics.etl.runtime.files.workspace import file_workspace
from dbics.etl.runtime.runners.local import LocalRunner
from dbics.schemas.errors import DbicsError, StoppedError
from dbics.schemas.manifest import Manifest
from tests.writing import contents, generated, write

PLAN = Manifest(kind="data", settings={}, inputs={})


@pytest.mark.parametrize(
    ("suffix", "decompress"),
    [
        ("gz", gzip.decompress),
        ("xz", lzma.decompress),
        ("bz2", bz2.decompress),
        ("zst", lambda data: pa.decompress(data, 5, "zstd", asbytes=True)),
    ],
)
def test_an_output_is_compressed_as_its_name_says(tmp_path, suffix, decompress):
    for out in (UPath(tmp_path / f"out.{suffix}"), UPath(f"memory://compressed/out.{suffix}")):
        with text_output(out) as file:
            file.write(b"text\n")
        assert decompress(out.read_bytes()) == b"text\n" and list(read_lines(out)) == ["text"]


def test_a_second_writer_is_refused_and_spares_the_first(tmp_path):
    out = UPath(tmp_path / "out")
    with text_output(out) as file:
        with pytest.raises(DbicsError, match="another dbics job"), text_output(out):
            pass
        file.write(b"first")
    assert contents(tmp_path) == {"out": b"first"}


def test_a_file_that_is_saved_while_the_job_runs_stays(tmp_path):
    out = UPath(tmp_path / "out")
    with pytest.raises(DbicsError, match="changed while the job ran"), text_output(out) as file:
        file.write(b"the machine's")
        write(out, "mine")
    assert contents(tmp_path) == {"out": b"mine"}


def test_a_remote_file_is_under_the_rule():
    out = UPath("memory://rule/out")
    for text in (b"old", b"new"):
        with text_output(out) as file:
            file.write(text)
    write(out, "mine")
    with pytest.raises(DbicsError, match="has been changed"), text_output(out):
        pass
    assert out.read_bytes() == b"mine"


def test_a_user_without_a_home_still_gets_the_output(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/dev/null/state")  # which even root cannot make
    with text_output(UPath(tmp_path / "out")) as file:
        file.write(b"text")
    assert contents(tmp_path) == {"out": b"text"}


@pytest.mark.parametrize(
    ("source", "error", "is_kept"),
    [
        ("a", KeyboardInterrupt, True),
        ("a", StoppedError, True),
        ("a", DbicsError, False),
        (read_once_fingerprint(), KeyboardInterrupt, False),
    ],
    ids=["interrupted", "stopped", "refused", "piped"],
)
def test_stopped_work_gives_way_only_if_it_could_never_finish(tmp_path, source, error, is_kept):
    def job(source):
        return file_workspace(UPath(tmp_path / "out"), replace(PLAN, inputs={"source": source}), [])

    with pytest.raises(error), job(source) as workspace:
        workspace.run_once("step", list)
        raise error
    if is_kept:
        with pytest.raises(DbicsError, match=r"stopped job with other input \(source\)"), job("b"):
            pass
    with job(source if is_kept else "b") as workspace:
        assert workspace.run_once("step", lambda: ["again"]) == ([] if is_kept else ["again"])


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Keywords of `extract` for three shards, and the contents of the folder that they give."""
    folder = tmp_path_factory.mktemp("pairs")
    files = generated(folder, 30, seed=0)
    options = {"trees": files["conllu"], "target": files["en"], "alignment": files["align"]}
    options["shard_pairs"] = 10
    extract(**options, out=folder / "data")
    return options, contents(folder / "data")


def stop_in_the_last_shard(options, out, monkeypatch):
    """Extract on a disk that fails as the last shard is read for its units."""

    def failing_open(path, *arguments, **keywords):
        is_last_shard = str(path).endswith("shards/part-000002.parquet")
        if is_last_shard and Path(f"{out}.partial/units").exists():
            raise OSError(errno.EIO, "Input/output error")
        return real_open(path, *arguments, **keywords)

    real_open = type(UPath()).open
    with monkeypatch.context() as patch, pytest.raises(StoppedError, match="Input/output error"):
        patch.setattr(type(UPath()), "open", failing_open)
        extract(**options, out=out, runner=LocalRunner(threads=1))
    return Path(f"{out}.partial")


def test_a_passing_error_keeps_the_finished_shards(pairs, tmp_path, monkeypatch):
    options, whole = pairs
    work = stop_in_the_last_shard(options, tmp_path / "data", monkeypatch)
    first_units = (work / "units/part-000000.parquet").stat()
    extract(**options, out=tmp_path / "data")
    assert contents(tmp_path / "data") == whole
    assert (tmp_path / "data/units/part-000000.parquet").stat().st_mtime == first_units.st_mtime


@pytest.mark.parametrize("damage", [b"", b"[]", "cut", None], ids=str)
def test_any_damaged_file_of_stopped_work_is_made_again(pairs, tmp_path, monkeypatch, damage):
    options, whole = pairs
    stopped = stop_in_the_last_shard(options, tmp_path / "stopped", monkeypatch)
    names = [".scratch/reading.done", ".scratch/strings/part-000001.parquet", "ibm1.parquet"]
    names += ["shards/part-000000.parquet", "units/part-000000.parquet"]
    for name in names:
        path = shutil.copytree(stopped, tmp_path / "data.partial") / name
        if damage is None:
            path.unlink()
        else:
            write(path, path.read_bytes()[:-9] if damage == "cut" else damage)
        extract(**options, out=tmp_path / "data")
        assert contents(tmp_path / "data") == whole
        shutil.rmtree(tmp_path / "data")


def publish(out, text):
    folder = OutputFolder(UPath(out), PLAN, [], KeptFiles(["learnt"]))
    with folder.building():
        with atomic_write(folder.work / "inner/file") as file:
            file.write(text)
        folder.publish({})


@pytest.mark.parametrize(("renames", "survivor"), [(1, b"old"), (2, b"new")])
def test_a_job_killed_between_its_renames_leaves_one_whole_folder(
    tmp_path, monkeypatch, renames, survivor
):
    def rename_and_stop(path, target):
        done.append(Path(path).rename(target))
        if len(done) == renames:
            shutil.copytree(tmp_path / "live", tmp_path / "killed")
            raise KeyboardInterrupt

    done = []
    publish(tmp_path / "live/out", b"old")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(UPath(tmp_path)), "rename", rename_and_stop)
        publish(tmp_path / "live/out", b"new")
    assert OutputFolder(UPath(tmp_path / "killed/out"), PLAN, []).finished()
    found = contents(tmp_path / "killed/out")
    assert found.keys() == {"_SUCCESS", "manifest.json", "inner/file"}
    assert found["inner/file"] == survivor


def test_a_stopped_copy_to_a_store_is_completed_and_spares_the_kept_files(monkeypatch):
    def stop(file_system, original, copy, **options):
        if copy.startswith(f"{out.path}/"):
            raise KeyboardInterrupt
        cp_file(file_system, original, copy, **options)

    out = UPath("memory://copying/out")
    cp_file = type(out.fs).cp_file
    publish(out, b"old")
    write(out / "learnt", "mine")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(out.fs), "cp_file", stop)
        publish(out, b"new")
    assert OutputFolder(out, PLAN, [], KeptFiles(["learnt"])).finished()
    assert [(out / name).read_bytes() for name in ("inner/file", "learnt")] == [b"new", b"mine"]


class ArrowDisk(ArrowFSWrapper):
    """The local disk through the class that fsspec puts around HDFS."""

    def __init__(self, **_):
        super().__init__(pyarrow.fs.LocalFileSystem())


def test_on_a_file_system_like_hdfs_an_output_is_whole_or_absent(tmp_path, monkeypatch):
    def broken_upload(file_system, local, remote):
        file_system.pipe_file(remote, b"ha")
        raise ConnectionError

    out = UPath(f"hdfs://{tmp_path}/out/inner/file")
    monkeypatch.setitem(_registry, "hdfs", ArrowDisk)
    for text in (b"old", b"new"):
        publish(f"hdfs://{tmp_path}/out", text)
    whole = contents(tmp_path)
    assert whole.keys() == {"out/_SUCCESS", "out/manifest.json", "out/inner/file"}
    assert whole["out/inner/file"] == b"new"

    monkeypatch.setattr(ArrowDisk, "put_file", broken_upload)
    with pytest.raises(ConnectionError), atomic_write(out) as file:
        file.write(b"half")
    assert contents(tmp_path) == whole


def test_a_remote_name_that_would_match_others_is_refused():
    with pytest.raises(DbicsError, match="its name cannot hold"):
        publish("memory://bucket/run*", b"")


def test_workers_read_ranges_on_a_file_system_like_hdfs(pairs, tmp_path, monkeypatch):
    options, whole = pairs
    remote = {role: UPath(f"hdfs://{options[role]}") for role in ("trees", "target", "alignment")}
    monkeypatch.setitem(_registry, "hdfs", ArrowDisk)
    extract(**options | remote, out=tmp_path / "data")
    assert contents(tmp_path / "data") == whole
