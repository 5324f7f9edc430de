"""Rescoring the test list with DBiCSNNLM or `best`, file to file."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import corpus
from benchmarks.measuring import apart, compiled, dbics, measure, timed
from benchmarks.speed.decoding import decoded
from benchmarks.speed.rows import beside
from tests import settings
from tests.plain import files, rescoring

ADDED = re.compile(r" DBiCSNNLM0= (\S+) DBiCSNNLMUnits0= (\S+)")
STRONGEST_RECIPE = Path(__file__).parents[2] / "examples/strongest.toml"
SAMPLE = 20  # the plain model scores one line in so many; its cost is the same for each unit


def rescored(work, model=None):
    task = {"nbest": corpus.file("test.nbest"), "trees": corpus.file("test.conllu")}
    out = work / "rescored.nbest"
    return compiled("rescore", **task, model=model or corpus.model(work), out=out), files.lines(out)


def beside_gzip(work):
    (ours, lines), unpacked = rescored(work), work / "unpacked.nbest"
    theirs = measure(settings.program("gzip"), "-dc", corpus.file("test.nbest"), stdout=unpacked)
    pairs = zip(lines, files.lines(unpacked), strict=True)
    assert all(ADDED.subn("", line) == (original, 1) for line, original in pairs)
    beside("Rescoring", ours, "`gzip -dc`", theirs, "The same lines, and two features")


def plain_scores(lines, model):
    return timed(lambda: list(rescoring.scores(lines, corpus.file("test.conllu"), model)))


def beside_plain(work):
    ours, lines = rescored(work)
    lines = list(islice(lines, 0, None, SAMPLE))
    scores, theirs = apart(plain_scores, lines, corpus.model(work))
    written = np.array([ADDED.search(line).groups() for line in lines], float)
    np.testing.assert_allclose(written, scores, atol=5e-3)
    theirs = theirs._replace(seconds=theirs.seconds * SAMPLE)
    beside("Rescoring", ours, "Plain PyTorch", theirs, "The same scores")


def best_beside_decoding(work):
    """The strongest system's `best`, on the benchmark's list for the sentences that are decoded."""
    if not (work / "strongest/report.html").exists():
        dbics("experiment", STRONGEST_RECIPE, out=work / "strongest")
    ours, lines = rescored(work, work / "strongest/models/best")
    scored_count = sum("BestWords0=" in line for line in lines)
    out = work / "ours.nbest"
    theirs = decoded(work, out, nbest_size=300)
    counts = f"{scored_count:,} and {sum(1 for _ in files.lines(out)):,} lines"
    beside("Rescoring with `best`", ours, "Decoding 300-best lists", theirs, counts)
