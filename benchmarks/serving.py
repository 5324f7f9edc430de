"""The server, for an English-French system: its throughput, its memory, and its latency."""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import islice, takewhile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil

from benchmarks.measuring import dbics, row
from tests import settings

LOOPBACK = "127.0.0.1"
MEMORY_SAMPLES = 10
MEMORY_CLIENTS = 128
FRAGMENT_WORDS = 3  # in a request of the memory run, so that very many take only minutes
# One request in so many of that run has each of these, or a glossary. The last two are refused.
UNUSUAL_ONE_IN = 500
UNUSUAL = [{"format": "html"}, {"details": True}, {"source": "auto"}, {"target": "xx"}, {"q": 1}]


@contextmanager
def server(*command):
    """A server's process and port, once it is ready."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline()
            if not ready:
                raise SystemExit("the server did not start")
            yield psutil.Process(process.pid), int(ready.rpartition(":")[2])
        finally:
            process.terminate()


def dbics_server(system):
    return server(settings.installed("dbics"), "serve", "--system", system, "--port", 0)


def t5_server(work):
    code = "import sys; from benchmarks.serving import serve_t5; serve_t5(sys.argv[1])"
    return server(sys.executable, "-c", code, work)


def serve_t5(work):
    """Runs t5-small behind dbics's server, with the same queue and as many batches at once."""
    from benchmarks.t5 import T5
    from dbics.jobs.serving.access import Access
    from dbics.jobs.serving.batching import worker_count
    from dbics.jobs.serving.serve_job import listen
    from dbics.jobs.serving.server import run_server
    from dbics.jobs.serving.system_folder import LoadedSystem
    from dbics.jobs.serving.systems import ServedSystems
    from dbics.jobs.serving.tasks import bare_translation
    from dbics.schemas.serve_settings import ServeSettings

    model = T5(Path(work), workers=worker_count())
    model.translate(["This warms the model."])

    class Peer:
        source_language = "en"
        target_language = "fr"

        def translate_texts(self, texts, **options):
            return list(map(bare_translation, model.translate(texts)))

    options = ServeSettings(port=0)
    folder = SimpleNamespace(system=LoadedSystem(Peer(), {}), may_have_changed=lambda: False)
    systems = ServedSystems([folder])
    run_server(systems, options, Access(api_key="", on_loopback=True), listen(options))


async def client(port, requests, answers):
    """Sends one request after another. It is lean, since it shares the cores with the server."""
    reader, writer = await asyncio.open_connection(LOOPBACK, port)
    for request in requests:
        body = json.dumps({"source": "en", "target": "fr"} | request).encode()
        head = (
            f"POST /translate HTTP/1.1\r\nHost: {LOOPBACK}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        began = time.perf_counter()
        writer.write(head.encode() + body)
        headers = await reader.readuntil(b"\r\n\r\n")
        length = int(headers.partition(b"content-length:")[2].split()[0])
        answer = json.loads(await reader.readexactly(length))
        answers.append((request, answer, time.perf_counter() - began))
    writer.close()


def send(port, requests, clients, most_seconds):
    """Each request with its answer and its latency, and the seconds that all of them took."""
    began = time.perf_counter()
    shared = takewhile(lambda _: time.perf_counter() - began < most_seconds, requests)
    answers = []

    async def run_clients():
        await asyncio.gather(*(client(port, shared, answers) for _ in range(clients)))

    asyncio.run(run_clients())
    return answers, time.perf_counter() - began


def command_run(system, lines, work):
    """The command's translations, and its seconds."""
    source, out = work / "serving.en", work / "serving.fr"
    source.write_text("".join(f"{line}\n" for line in lines))
    out.unlink(missing_ok=True)
    seconds = dbics("translate", system=system, source=source, out=out).seconds
    return out.read_text().split("\n")[:-1], seconds


def throughput(lines, options):
    """The command's start is left out, as the server's is."""
    command_run(options.system, lines[:1], options.work)  # it may compile kernels
    _, starting = command_run(options.system, lines[:1], options.work)
    translations, seconds = command_run(options.system, lines, options.work)
    command_speed = len(lines) / (seconds - starting)
    with dbics_server(options.system) as (_, port):
        requests = ({"q": line} for line in lines)
        answers, served_seconds = send(port, requests, options.clients, options.seconds)
    served_speed = len(answers) / served_seconds
    expected = dict(zip(lines, translations, strict=True))
    same = sum(answer["translatedText"] == expected[request["q"]] for request, answer, _ in answers)

    row("Throughput", "Sentences a second", "Of the command's", "The same translations")
    row("translate, without its start", f"{command_speed:.0f}", "", "")
    share = f"{served_speed / command_speed:.0%}"
    row(f"{options.clients} clients", f"{served_speed:.0f}", share, f"{same} of {len(answers)}")


def latency(lines, options):
    row("Latency", "Clients", "Requests", "Median", "99th percentile", "Requests a second")
    servers = {"dbics": dbics_server(options.system), "t5-small": t5_server(options.work)}
    for name, running in servers.items():
        with running as (_, port):
            for clients in (1, options.clients):
                requests = ({"q": line} for line in lines[: options.latency_requests])
                answers, seconds = send(port, requests, clients, options.seconds)
                assert all("translatedText" in answer for _, answer, _ in answers)
                milliseconds = [1000 * waited for _, _, waited in answers]
                percentiles = (f"{each:.0f} ms" for each in np.percentile(milliseconds, [50, 99]))
                row(name, clients, len(answers), *percentiles, f"{len(answers) / seconds:.1f}")


def varied_requests(lines):
    """Endless short requests of every kind, which hardly repeat."""
    draws = random.Random(0)
    words = " ".join(lines).split()
    while True:
        request = {"q": " ".join(draws.choices(words, k=FRAGMENT_WORDS))}
        kinds = [*UNUSUAL, {"glossary": {request["q"].split()[0]: draws.choice(words)}}]
        kind = draws.randrange(UNUSUAL_ONE_IN)
        yield request | kinds[kind] if kind < len(kinds) else request


def memory(lines, options):
    """Resident memory also counts the pages of the tables that have been read; its own does not."""
    row("Memory", "Resident", "The process's own", "Refused")
    requests = varied_requests(lines)
    deadline = time.perf_counter() + options.memory_seconds
    sent = refused = 0
    with dbics_server(options.system) as (process, port):
        while sent < options.memory_requests and time.perf_counter() < deadline:
            some = islice(requests, max(options.memory_requests // MEMORY_SAMPLES, 1))
            answers, _ = send(port, some, MEMORY_CLIENTS, deadline - time.perf_counter())
            sent += len(answers)
            refused += sum("error" in answer for _, answer, _ in answers)
            used = process.memory_info()
            sizes = (f"{size / 2**20:.0f} MB" for size in (used.rss, used.rss - used.shared))
            row(f"after {sent:,} requests", *sizes, refused)


def main():
    parts = {"throughput": throughput, "latency": latency, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder that the benchmarks share")
    parser.add_argument("system", type=Path, help="a folder that build wrote")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--sentences", type=int, default=2000, help="of the test set")
    parser.add_argument("--latency-requests", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=25, help="the most for one row")
    parser.add_argument("--memory-requests", type=int, default=100_000)
    parser.add_argument("--memory-seconds", type=float, default=300, help="the most for those")
    options = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)  # the command and the server both get every core
    options.work.mkdir(parents=True, exist_ok=True)
    lines = (settings.data() / "en-fr/test.en").read_text().split("\n")[:-1][: options.sentences]
    for name in options.only:
        parts[name](lines, options)
        print()


if __name__ == "__main__":
    main()
