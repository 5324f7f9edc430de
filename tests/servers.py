"""An S3 server and a standalone Spark cluster, both on loopback."""

import json
import os
from contextlib import contextmanager, suppress
from unittest.mock import patch

import s3fs

from tests import settings
from tests.processes import free_ports, running, wait_for
from tests.writing import write

KEY = "test"


@contextmanager
def object_store(folder):
    """The file system of SeaweedFS, with the bucket `work`. Programs find it by AWS_*."""
    user = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": KEY}],
        "actions": ["Admin"],
    }
    users = write(folder / "users.json", json.dumps({"identities": [user]}))
    names = [f"{p}.port{k}" for p in ("s3", "master", "volume", "filer") for k in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = ports | {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": users}
    options |= {"master.volumeSizeLimitMB": 64, "master.telemetry": "false", "s3.port.iceberg": 0}
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    variables = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }

    def ready():
        with suppress(Exception):  # the server fails in many ways while it starts
            files.makedirs("work", exist_ok=True)
            files.pipe("work/ready", b"yes")
            return True

    flags = (f"-{name}={value}" for name, value in options.items())
    with (
        (folder / "log").open("w") as log,
        running(settings.program("weed"), "server", "-s3", *flags, cwd=folder, stderr=log),
        patch.dict(os.environ, variables),
    ):
        files = s3fs.S3FileSystem(use_listings_cache=False)
        wait_for(ready)
        yield files


@contextmanager
def spark_master(spark_home, log, **options):
    """Gives its address. The `options` are those of `subprocess.Popen`."""
    (port,) = free_ports(1)
    with _daemon(spark_home, "master.Master", ["--port", port], log, "ALIVE", **options):
        yield f"spark://127.0.0.1:{port}"


def spark_worker(spark_home, log, master, cores, **options):
    """Gives its process, which starts the executors in the log's folder."""
    arguments = [master, "--cores", cores, "--memory", "2g", "--work-dir", log.parent]
    return _daemon(
        spark_home, "worker.Worker", arguments, log, "Successfully registered", **options
    )


@contextmanager
def _daemon(spark_home, name, arguments, log, ready, env=os.environ, **options):
    command = spark_home / "bin/spark-class", f"org.apache.spark.deploy.{name}", *arguments
    where = "--host", "127.0.0.1", "--webui-port", 0
    env = {
        **env,
        "SPARK_HOME": spark_home,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    with (
        log.open("w") as file,
        running(*command, *where, env=env, stderr=file, **options) as process,
    ):
        wait_for(lambda: ready in log.read_text())
        yield process
