"""The main job on 1.46M real pairs, from raw text through its three front doors.

`costs` gives each stage's processor time and peak RAM, beside those for every tenth pair. `gains`
rescores the decoder's lists in three domains, beside the same for the first 203,358 pairs. A stage
that has finished is not run again.
"""

import json
import os
import shutil
import sys

from benchmarks import corpus, whole_corpus
from benchmarks.event_log import read_scaling
from benchmarks.measuring import Cost, row, watched, work_and_names
from dbics.etl import extract, parse, phrases
from dbics.jobs.launching.scripts import script_path
from dbics.scoring import decode, evaluate, rerank, rescore, tune
from dbics.training import train
from tests import settings
from tests.plain import files
from tests.writing import flags, write

SEARCH = {"pop_limit": 60, "distortion_limit": 10}
LIST_SIZE = 300
TREES, TARGET = "source.conllu", "target.en"


def parser():
    model = settings.folder("DBICS_SPACY_MODEL")
    return {"raw": True, "language": "zh", "parser": "spacy", "parser_model": model}


def cost_of(folder, stage, *command):
    """Run a stage unless its cost is on record."""
    record = folder / f"{stage}.cost"
    if not record.exists():
        write(record, json.dumps(watched(*command)))
    return Cost(*json.loads(record.read_text()))


def on_spark(folder, script, cores, **options):
    events = folder / f"events.{script}"
    if not (folder / f"{script}.cost").exists():
        shutil.rmtree(events, ignore_errors=True)
        events.mkdir(parents=True)
    logging = {"enabled": "true", "compress": "false", "dir": events}
    submit = [settings.installed("spark-submit"), "--master", f"local[{cores}]"]
    submit += ["--driver-memory", "4g"]
    submit += flags(conf=[f"spark.eventLog.{key}={value}" for key, value in logging.items()])
    return cost_of(folder, script, *submit, script_path(script), *flags(**options))


def learning_costs(folder, source, target):
    """Yield each stage up to the trained model, and its cost."""
    trees, tokens, data = folder / TREES, folder / TARGET, folder / "data"
    tokenise = flags(source=target, language="en", segmenter="moses", out=tokens)
    yield (
        "tokenize",
        cost_of(folder, "tokenize", settings.installed("dbics"), "tokenize", *tokenise),
    )
    yield "parse", on_spark(folder, "parse", cores=1, source=source, **parser(), out=trees)
    yield "extract", on_spark(folder, "extract", cores=2, trees=trees, target=tokens, out=data)
    launch = [settings.installed("deepspeed"), "--num_gpus", 1, script_path("train")]
    options = flags(data=data, epochs=1, device="cpu", out=folder / "dbicsnnlm")
    yield "train", cost_of(folder, "train", *launch, *options)


def rescoring_cost(folder, nbest, trees):
    task = {"nbest": nbest, "trees": trees, "model": folder / "dbicsnnlm"}
    return on_spark(folder, "rescore", cores=2, **task, out=folder / "rescored")


def whole_folder(work):
    (work / "whole/all").mkdir(parents=True, exist_ok=True)
    return work / "whole/all"


