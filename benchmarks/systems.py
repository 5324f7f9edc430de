"""The systems that `build` makes of the Chinese-English benchmark, with its trees and without.

Each score is the mean of three tuning runs. The first is the build's own, and the others repeat
its tuning with other seeds.
"""

import tomllib
from dataclasses import replace
from statistics import mean

from upath import UPath

from benchmarks import corpus, transformer
from benchmarks.measuring import Cost, dbics, row, work_and_names
from benchmarks.translation import build_seconds, built
from dbics.jobs.building import defaults
from dbics.scoring import decode, evaluate, rescore, tune
from dbics.scoring.nbest.weights import write_weights
from dbics.scoring.system.system_files import SystemFiles
from tests.plain import files

SEEDS = (1, 2, 3)
SECOND_PASS = ("nbest_size", "beam_width")  # limits that the search itself lacks
SYSTEMS = [f"{effort}-{source}" for effort in ("quick", "full") for source in ("trees", "none")]


def sentences(name, part):
    if name.endswith("trees"):
        return {"trees": corpus.file(f"{part}.conllu")}
    return {"source": corpus.file(f"{part}.zh")}


def system(work, name):
    given = sentences(name, "train") | {"target": corpus.file("train.en")}
    given |= {f"dev_{role}": path for role, path in sentences(name, "dev").items()}
    given |= {"dev_target": corpus.file("dev.en"), "effort": name.split("-")[0]}
    given |= {} if name.endswith("trees") else {"tokenized": True, "parser": "none"}
    out = work / "systems" / f"zh-{name}"
    return built(out, **given, source_language="zh", target_language="en")


def search_of(parts):
    limits = {key: value for key, value in parts.limits.items() if key not in SECOND_PASS}
    return {"tables": parts.tables, "model": [*parts.search_models.values()], **limits}


def tuned(work, name, seed):
    """The system's parts, with the weights of one run. Both efforts tune their search alike."""
    parts = SystemFiles.open(UPath(system(work, name)))
    if seed == 1:
        return parts
    folder, dev = work / "runs" / f"{name.split('-')[1]}-{seed}", sentences(name, "dev")
    recipe = tomllib.loads((system(work, name) / "recipe.toml").read_text())
    tuning = recipe["tuning"] | {"seed": seed, "reference": corpus.file("dev.en")}
    search = search_of(parts)
    parts = replace(parts, search_weights=folder / "search.weights")
    if not parts.search_weights.exists():
        write_weights(UPath(folder / "start"), defaults.starting_weights(recipe["models"]))
        options = search | tuning | {"init": folder / "start"}
        tune(**options, **dev, out=parts.search_weights)
    if not parts.rescoring_models:
        return parts
    parts = replace(parts, rescoring_weights=folder / "rescoring.weights")
    if not parts.rescoring_weights.exists():
        size, best = parts.limits["nbest_size"], parts.rescoring_models["best"]
        decode(**search, **dev, weights=parts.search_weights, nbest_size=size, out=folder / "list")
        rescore(nbest=folder / "list", **dev, model=best, out=folder / "rescored")
        options = {key: tuning[key] for key in ("method", "tokenize", "reference")}
        tune(nbest=folder / "rescored", **options, out=parts.rescoring_weights)
    return parts


def translations(work, name, seed):
    out, parts = work / "runs" / f"{name}-{seed}.en", tuned(work, name, seed)
    if out.exists():
        return out
    if seed == 1:
        cost = dbics("translate", system=system(work, name), **sentences(name, "test"), out=out)
        row(f"Translating with {name}", f"{cost.processor_seconds:.0f} s of processor time")
        return out
    options = search_of(parts) | {"weights": parts.search_weights}
    if parts.rescoring_models:
        options["rescore"] = parts.rescoring_models["best"]
        options["rescoring_weights"] = parts.rescoring_weights
        options["beam_width"] = parts.limits["beam_width"]
    decode(**options, **sentences(name, "test"), out=out)
    return out


def from_list(work, name, seed):
    """The translations if `best` rescores the 300 best, and does not search the graph."""
    out, parts = work / "runs" / f"{name}-list-{seed}.en", tuned(work, name, seed)
    if not out.exists():
        test, nbest, rescored = sentences(name, "test"), work / "runs/list", work / "runs/rescored"
        search = search_of(parts) | {"weights": parts.search_weights}
        cost = Cost.in_turn(
            dbics("decode", **search, **test, nbest_size=parts.limits["nbest_size"], out=nbest),
            dbics(
                "rescore", nbest=nbest, **test, model=parts.rescoring_models["best"], out=rescored
            ),
            dbics("rerank", nbest=rescored, weights=parts.rescoring_weights, out=out),
        )
        row("Translating by a list", f"{cost.processor_seconds:.0f} s of processor time")
    return out


def report(name, runs, reference):
    """Prints the runs' mean BLEU and TER, each run's BLEU, and their ratios of length."""
    scored = [
        evaluate(reference=reference, systems=[run], tokenize="none", metric=["BLEU", "TER"])[0]
        for run in runs
    ]
    bleus, ters = ([each.scores[metric].value for each in scored] for metric in ("BLEU", "TER"))
    reference_length, *lengths = (len(" ".join(files.lines(x)).split()) for x in [reference, *runs])
    each_run = ", ".join(f"{bleu:.2f}" for bleu in bleus)
    ratios = ", ".join(f"{length / reference_length:.3f}" for length in lengths)
    row(name, f"{mean(bleus):.2f}", f"{mean(ters):.2f}", each_run, ratios)


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*SYSTEMS, "list", "transformer"])
    for name in names or [*SYSTEMS, "list", "transformer"]:
        if name == "transformer":
            out, *times = transformer.translations(work, build_seconds(system(work, "full-none")))
            row("Training and translating", *(f"{seconds:.0f} s" for seconds in times))
            runs = [out]
        elif name == "list":
            runs = [from_list(work, "full-none", SEEDS[0])]
        else:
            runs = [translations(work, name, seed) for seed in SEEDS]
        report(name, runs, corpus.file("test.en"))
