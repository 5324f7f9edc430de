"""Time and memory at the paper's 1.46M pairs, beside those for a tenth of them.

The corpus is synthetic: copies of the benchmark in which each copy respells the rarer words, so
that the vocabulary grows.
"""

import re
import shutil
import time
from collections import Counter
from itertools import count, islice

import psutil

from benchmarks import corpus
from benchmarks.measuring import dbics, row, start, work_folder
from tests import settings
from tests.plain import files
from tests.writing import flags

PAIRS, HYPOTHESES = 1_460_000, 5_000_000
RARE = 5  # a word that occurs at most so often is respelt
TRAINING_SECONDS = 60


def synthetic(folder, pairs):
    """The keywords of `extract`."""
    given = corpus.training_files()
    made = {role: folder / role for role in given}
    if folder.exists():
        return made
    folder.mkdir()
    words = {"trees": r"(?m)^(\d+\t)([^\t]+)", "target": r"()([^ \n]+)", "alignment": r"()($^)"}
    for role, path in given.items():
        text, end = "\n".join([*files.lines(path), ""]), "\n\n" if role == "trees" else "\n"
        parts = re.split(words[role], text)
        counts = Counter(parts[2::3])
        parts[2::3] = [f"\0{word}" if counts[word] <= RARE else word for word in parts[2::3]]
        records = "".join(parts).split(end)[:-1]
        copies = (r.replace("\0", str(copy or "")) + end for copy in count() for r in records)
        with made[role].open("w") as out:
            out.writelines(islice(copies, pairs))
    return made


def training_memory(data, out):
    """The peak in gigabytes while the trainer runs for a while."""
    process = psutil.Process(
        start(settings.installed("dbics"), "train", *flags(data=data, out=out)).pid
    )
    peak, deadline = 0, time.monotonic() + TRAINING_SECONDS
    while time.monotonic() < deadline:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    process.terminate()
    process.wait()
    return peak / 2**30


def long_list(path, lines):
    """The test list over and over."""
    with path.open("w") as out:
        again = (line for _ in count() for line in files.lines(corpus.file("test.nbest")))
        out.writelines(f"{line}\n" for line in islice(again, lines))
    return path


if __name__ == "__main__":
    work = work_folder(__doc__)
    model, scratch = corpus.model(work), work / "scale"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    dbics("extract", **synthetic(work / "synthetic", 1000), out=scratch / "compiling")
    for share in (10, 1):
        pairs, hypotheses, data = PAIRS // share, HYPOTHESES // share, scratch / f"data{share}"
        paths = synthetic(work / f"synthetic{pairs}", pairs)
        row(f"Extract {pairs:,} pairs", dbics("extract", **paths, out=data))
        row(f"Train on {pairs:,} pairs", f"{training_memory(data, scratch / 'model'):.2f} GB")
        task = {
            "nbest": long_list(scratch / "list", hypotheses),
            "trees": corpus.file("test.conllu"),
        }
        row(f"Rescore {hypotheses:,}", dbics("rescore", **task, model=model, out=scratch / "out"))
    cost = dbics("extract", **paths, out=scratch / "spark", runner="spark")
    manifests = ((folder / "manifest.json").read_text() for folder in (data, scratch / "spark"))
    row(
        f"Extract {pairs:,} pairs on Spark",
        f"{cost.seconds:.1f} s",
        f"same: {len({*manifests}) == 1}",
    )