def costs(work):
    whole, tenth = whole_folder(work), work / "whole/tenth"
    tenth.mkdir(exist_ok=True)
    sides = whole_corpus.raw_sides(work)
    whole_costs = dict(learning_costs(whole, *sides))
    tenth_sides = [whole_corpus.every_tenth(side, tenth / side.name) for side in sides]
    tenth_costs = dict(learning_costs(tenth, *tenth_sides))

    sets = parsed_sets(work, "manuals")
    nbest = baseline_lists(whole, "manuals", sets)["test"]
    line_count = sum(1 for _ in files.lines(nbest))
    short_list = corpus.first_lines(nbest, line_count // whole_corpus.TENTH, tenth / "nbest")
    whole_costs["rescore"] = rescoring_cost(whole, nbest, sets["test"]["trees"])
    tenth_costs["rescore"] = rescoring_cost(tenth, short_list, sets["test"]["trees"])

    for stage, cost in whole_costs.items():
        both = (
            f"{c.processor_seconds:.0f} s, {c.gigabytes:.1f} GB" for c in (cost, tenth_costs[stage])
        )
        events = whole / f"events.{stage}"
        row(stage, *both, read_scaling(events) if events.exists() else "")


def parsed_sets(work, domain):
    """The trees and references of a domain's dev and test sets."""
    sets = {}
    for part, (source, references) in whole_corpus.domains(work)[domain].items():
        trees = work / f"whole/{domain}.{part}.conllu"
        if not trees.exists():
            parse(source=source, **parser(), out=trees)
        sets[part] = {"trees": trees, "reference": references}
    return sets


def baseline_lists(folder, domain, sets):
    """The lists of a decoder with `lm` that has learnt from a folder's data, tuned for a domain."""
    lists = {part: folder / f"{domain}.{part}.nbest" for part in sets}
    if not lists["test"].exists():
        phrases(data=folder / "data", out=folder / "tables")
        train(data=folder / "data", model="lm", out=folder / "lm")
        system = {"tables": folder / "tables", "model": folder / "lm", **SEARCH}
        weights = folder / f"{domain}.weights"
        tune(**system, **sets["dev"], rounds=6, out=weights)
        for part, out in lists.items():
            trees = sets[part]["trees"]
            decode(**system, trees=trees, weights=weights, nbest_size=LIST_SIZE, out=out)
    return lists


def reranked(folder, domain, sets, model):
    """The test translations that tuned weights choose, with a model's features or with none."""
    out = folder / f"{domain}.{model or 'baseline'}.out"
    if not out.exists():
        lists = baseline_lists(folder, domain, sets)
        if model:
            for part, nbest in lists.items():
                lists[part] = nbest.with_suffix(f".{model}")
                task = {"nbest": nbest, "trees": sets[part]["trees"], "model": folder / model}
                rescore(**task, out=lists[part])
        weights = out.with_suffix(".weights")
        options = {"reference": sets["dev"]["reference"], "tokenize": "none"}
        tune(nbest=lists["dev"], **options, out=weights)
        rerank(nbest=lists["test"], weights=weights, out=out)
    return out


def first_pairs(whole, folder):
    """The benchmark's own pairs, cut and parsed as the whole corpus is, and a model of them."""
    if not (folder / "dbicsnnlm").exists():
        folder.mkdir(exist_ok=True)
        count = whole_corpus.BENCHMARK_PAIRS
        trees = corpus.first_trees(whole / TREES, count, folder / TREES)
        target = corpus.first_lines(whole / TARGET, count, folder / TARGET)
        extract(trees=trees, target=target, out=folder / "data")
        train(data=folder / "data", device="cpu", out=folder / "dbicsnnlm")
    return folder


def report_gains(work, folder):
    train(data=folder / "data", model="dbicslm", out=folder / "dbicslm")
    for domain in whole_corpus.domains(work):
        sets = parsed_sets(work, domain)
        systems = [reranked(folder, domain, sets, model) for model in ("", "dbicsnnlm", "dbicslm")]
        options = {"reference": sets["test"]["reference"], "tokenize": "none", "metric": "BLEU"}
        baseline, *others = (each.scores["BLEU"] for each in evaluate(systems=systems, **options))
        changes = (f"{score.value - baseline.value:+.2f} ({score.p:.3f})" for score in others)
        row(folder.name, domain, f"{baseline.value:.2f}", *changes)


def gains(work):
    whole = whole_folder(work)
    dict(learning_costs(whole, *whole_corpus.raw_sides(work)))
    report_gains(work, first_pairs(whole, work / "whole/first"))
    report_gains(work, whole)


PARTS = {"costs": costs, "gains": gains}

if __name__ == "__main__":
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["OMP_NUM_THREADS"] = "1"
    work, names = work_and_names(__doc__, PARTS)
    for name in names or PARTS:
        PARTS[name](work)
