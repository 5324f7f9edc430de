"""What a system takes on disk, what its small forms lose, and how their costs grow with a corpus.

`systems` weighs the parts of two quick systems, and `growth` builds two more, of 1.46M pairs and of
a tenth of them. `loss` needs what `search_gain` makes for `lm`.
"""

import shutil
from statistics import mean

from upath import UPath

from benchmarks import corpus, systems, translation, whole_corpus
from benchmarks.measuring import row, watched, work_and_names
from dbics.etl import phrases
from dbics.scoring import decode, evaluate
from dbics.training.counted.table import pack_tables
from tests import settings
from tests.writing import flags

SEEDS = (1, 2, 3)
SEARCH = {"pop_limit": 60, "distortion_limit": 10}
PARTS = {
    "Tables": "tables/**/*",
    "N-grams": "models/*/*/trie.*",
    "Networks": "models/*/weights.safetensors",
    "Aligners": "models/*/aligner/*",
    "Memory": "memory.parquet",
    "All": "**/*",
}


def megabytes(folder, pattern="**/*"):
    paths = [folder] if folder.is_file() else folder.glob(pattern)
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:,.0f} MB"


def system_sizes(work):
    row("System", *PARTS)
    for folder in (translation.system(work, "quick"), systems.system(work, "quick-none")):
        row(folder.name, *(megabytes(folder, pattern) for pattern in PARTS.values()))


def loss(work):
    """The test set's BLEU with a whole table and language model, and with their small forms."""
    whole, small = work / "trees/dbics", work / "size/small"
    phrases(data=whole / "data", compact=True, out=small / "tables")
    if not (small / "lm").exists():
        pack_tables(UPath(shutil.copytree(whole / "lm", small / "lm")))
    for folder, table_limit in ((whole, 20), (small, 15)):
        outputs = [work / f"size/{folder.name}.{seed}.en" for seed in SEEDS]
        system = {"tables": folder / "tables", "model": folder / "lm", "table_limit": table_limit}
        for seed, out in zip(SEEDS, outputs, strict=True):
            weights = whole / f"lm.{seed}.weights"
            decode(**system, **SEARCH, weights=weights, source=corpus.file("test.zh"), out=out)
        scored = evaluate(reference=corpus.file("test.en"), systems=outputs, tokenize="none")
        bleus = [each.scores["BLEU"].value for each in scored]
        sizes = megabytes(folder / "tables"), megabytes(folder / "lm", "*/trie.*")
        row(folder.name, *sizes, f"{mean(bleus):.2f}", ", ".join(f"{bleu:.2f}" for bleu in bleus))


def growth(work):
    """Quick builds from raw text. The RAM is that of all a build's processes together."""
    whole = whole_corpus.raw_sides(work)
    tenth = [whole_corpus.every_tenth(side, work / "whole/tenth" / side.name) for side in whole]
    languages = {"source_language": "zh", "target_language": "en"}
    row("Pairs", "Building", *PARTS)
    for name, (source, target) in {"tenth": tenth, "all": whole}.items():
        out = work / "size" / name
        shutil.rmtree(out, ignore_errors=True)
        options = flags(source=source, target=target, **languages, effort="quick", out=out)
        cost = watched(settings.installed("dbics"), "build", *options)
        sizes = (megabytes(out, pattern) for pattern in PARTS.values())
        row(name, translation.cost_in_words(cost), *sizes)


ROWS = {"systems": system_sizes, "loss": loss, "growth": growth}

if __name__ == "__main__":
    work, names = work_and_names(__doc__, ROWS)
    for name in names or ROWS:
        ROWS[name](work)
