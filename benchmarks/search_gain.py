"""What DBiCSNNLM and its rivals add in the search, as in Chen et al.'s tables 2 and 3.

The links are dbics's own, each system has `lm`, and each score is the mean of three tuning runs.
`moses` rescores Moses's lists with the same DBiCSNNLM.
"""

from upath import UPath

from benchmarks import corpus, quality
from benchmarks.measuring import row, work_and_names
from benchmarks.trees import build_baseline, runs
from dbics.scoring.evaluation.metrics import Estimate, Metric
from dbics.scoring.evaluation.references import read_parallel_lines
from dbics.training import train

MODELS = {  # the keywords of `train`, where they are more than the model's name
    "window": {"model": "dbicsnnlm", "context": "window"},
}
# Each system's models, joined by +, and the systems that it is tested against.
SYSTEMS = {
    "lm": [],
    "dbicsnnlm": ["lm"],
    "window": ["lm", "dbicsnnlm"],
    "nnjm": ["lm", "dbicsnnlm"],
    "dbicsffnn": ["lm", "dbicsnnlm"],
    "nnlm": ["lm"],
    "nnlm+dbicsnnlm": ["nnlm"],
}


def trained(folder, name):
    if not (folder / name).exists():
        train(data=folder / "data", **MODELS.get(name, {"model": name}), out=folder / name)
    return folder / name


def scores(folder, system):
    """The test BLEU of each of a system's tuning runs."""
    models = [trained(folder, name) for name in dict.fromkeys(["lm", *system.split("+")])]
    sentences = {part: {"trees": corpus.file(f"{part}.conllu")} for part in ("dev", "test")}
    outputs = runs(folder, system, models, sentences, "en", distortion_limit=10)
    metric = Metric("BLEU", "none", read_parallel_lines([UPath(corpus.file("test.en"))]))
    statistics = metric.statistics(read_parallel_lines([UPath(path) for path in outputs]))
    return [metric.estimate(run) for run in statistics]


def report_search(folder, system):
    each_run = scores(folder, system)
    ours = Estimate.mean(each_run)
    cells = [f"{ours.value:.2f}", ", ".join(f"{run.value:.2f}" for run in each_run)]
    for rival in SYSTEMS[system]:
        theirs = Estimate.mean(scores(folder, rival))
        cells.append(f"{ours.value - theirs.value:+.2f} on {rival} ({ours.p_against(theirs):.3f})")
    row(system, *cells)


def report_rescoring(folder):
    out = folder / "moses"
    out.mkdir(exist_ok=True)
    lists = quality.rescored(out, quality.moses_lists(), trained(folder, "dbicsnnlm"))
    quality.compare(
        {"Moses": corpus.file("test.moses.en"), "dbicsnnlm": quality.translations(out, lists)}
    )


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*SYSTEMS, "moses"])
    folder, given = work / "trees/dbics", corpus.training_files()
    if not (folder / "tables").exists():
        build_baseline(folder, trees=given["trees"], target=given["target"])
    for name in names or [*SYSTEMS, "moses"]:
        if name == "moses":
            report_rescoring(folder)
        else:
            report_search(folder, name)
