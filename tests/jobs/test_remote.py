"""The main job on a real S3-compatible server on loopback."""

import operator

import pytest

from dbics.etl import extract
from dbics.scoring import rescore, tune
from dbics.training import train
from tests.servers import object_store
from tests.writing import contents, flags


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with object_store(tmp_path_factory.mktemp("store")) as files:
        yield files


def test_remote_paths_give_what_local_ones_do(
    store, dbics, toy, toy_data, toy_list, small, tmp_path
):
    def uploaded(paths):
        for path in paths.values():
            store.put(str(path), f"work/in/{path.name}")
        return {role: f"s3://work/in/{path.name}" for role, path in paths.items()}

    def chain(run, data, lists, out):
        run(train, data=data, out=f"{out}/model", epochs=1, **small)
        paths = {"nbest": lists["nbest"], "trees": lists["conllu"], "model": f"{out}/model"}
        run(rescore, **paths, out=f"{out}/list")
        run(tune, nbest=f"{out}/list", reference=lists["en"], out=f"{out}/weights")

    def as_command(job, **options):
        dbics(job.__name__, *flags(**options))

    for noise in (5, 20):  # the second run replaces the first
        as_command(extract, **uploaded(toy), out="s3://work/data", shard_pairs=1100, noise=noise)
    chain(as_command, "s3://work/data", uploaded(toy_list), "s3://work/out")
    chain(operator.call, toy_data, toy_list, tmp_path / "local")
    store.get("work", str(tmp_path / "remote"), recursive=True)
    assert sorted(path.name for path in (tmp_path / "remote").iterdir()) == [
        "data",
        "in",
        "out",
        "ready",
    ]
    assert contents(tmp_path / "remote/data") == contents(toy_data)
    assert contents(tmp_path / "remote/out") == contents(tmp_path / "local")


def test_a_missing_object_is_named(store, dbics):
    done = dbics("evaluate", "--reference", "s3://work/ready", "s3://work/absent", fails=True)
    assert "s3://work/absent: no such file" in done.stderr
