"""`extract` at the paper's size, on Spark's local master with a task for each core."""

import shutil

from benchmarks import scale, whole_corpus
from benchmarks.measuring import watched
from benchmarks.speed.rows import beside
from tests import settings
from tests.writing import flags


def beside_local(work):
    folder, whole = work / "spark", scale.whole_folder(work)
    shutil.rmtree(folder, ignore_errors=True)
    dict(scale.learning_costs(whole, *whole_corpus.raw_sides(work)))
    given = {"trees": whole / scale.TREES, "target": whole / scale.TARGET}
    local, spark = (
        watched(
            settings.installed("dbics"),
            "extract",
            *flags(**given, runner=runner, out=folder / runner),
        )
        for runner in ("local", "spark")
    )
    manifests = {(folder / runner / "manifest.json").read_text() for runner in ("local", "spark")}
    assert len(manifests) == 1
    stage = f"Extracting {whole_corpus.PAIRS:,} pairs on Spark"
    beside(stage, spark, "The local runner", local, "The same checksums")
