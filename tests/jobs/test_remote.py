"""The main job on a real S3-compatible server on loopback."""

import operator
from concurrent.futures import ThreadPoolExecutor

import pytest
from upath import UPath

from dbics.etl import extract
from dbics.etl.runtime.files.outputs import copy_path
from dbics.scoring import Translator, rescore, tune
from dbics.scoring.learning import locking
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


def test_jobs_that_learn_at_once_take_turns(store, small_system, monkeypatch):
    copy_path(UPath(small_system), UPath("s3://work/system"))
    translators = [Translator("s3://work/system") for _ in range(4)]

    def learn(number):
        translators[number % 4].learn([f"Blob {number}"], [f"Tache {number}"])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(learn, range(12)))
    assert len(list(translators[0].taught())) == 12

    store.pipe("work/system/.learnt.lock", b"a killed job")
    monkeypatch.setattr(locking, "_LEASE_SECONDS", 0)
    assert translators[0].withdraw(["Blob 3"], ["Tache 3"]) == 1
    assert translators[1].restore(["Blob 3"], ["Tache 3"]) == 1
    assert not store.exists("work/system/.learnt.lock")
