"""The second process of a build, which trains the search's network beside the other jobs."""

import logging
import subprocess
import sys
from functools import partial

import psutil
import pyarrow as pa
import pytest
from upath import UPath

from dbics.jobs import build
from dbics.jobs.building import defaults
from dbics.jobs.building.side_process import side_process
from dbics.jobs.experiments.job_kinds import JobKind
from dbics.jobs.experiments.plan import Plan
from dbics.jobs.experiments.text_files import write_lines
from dbics.scoring import Translator
from tests.processes import running, wait_for
from tests.writing import write, written_pairs

# Its job opens a pipe that nobody writes to, and so never ends.
ENDLESS_BUILD = """
import os, sys
from upath import UPath
from dbics.jobs.building.side_process import side_process
from dbics.jobs.experiments.job_kinds import JobKind
from dbics.jobs.experiments.plan import Plan
plan = Plan(UPath(sys.argv[1]))
os.mkfifo(f"{sys.argv[1]}/pipe")
plan.add_value(JobKind.READ, "wait", open, file=f"{sys.argv[1]}/pipe")
with side_process(plan.jobs[0].run) as wait:
    print(flush=True)
    wait()
"""


def planned(folder, function, **arguments):
    plan = Plan(UPath(folder))
    plan.add(JobKind.READ, "write", function, **arguments)
    return plan.jobs[0]


def test_the_job_is_done_once_it_has_been_waited_for(tmp_path):
    job = planned(tmp_path, write_lines, lines=["a", "b"])
    assert not job.done
    with side_process(job.run) as wait:
        wait()
    job.reload()
    assert job.done and job.out.read_text() == "a\nb\n"


def test_a_failure_is_silent_and_leaves_the_job_to_the_build(tmp_path, capfd):
    job = planned(tmp_path, write_lines, lines=3)
    with side_process(job.run) as wait:
        wait()
    job.reload()
    assert not job.done and capfd.readouterr() == ("", "")
    with pytest.raises(TypeError):
        job.run()


def test_it_ends_when_the_build_is_killed(tmp_path):
    with running(sys.executable, "-c", ENDLESS_BUILD, tmp_path, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = parent.children()
        parent.kill()
        assert wait_for(lambda: has_ended(child), seconds=60)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_build_with_a_spare_core_trains_one_network_fewer_itself(tmp_path, monkeypatch, caplog):
    pairs = written_pairs(300)
    corpus = write(tmp_path / "pairs.tsv", "".join(f"{one}\t{other}\n" for one, other in pairs))
    monkeypatch.setattr(defaults, "_SMALL_CORPUS_PAIRS", 0)
    monkeypatch.setattr(logging.getLogger("dbics"), "propagate", True)
    options = {"source_language": "zh", "target_language": "en", "effort": "quick"}
    trained, translations = {}, {}
    for cores in (1, 2):
        monkeypatch.setattr(pa, "cpu_count", partial(int, cores))
        caplog.clear()
        with caplog.at_level(logging.INFO, "dbics"):
            build(corpus, out=tmp_path / str(cores), **options)
        trained[cores] = caplog.text.count("training on cpu")
        translations[cores] = Translator(tmp_path / str(cores)).translate(
            "律师买了漂亮画家的钢琴。"
        )
    assert trained[2] == trained[1] - 1
    assert translations[2] == translations[1]
