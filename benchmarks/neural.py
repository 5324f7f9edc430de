"""The neural models on Moses's lists. A system that has a record is not run again."""

import json
import re

from benchmarks import corpus, records
from benchmarks.measuring import dbics, row, work_and_names
from benchmarks.quality import PARTS, moses_lists, translations
from dbics.scoring import evaluate
from tests.plain import files
from tests.writing import write

RIVALS = ["nnjm", "nnlm", "dbicsffnn", "soul", "jtrffnn", "mturnn", "literal"]
CONTEXTS = ["literal", "window", "both", "word"]
MODELS = {
    **{name: {"model": name} for name in [*RIVALS, "best"]},
    "literal": corpus.LITERAL,
    **{name: corpus.LITERAL | {"context": name} for name in CONTEXTS[1:]},
    "best-attention": {"model": "best", "tree_layers": 1},
}
ABLATED = "best-attention"
# The feature of that system which each ablation takes off the lists.
DROPPED = {f"{ABLATED}-no-order": "BestOrder0", f"{ABLATED}-no-words": "BestWords0"}
LONG = 25  # source words


def once(path, run):
    """The processor seconds that the run took when it was made."""
    if not path.exists():
        write(path, json.dumps(round(run().processor_seconds, 1)))
    return json.loads(path.read_text())


def rescored(work, name):
    """The lists with the model's features, and its costs."""
    folder, model, data = work / "neural" / name, work / "models" / name, corpus.data(work)
    folder.mkdir(parents=True, exist_ok=True)
    lists = {part: folder / f"{part}.nbest" for part in PARTS}

    def rescore(part):
        given = {"nbest": moses_lists()[part], "trees": corpus.file(f"{part}.conllu")}
        return dbics("rescore", **given, model=model, out=lists[part])

    options = settings_of(name)
    training = once(folder / "train", lambda: dbics("train", data=data, out=model, **options))
    once(folder / "dev", lambda: rescore("dev"))
    scoring = once(folder / "test", lambda: rescore("test"))
    return lists, {"training_seconds": training, "scoring_seconds": scoring}


def settings_of(name):
    """What a record says of its system. The preset's values are those of the record's commit."""
    if name in DROPPED:
        return settings_of(ABLATED) | {"without_feature": DROPPED[name]}
    return MODELS[name] | {"preset": "cpu"}


def run(work, name):
    folder = work / "neural" / name
    lists, costs = rescored(work, ABLATED if name in DROPPED else name)
    if name in DROPPED:
        folder.mkdir(exist_ok=True)
        feature = re.compile(rf" {DROPPED[name]}= \S+")
        for part, nbest in lists.items():
            lists[part] = folder / nbest.name
            with lists[part].open("w") as out:
                out.writelines(feature.sub("", line) + "\n" for line in files.lines(nbest))
    records.write(name, translations(folder, lists), settings_of(name), costs)


def compare(work, names, shortest=0):
    """Each p is against the first. Only sentences of at least `shortest` source words count."""
    kept = [len(line.split()) >= shortest for line in files.lines(corpus.file("test.zh"))]
    given = {"reference": "test.en", "Moses": "test.moses.en"}
    names = [name for name in names if name in given or records.read(name)]

    def chosen(name):
        lines = (
            files.lines(corpus.file(given[name])) if name in given else records.translations(name)
        )
        text = "".join(f"{line}\n" for line, keep in zip(lines, kept, strict=True) if keep)
        return write(work / "neural" / f"{name}.en", text)

    print(f"\n{sum(kept)} sentences")
    paths = {"reference": chosen("reference"), "systems": [*map(chosen, names)]}
    results = evaluate(**paths, tokenize="none", metric=["BLEU", "TER"])
    for name, result in zip(names, results, strict=True):
        costs = {} if name in given else records.read(name)["costs"]
        row(name, *result.scores.values(), *(f"{seconds:.0f} s" for seconds in costs.values()))


if __name__ == "__main__":
    work, names = work_and_names(__doc__, [*MODELS, *DROPPED])
    (work / "neural").mkdir(exist_ok=True)
    for name in names or [*MODELS, *DROPPED]:
        if not records.read(name):
            run(work, name)
    if not names:
        compare(work, ["Moses", *RIVALS, "best"])
        compare(work, ["best", *RIVALS, "best-attention"])
        compare(work, [ABLATED, *DROPPED])
        for shortest in (0, LONG):
            compare(work, [*CONTEXTS, "Moses"], shortest)
