"""Spark as users run it, as a check of docs/guides/clusters.md. It fails if any result differs.

A standalone master has two workers. The environment is shipped by `--archives`, the user has no
home folder, the files are on an S3 server, and a worker is killed halfway through `extract`.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks import corpus
from benchmarks.measuring import row, timed, work_folder
from dbics.etl import extract
from dbics.jobs import build
from dbics.scoring import translate
from tests import settings
from tests.processes import kill, running, succeed, wait_for
from tests.servers import object_store, spark_master, spark_worker
from tests.writing import contents, flags

SHARDS, SHARD_PAIRS = 12, 2000
MEMORY_PAIRS = 3000
NOBODY = 65534
LONGEST_WAIT = 1800  # seconds
PASSED_ON = ("AWS_", "OPENBLAS_")  # OPENBLAS_CORETYPE changes how sums round, and so the weights


def pack_environment(folder):
    """The recipe of docs/guides/clusters.md. It is run once for a folder."""
    environment, archive = folder / "env", folder / "env.tar.gz"
    if not archive.exists():
        create = settings.program("micromamba"), "create", "--yes", "--channel", "conda-forge"
        succeed(*create, "--prefix", environment, "python=3.11", "pip", "conda-pack")
        versions = "--constraint", settings.ROOT / "constraints.txt"
        succeed(environment / "bin/pip", "install", *versions, f"{settings.ROOT}[spark,s3]")
        pack = environment / "bin/conda-pack", "--compress-level", 1
        succeed(*pack, "--prefix", environment, "--output", archive)
        archive.chmod(0o644)  # conda-pack leaves it to its owner alone
    return environment, archive


def homeless_user(folder):
    """The options that start a process in this folder, without a home or a cache of kernels."""
    variables = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
    variables |= {"HOME": "/nonexistent", "TMPDIR": folder, "SPARK_LOCAL_IP": "127.0.0.1"}
    variables |= {"SPARK_LOCAL_DIRS": folder, "NO_PROXY": "127.0.0.1", "LANG": "C.UTF-8"}
    variables |= {"PATH": os.defpath, "JAVA_HOME": Path(settings.program("java")).parents[1]}
    options = {"env": variables, "cwd": folder}
    if os.geteuid() == 0:  # root could write anywhere
        os.chown(folder, NOBODY, NOBODY)
        options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    return options


class Cluster:
    def __init__(self, stack, folder):
        self.environment, self.archive = pack_environment(folder)
        self.home = next(self.environment.glob("lib/python*/site-packages/pyspark"))
        self.folder = Path(mkdtemp(dir=folder))
        stack.callback(shutil.rmtree, self.folder)
        self.user = homeless_user(self.folder)
        self.stack = stack
        log = self.folder / "master.log"
        self.master = stack.enter_context(spark_master(self.home, log, **self.user))
        self.workers = []

    def add_worker(self):
        log = self.folder / f"worker-{len(self.workers)}.log"
        worker = spark_worker(self.home, log, self.master, cores=1, **self.user)
        self.workers.append(self.stack.enter_context(worker))

    def submit(self, job, **options):
        script = succeed(self.environment / "bin/dbics", "script", job).strip()
        where = "--master", self.master, "--conf", "spark.ui.enabled=false"
        command = (
            self.home / "bin/spark-submit",
            *where,
            "--archives",
            f"{self.archive}#environment",
        )
        pythons = {
            "PYSPARK_DRIVER_PYTHON": self.environment / "bin/python",
            "PYSPARK_PYTHON": "./environment/bin/python",
        }
        user = self.user | {"env": self.user["env"] | pythons}
        return running(*command, script, *flags(**options), stdout=subprocess.DEVNULL, **user)


def uploaded(store, paths):
    for path in paths.values():
        store.put(str(path), f"work/in/{path.name}")
    return {role: f"s3://work/in/{path.name}" for role, path in paths.items()}


def downloaded(store, name, folder):
    store.get(f"work/{name}", str(folder / f"{name}.remote"), recursive=True)
    return folder / f"{name}.remote"


def check_extract(cluster, store, folder):
    """From text that has no links, so that the aligner's rounds run too."""
    sides = {
        role: corpus.first_lines(corpus.file(f"train.{side}"), SHARDS * SHARD_PAIRS, folder / side)
        for role, side in {"source": "zh", "target": "en"}.items()
    }
    options = {"parser": "none", "shard_pairs": SHARD_PAIRS}
    extract(**sides, **options, out=folder / "data")

    def is_halfway():
        assert job.poll() is None, "the job ended early"
        return len(store.glob("work/data.partial/shards/part-*")) >= SHARDS // 2

    with cluster.submit(
        "extract", **uploaded(store, sides), **options, out="s3://work/data"
    ) as job:
        wait_for(is_halfway, LONGEST_WAIT, pause=0.1)
        kill(cluster.workers[0])
        assert job.wait() == 0
    assert contents(downloaded(store, "data", folder)) == contents(folder / "data")


def check_build(cluster, store, folder):
    """`build` runs every kind of stage: cutting, aligning, counting, phrases and decoding."""
    memory = settings.data() / "en-fr"
    sides = {
        role: corpus.first_lines(
            memory / f"train.{side}.gz", MEMORY_PAIRS, folder / f"memory.{side}"
        )
        for role, side in {"source": "en", "target": "fr"}.items()
    }
    options = {"source_language": "en", "target_language": "fr", "effort": "quick"}
    build(**sides, **options, out=folder / "system")
    with cluster.submit(
        "build", **uploaded(store, sides), **options, out="s3://work/system"
    ) as job:
        assert job.wait() == 0
    for name, system in {"local": folder / "system", "remote": "s3://work/system"}.items():
        translate(system=system, source=memory / "dev.en", out=folder / f"{name}.fr")
    assert (folder / "remote.fr").read_bytes() == (folder / "local.fr").read_bytes()


if __name__ == "__main__":
    work = work_folder(__doc__) / "cluster"
    results = work / "results"
    shutil.rmtree(results, ignore_errors=True)
    (results / "store").mkdir(parents=True)
    with ExitStack() as stack:
        store = stack.enter_context(object_store(results / "store"))
        cluster = Cluster(stack, work)
        cluster.add_worker()
        for check in (check_extract, check_build):
            cluster.add_worker()  # the second, and then one in the place of that which was killed
            _, seconds = timed(partial(check, cluster, store, results))
            row(check.__name__.removeprefix("check_"), "As the local runner", f"{seconds:.0f} s")
