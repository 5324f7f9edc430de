"""The scripts for spark-submit, on a standalone cluster on loopback with two executors."""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pyspark
import pytest

from dbics.etl import align, parse
from dbics.scoring import decode, rescore
from dbics.training import train
from tests import settings
from tests.processes import free_ports, running, succeed, wait_for
from tests.writing import contents, flags, write

ENVIRONMENT = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


@pytest.fixture(scope="module")
def cluster(java, tmp_path_factory):
    """The master's address, and the worker that starts the executors."""
    folder, (port,) = tmp_path_factory.mktemp("cluster"), free_ports(1)
    address, home = f"spark://127.0.0.1:{port}", Path(pyspark.__file__).parent

    def start(name, ready, *arguments):
        command = home / "bin/spark-class", f"org.apache.spark.deploy.{name}", *arguments
        log = stack.enter_context((folder / name).open("w"))
        environment = os.environ | ENVIRONMENT | {"SPARK_HOME": str(home)}
        environment["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"
        where = "--host", "127.0.0.1", "--webui-port", 0
        process = stack.enter_context(running(*command, *where, env=environment, stderr=log))
        wait_for(lambda: ready in (folder / name).read_text())
        return process

    with ExitStack() as stack:
        start("master.Master", "ALIVE", "--port", port)
        room = "--cores", 2, "--memory", "2g", "--work-dir", folder
        yield address, start("worker.Worker", "Successfully registered", address, *room)


@pytest.fixture
def submit(cluster, dbics, monkeypatch):
    """The command line that submits a job."""
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)

    def command(job, **options):
        where = "--master", cluster[0], "--executor-cores", 1, "--conf", "spark.ui.enabled=false"
        script = dbics("script", job).stdout.strip()
        return settings.installed("spark-submit"), *where, script, *flags(**options)

    return command


def executors(worker):
    found = []
    for child in worker.children():
        with suppress(psutil.Error):
            found += [child] if "CoarseGrainedExecutorBackend" in " ".join(child.cmdline()) else []
    return found


def test_extract_gives_the_local_rows_though_an_executor_dies(
    submit, cluster, real, real_data, tmp_path
):
    with running(*submit("extract", **real, out=tmp_path / "data", shard_pairs=700)) as job:
        wait_for(lambda: any(tmp_path.glob("data.partial/.scratch/encoded/part-*")))
        victim, _ = executors(cluster[1])
        victim.kill()
        assert job.wait() == 0
    tables = {path.relative_to(real_data) for path in real_data.rglob("*.parquet")}
    for table in {Path("shards") if table.parts[0] == "shards" else table for table in tables}:
        assert pq.read_table(tmp_path / "data" / table) == pq.read_table(real_data / table)


def test_rescore_gives_the_local_list(submit, real_list, real_model, tmp_path):
    succeed(*submit("rescore", **real_list, model=real_model, out=tmp_path / "spark"))
    rescore(**real_list, model=real_model, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_a_fault_on_an_executor_is_one_line(submit, real_list, real_model, tmp_path):
    last = "5000 ||| a ||| F= 1 ||| 1 ||| 0=0 ||| 0-0\n"
    faulty = real_list | {"nbest": write(tmp_path / "list", real_list["nbest"].read_text() + last)}
    with pytest.raises(AssertionError, match=r"dbics: \S+list:\d+: no such sentence") as failure:
        succeed(*submit("rescore", **faulty, model=real_model, out=tmp_path / "out"))
    assert "Traceback" not in str(failure.value)


def test_align_gives_the_local_links(submit, real, tmp_path):
    task = {side: real[side] for side in ("source", "target")}
    task |= {"ibm1_iterations": 1, "hmm_iterations": 1}
    succeed(*submit("align", **task, out=tmp_path / "spark", shard_pairs=900))
    align(**task, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_counting_gives_the_local_model(submit, real_data, tmp_path):
    task = {"data": real_data, "model": "dbilm", "prune": "0 0 1"}
    succeed(*submit("count", **task, out=tmp_path / "spark"))
    train(**task, out=tmp_path / "local")
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_phrases_gives_the_local_tables(submit, real_data, real_tables, tmp_path):
    succeed(*submit("phrases", data=real_data, out=tmp_path / "spark"))
    assert contents(tmp_path / "spark") == contents(real_tables)


def test_decode_gives_the_local_list(submit, real_tables, real_model, real_dev, tmp_path):
    task = {"tables": real_tables, "model": real_model, "trees": real_dev["conllu"]}
    succeed(*submit("decode", **task, nbest_size=5, out=tmp_path / "spark"))
    decode(**task, nbest_size=5, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_parse_gives_the_local_trees(submit, spacy, toy, tmp_path):
    succeed(*submit("parse", source=toy["source"], **spacy, out=tmp_path / "spark"))
    parse(source=toy["source"], **spacy, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()
