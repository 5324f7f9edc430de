"""What a system takes on disk, what its small forms lose, and how their costs grow with a corpus.

`systems` weighs the parts of two quick systems. `loss` needs what `trees` makes with dbics's links,
and `growth` the data folders of `scale`'s `costs`.
"""

import shutil
import time
from statistics import mean

from upath import UPath

from benchmarks import corpus, systems, translation
from benchmarks.measuring import apart, dbics, row, work_and_names
from dbics.etl import phrases
from dbics.etl.extraction.data_folder import DataFolder
from dbics.etl.formats.corpora.reader import open_corpus
from dbics.jobs.building import defaults
from dbics.jobs.building.traits import CorpusTraits
from dbics.jobs.experiments.exporting import remember_corpus
from dbics.schemas.corpus_settings import CorpusFileSettings
from dbics.scoring import decode, evaluate
from dbics.training.counted.table import pack_tables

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


def pack(model):
    pack_tables(UPath(model))
    return None, time.process_time()


def remember(texts, data, out):
    sides = {"source": UPath(texts / "raw.zh"), "target": UPath(texts / "raw.en")}
    pairs = open_corpus([], sides, CorpusFileSettings()).message_batches(20_000)
    remember_corpus(pairs, None, UPath(data), UPath(out))
    return None, time.process_time()


def part_costs(texts, data, out):
    """Yield the name, size, processor time and peak RAM of each part that grows with a corpus."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    cost = dbics("phrases", data=data, compact=True, out=out / "tables")
    yield "tables", megabytes(out / "tables"), cost.processor_seconds, cost.gigabytes
    traits = CorpusTraits(DataFolder(UPath(data)).manifest.counts["kept"])
    for model in ("lm", "osm"):
        options = defaults.search_models(traits)[model]
        counting = dbics("train", data=data, model=model, **options, out=out / model)
        _, packing = apart(pack, out / model)
        seconds = counting.processor_seconds + packing.seconds
        yield model, megabytes(out / model), seconds, max(counting.gigabytes, packing.gigabytes)
    _, cost = apart(remember, texts, data, out / "memory.parquet")
    yield "memory", megabytes(out / "memory.parquet"), cost.seconds, cost.gigabytes


def growth(work):
    for name, texts in (("tenth", work / "whole/tenth"), ("all", work / "whole")):
        costs = part_costs(texts, work / f"whole/{name}/data", work / f"size/{name}")
        for part, size, seconds, gigabytes in costs:
            row(name, part, size, f"{seconds:.0f} s", f"{gigabytes:.1f} GB")


ROWS = {"systems": system_sizes, "loss": loss, "growth": growth}

if __name__ == "__main__":
    work, names = work_and_names(__doc__, ROWS)
    for name in names or ROWS:
        ROWS[name](work)
