"""Aligning both directions of the training text, and joining them by grow-diag-final-and.

DBICS_GOLD_LINKS names a folder with awesome-align's `zhen.src-tgt` and `zhen.gold`. Their pairs
are aligned together with the training text, and the last 250 give the error rate.
"""

import re
from functools import cache
from itertools import islice

from benchmarks import corpus
from benchmarks.measuring import Cost, dbics, measure
from benchmarks.speed.rows import beside
from tests import settings
from tests.plain import files
from tests.writing import write

TUNING_PAIRS = 200  # the first pairs chose the aligner's settings, and so are not scored


def gold(suffix):
    return files.lines(settings.folder("DBICS_GOLD_LINKS") / f"zhen.{suffix}")


def error_rate(path):
    """AER (Och and Ney 2003) of the file's first lines."""
    right = total = 0
    pairs = zip(gold("gold"), files.lines(path), strict=False)
    for marked, line in islice(pairs, TUNING_PAIRS, None):
        links = [(int(i) - 1, k, int(j) - 1) for i, k, j in re.findall(r"(\d+)(.)(\d+)", marked)]
        sure, possible = {(i, j) for i, k, j in links if k == "-"}, {(i, j) for i, _, j in links}
        found = set(files.links(line))
        right = right + len(found & sure) + len(found & possible)
        total = total + len(found) + len(sure)
    return 1 - right / total


@cache
def aligned(work):
    """The text, and what dbics takes to align it."""
    sides = (files.lines(corpus.file(f"train.{side}")) for side in ("zh", "en"))
    lines = [*map(str.lower, gold("src-tgt")), *map(" ||| ".join, zip(*sides, strict=True))]
    for count in (1000, None):  # the first run may compile kernels
        bitext = write(work / "bitext", "".join(f"{line}\n" for line in lines[:count]))
        cost = dbics("align", bitext=bitext, out=work / "ours.align")
    return bitext, cost


def compare(work, peer, *costs):
    command = "-i", work / "forward", "-j", work / "reverse", "-c", "grow-diag-final-and"
    joining = measure(settings.program("atools"), *command, stdout=work / "theirs.align")
    ours, theirs = (error_rate(work / f"{whose}.align") for whose in ("ours", "theirs"))
    rates = f"Error rate {ours:.3f} and {theirs:.3f}"
    beside("Aligning", aligned(work)[1], peer, Cost.in_turn(*costs, joining), rates)


def beside_fast_align(work):
    command = settings.program("fast_align"), "-i", aligned(work)[0], "-d", "-o", "-v"
    forward = measure(*command, stdout=work / "forward")
    compare(work, "fast_align", forward, measure(*command, "-r", stdout=work / "reverse"))


def beside_eflomal(work):
    """With one sampler, which is its quickest."""
    command = settings.program("eflomal-align"), "-i", aligned(work)[0], "--n-samplers", 1
    outputs = "-f", work / "forward", "-r", work / "reverse", "--overwrite"
    compare(work, "eflomal", measure(*command, *outputs))
