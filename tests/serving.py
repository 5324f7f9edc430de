"""Runs `dbics serve` on a free port of this machine."""

import os
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import psutil
import requests

from tests import settings
from tests.processes import running

LANGUAGES = {"source": "en", "target": "fr"}


class Server(NamedTuple):
    process: psutil.Popen
    url: str

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=60, **options)

    def post(self, path, **options):
        return requests.post(self.url + path, timeout=60, **options)

    def translate(self, q, **parameters):
        """The answer to a request in JSON, by default from English to French."""
        return self.post("/translate", json={"q": q} | LANGUAGES | parameters).json()


@contextmanager
def served(*arguments, api_key="", stderr=None):
    """A server that has said that it is ready."""
    command = [settings.installed("dbics"), "serve", "--port", 0, *arguments]
    environment = os.environ | {"DBICS_API_KEY": api_key}
    streams = {"stdout": subprocess.PIPE, "stderr": stderr}
    with running(*command, text=True, env=environment, **streams) as process:
        ready = process.stdout.readline()
        assert ready.startswith("Ready"), ready
        yield Server(process, ready.split()[-1])
