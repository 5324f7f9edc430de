"""The scripts for spark-submit: on a standalone cluster on loopback, and in one local session."""

import copy
import logging
import re
import runpy
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.sql import SparkSession
from upath import UPath

from benchmarks.event_log import read_scaling
from dbics.etl import SparkRunner, align, extract, parse, phrases
from dbics.etl.runtime.files.parquet import write_batch
from dbics.jobs import experiment
from dbics.schemas import InputError
from dbics.schemas.arrow import KEYED_COUNTS
from dbics.scoring import decode, filter_corpus, rerank, rescore, translate, tune
from dbics.training import train
from tests import settings
from tests.processes import running, wait_for
from tests.servers import spark_master, spark_worker
from tests.tables import corpus_table, list_table
from tests.writing import contents, flags, write

ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # these JVMs live briefly
}


@pytest.fixture(scope="module")
def cluster(java, tmp_path_factory):
    """The master's address, and the worker that starts the executors."""
    folder, home = tmp_path_factory.mktemp("cluster"), Path(pyspark.__file__).parent
    with (
        spark_master(home, folder / "master.log") as master,
        spark_worker(home, folder / "worker.log", master, cores=2) as worker,
    ):
        yield master, worker


@pytest.fixture(scope="module", autouse=True)
def _environment():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def session(java):
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.config("spark.sql.shuffle.partitions", 3).getOrCreate() as started:
        yield started


