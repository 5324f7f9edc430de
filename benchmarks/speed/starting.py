"""What a command pays before it works: its imports and, the first time, its kernels."""

import os
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks import corpus, t5, translation
from benchmarks.measuring import dbics, measure
from benchmarks.speed.rows import beside
from tests.writing import write

TRIES = 5
LINE = "Open the file and read its first line."


def beside_python(work):
    ours = min(dbics("--help") for _ in range(TRIES))
    theirs = min(measure(sys.executable, "-c", "pass") for _ in range(TRIES))
    beside("`dbics --help`", ours, "`python -c pass`", theirs, "")


def beside_compiled(work):
    word = write(work / "word.zh", "的\n")
    system = {"tables": corpus.tables(work), "model": corpus.model(work, "lm"), "source": word}
    for command, options in {"demo": {}, "decode": system}.items():
        with TemporaryDirectory(dir=work) as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            first, later = (dbics(command, **options, out=f"{empty}/{run}") for run in (1, 2))
        beside(f"The first `{command}`", first, "A later one", later, "")


def beside_ctranslate2(work):
    """From the start of the process to one line's translation, once all is compiled and cached."""
    given = {"system": translation.system(work, "quick"), "source": write(work / "line.en", LINE)}
    ours = min(dbics("translate", **given) for _ in range(TRIES))
    folder = str(t5.converted(work).parent)
    program = (
        f"import pathlib, benchmarks.t5 as t; t.T5(pathlib.Path({folder!r})).translate([{LINE!r}])"
    )
    theirs = min(measure(sys.executable, "-c", program) for _ in range(TRIES))
    beside("Translating one line", ours, "CTranslate2", theirs, "")