@pytest.fixture
def script(session, dbics, monkeypatch):
    """Runs a job's script in this process, since starting Spark takes longer than any job here."""
    log, context = logging.getLogger("dbics"), session.sparkContext
    monkeypatch.setattr(log, "handlers", [])  # the script sets both
    monkeypatch.setattr(log, "propagate", True)

    def run(job, **options):
        path, earlier = dbics("script", job).stdout.strip(), jobs_run()
        monkeypatch.setattr(sys, "argv", [path, *flags(**options)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(path, run_name="__main__")
        assert jobs_run() > earlier
        return stop.value.code

    def jobs_run():
        return len(context.statusTracker().getJobIdsForGroup())

    return run


def executors(worker):
    found = []
    for child in worker.children():
        with suppress(psutil.Error):
            found += [child] if "CoarseGrainedExecutorBackend" in " ".join(child.cmdline()) else []
    return found


def test_extract_gives_the_local_rows_though_an_executor_dies(dbics, cluster, real, tmp_path):
    local = tmp_path / "local"
    extract(**real, out=local, ibm1_iterations=2)
    where = "--master", cluster[0], "--executor-cores", 1, "--conf", "spark.ui.enabled=false"
    where += "--name", "nightly", "--conf", "spark.driver.maxResultSize=2g"
    (tmp_path / "events").mkdir()
    for setting in ("enabled=true", "compress=false", f"dir={tmp_path / 'events'}"):
        where += "--conf", f"spark.eventLog.{setting}"
    submit = settings.installed("spark-submit"), *where, dbics("script", "extract").stdout.strip()
    options = flags(**real, out=tmp_path / "data", shard_pairs=1100, ibm1_iterations=2)
    with running(*submit, *options) as job:
        wait_for(lambda: any(tmp_path.glob("data.partial/shards/part-*")))
        victim, _ = executors(cluster[1])
        victim.kill()
        assert job.wait() == 0
    tables = {path.relative_to(local) for path in local.rglob("*.parquet")}
    for table in {
        Path(table.parts[0]) if table.name.startswith("part-") else table for table in tables
    }:
        assert pq.read_table(tmp_path / "data" / table) == pq.read_table(local / table)

    (log,) = tmp_path.glob("events/*/events_*")
    assert '"App Name":"nightly"' in log.read_text()
    assert '"spark.driver.maxResultSize":"2g"' in log.read_text()
    descriptions = {stage.description for stage in read_scaling(tmp_path / "events").stages}
    assert "IBM-1, round 2 of 2: expected counts" in descriptions and "" not in descriptions


def test_sums_are_shuffled_into_even_parts_of_whole_rows(session, tmp_path):
    keys = np.arange(1000) << 32 | 7
    counts = pa.record_batch([np.sort(np.append(keys, keys + 1)), [1] * 2000], KEYED_COUNTS)
    shards = [UPath(tmp_path / str(number)) for number in range(40)]
    for shard in shards:
        write_batch(shard, counts)
    runner = SparkRunner(session)
    parts = runner.sum_in_parts(copy.copy, shards, KEYED_COUNTS, lambda _, sums: sums, 32)
    assert [part["count"].to_pylist() for part in parts] == [[40] * 500] * 4
    assert [len(set(part["key"].to_numpy() >> 32)) for part in parts] == [250] * 4


def test_added_pairs_give_the_local_folder(session, toy_list, toy_data, tmp_path):
    new = {"trees": toy_list["conllu"], "target": toy_list["en"], "no_units": True}
    for name, runner in {"spark": SparkRunner(session), "local": None}.items():
        extract(**new, append=True, out=shutil.copytree(toy_data, tmp_path / name), runner=runner)
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_rescore_gives_the_local_list(script, real_list, real_model, tmp_path):
    assert not script("rescore", **real_list, model=real_model, out=tmp_path / "spark")
    rescore(**real_list, model=real_model, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_a_list_becomes_a_folder_that_rerank_reads(
    script, toy_list, toy_model, tmp_path, monkeypatch
):
    monkeypatch.setattr("dbics.scoring.nbest.lists._BLOCK_LINES", 200)
    sparse = "99 ||| the car ||| rare= 1 ||| 0 ||| 0-0\n"
    nbest = write(tmp_path / "list", toy_list["nbest"].read_text() + sparse)
    task = {"nbest": nbest, "trees": toy_list["conllu"], "model": toy_model}
    on_spark, local = tmp_path / "spark.parquet", tmp_path / "local.parquet"
    assert not script("rescore", **task, out=on_spark)
    rescore(**task, out=local)
    assert (on_spark / "_SUCCESS").is_file() and pq.read_table(on_spark) == pq.read_table(local)

    for given, weights in [(nbest, "TM0= -1"), (on_spark, "TM0= -1\nDBiCSNNLM0= 0.1")]:
        choice = {"nbest": given, "weights": write(tmp_path / "weights", weights)}
        assert not script("rerank", **choice, out=tmp_path / "spark" / given.stem)
        rerank(**choice, out=tmp_path / "local" / given.stem)
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


@pytest.fixture(scope="module")
def frame(session, toy_list, tmp_path_factory):
    """A list whose hypotheses are scattered, with a column whose type only Spark describes."""
    path = tmp_path_factory.mktemp("frame") / "list.parquet"
    pq.write_table(list_table(toy_list["nbest"], toy_list["conllu"]), path)
    extra = "named_struct('until', timestamp'9999-12-31 00:00:00', 'tags', map('a', line)) as meta"
    listed = session.read.parquet(str(path))
    return listed.selectExpr("*", extra, "line % 2 as day").repartition(3, "line").cache()


def test_a_table_of_sparks_comes_back_with_its_columns(script, frame, toy_model, tmp_path):
    def read(name):
        return frame.sparkSession.read.parquet(str(tmp_path / name))

    frame.write.partitionBy("day").parquet(str(tmp_path / "in"))
    assert not script("rescore", nbest=tmp_path / "in", model=toy_model, out=tmp_path / "spark")
    rescore(nbest=tmp_path / "in", model=toy_model, out=tmp_path / "local")
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")
    added = rescore(nbest=frame, model=toy_model, out=tmp_path / "frame")

    results = [read(name).orderBy("line").toArrow() for name in ("spark", "frame")]
    for result, given in zip(results, (read("in"), frame), strict=True):
        rows = given.orderBy("line").toArrow()
        assert result.drop_columns(added).to_pylist() == rows.to_pylist()
    assert read("spark").drop(*added).dtypes == read("in").dtypes
    for name in added:
        assert results[0][name].to_pylist() == pytest.approx(results[1][name].to_pylist(), abs=2e-4)


def test_a_data_frame_is_tuned_and_reranked_as_its_list_is(frame, toy_list, tmp_path):
    for name, nbest in [("text", toy_list["nbest"]), ("frame", frame.orderBy("line"))]:
        weights = tmp_path / name / "weights"
        tune(nbest=nbest, reference=toy_list["en"], runs=1, out=weights)
        rerank(nbest=nbest, weights=weights, out=tmp_path / name / "best")
    assert (tmp_path / "frame/best").read_text() == (tmp_path / "text/best").read_text()

    faulty = frame.orderBy("line").selectExpr("nullif(line, 6) as id", "hypothesis", "TM0")
    with pytest.raises(InputError, match="the DataFrame:7: malformed hypothesis: its id is null"):
        rerank(nbest=faulty, weights=weights, out=tmp_path / "best")


def test_a_data_frame_gives_the_data_of_its_files(session, toy, toy_data, tmp_path):
    pq.write_table(corpus_table(**toy), tmp_path / "pairs.parquet")
    extract(
        session.read.parquet(str(tmp_path / "pairs.parquet")), no_units=True, out=tmp_path / "data"
    )
    assert pq.read_table(tmp_path / "data/shards") == pq.read_table(toy_data / "shards")


def test_candidates_give_the_local_rows(script, small_system, t5_candidates, tmp_path, monkeypatch):
    monkeypatch.setattr("dbics.scoring.jobs.candidates_job._BLOCK_SENTENCES", 25)
    given = {"system": small_system, "candidates": t5_candidates}
    assert not script("rescore", **given, out=tmp_path / "spark/features")
    rescore(**given, out=tmp_path / "local/features")
    assert not script("rerank", **given, combine=True, out=tmp_path / "spark/combined")
    rerank(**given, combine=True, out=tmp_path / "local/combined")
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_filter_gives_the_local_files(script, memory_file, tmp_path, monkeypatch):
    monkeypatch.setattr("dbics.scoring.filtering.scored_corpus._SHARD_ENTRIES", 200)
    pairs = [line.split("\t") for line in memory_file.read_text().splitlines()]
    sources, targets = zip(*pairs, strict=True)
    options = {
        "source": write(tmp_path / "en", "\n".join(sources)),
        "target": write(tmp_path / "fr", "\n".join(targets[19::-1] + targets[20:])),
        "source_language": "en",
        "target_language": "fr",
    }

    def outputs(runner):
        return {flag: tmp_path / runner / flag for flag in ("out", "rejected", "scores")}

    assert not script("filter", **options, **outputs("spark"))
    assert filter_corpus(**options, **outputs("local"))["rejected"]
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_a_fault_on_an_executor_is_one_line(script, real_list, real_model, tmp_path):
    last = "5000 ||| a ||| F= 1 ||| 1 ||| 0=0 ||| 0-0\n"
    faulty = real_list | {"nbest": write(tmp_path / "list", real_list["nbest"].read_text() + last)}
    message = script("rescore", **faulty, model=real_model, out=tmp_path / "out")
    assert re.fullmatch(r"dbics: \S+list:\d+: no such sentence.*", message)


def test_align_gives_the_local_links(script, real, tmp_path):
    task = {side: real[side] for side in ("source", "target")}
    task |= {"ibm1_iterations": 1, "hmm_iterations": 1}
    assert not script("align", **task, out=tmp_path / "spark", shard_pairs=900)
    align(**task, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_counting_gives_the_local_model(script, real_data, tmp_path):
    task = {"data": real_data, "model": "dbilm", "prune": "0 0 1"}
    assert not script("count", **task, out=tmp_path / "spark")
    train(**task, out=tmp_path / "local")
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_phrases_gives_the_local_tables(script, real_data, real_tables, tmp_path):
    assert not script("phrases", data=real_data, out=tmp_path / "spark")
    assert contents(tmp_path / "spark") == contents(real_tables)


def test_phrases_gives_the_local_compact_tables(script, real_data, tmp_path):
    assert not script("phrases", data=real_data, compact=True, out=tmp_path / "spark")
    phrases(data=real_data, compact=True, out=tmp_path / "local")
    assert contents(tmp_path / "spark") == contents(tmp_path / "local")


def test_decode_gives_the_local_list(script, real_tables, real_model, real_dev, tmp_path):
    task = {"tables": real_tables, "model": real_model, "trees": real_dev["conllu"]}
    assert not script("decode", **task, nbest_size=5, out=tmp_path / "spark")
    decode(**task, nbest_size=5, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_parse_gives_the_local_trees(script, spacy, toy_list, tmp_path):
    assert not script("parse", source=toy_list["zh"], **spacy, out=tmp_path / "spark")
    parse(source=toy_list["zh"], **spacy, out=tmp_path / "local")
    assert (tmp_path / "spark").read_bytes() == (tmp_path / "local").read_bytes()


def test_an_experiment_gives_the_local_tables(session, toy_list, tmp_path):
    listed = 'trees = "{conllu}", reference = "{en}", nbest = "{nbest}"'.format(**toy_list)
    corpus = 'trees = "{conllu}", target = "{en}", alignment = "{align}"'.format(**toy_list)
    lines = [f"corpus = {{{corpus}, ibm1_iterations = 1}}", 'systems.a.rescore = "bilm"']
    lines += [f"sets.{name} = {{{listed}}}" for name in ("dev", "test")]
    recipe = write(tmp_path / "recipe", "\n".join(lines))
    on_spark = experiment(recipe, out=tmp_path / "spark", runner=SparkRunner(session))
    assert on_spark["tables"] == experiment(recipe, out=tmp_path / "local")["tables"]


def test_build_and_translate_give_the_local_results(script, memory_file, small_system, tmp_path):
    pairs = [line.split("\t") for line in memory_file.read_text().splitlines()]
    sides = {}
    for name, texts in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
        sides[name] = write(tmp_path / name, "".join(f"{text}\n" for text in texts))
    options = {
        "source_language": "en",
        "target_language": "fr",
        "effort": "quick",
        "parser": "none",
    }
    assert not script("build", **sides, **options, out=tmp_path / "system")
    for name in ("search.weights", "memory.parquet", "tables/orthography.parquet"):
        assert (tmp_path / "system" / name).read_bytes() == (small_system / name).read_bytes()

    new = write(tmp_path / "new", "".join(f"\t&See {source}\n\n" for source, _ in pairs[:120]))
    assert not script("translate", system=tmp_path / "system", source=new, out=tmp_path / "spark")
    translate(system=small_system, source=new, out=tmp_path / "local")
    assert (tmp_path / "spark").read_text() == (tmp_path / "local").read_text()
